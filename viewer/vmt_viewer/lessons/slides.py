"""Drawing a lesson's slides: a title card over the dimmed world, or an image file."""

from dataclasses import replace
from functools import lru_cache

import pygame
from pygame import Rect

from vmt_lessons.images import SlideImage
from vmt_lessons.scenes import TitleCard
from vmt_recorder.errors import RecordingError
from vmt_view.picture_layout import caption_box
from vmt_view.playback.run_set import RunSet
from vmt_view.state.clock import SPEEDS
from vmt_view.state.view import Camera, ViewState
from vmt_view.world.layout import lay_out_world
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.prose import typeset
from vmt_viewer.paint.sprites import sprite
from vmt_viewer.paint.widgets import message_box
from vmt_viewer.panels.caption import draw_caption, equation_height
from vmt_viewer.world.painter import paint_shapes

_TITLE_SIZES, _SUBTITLE_SIZES = (64, 52, 42, 32, 24, 16), (28, 24, 20, 15)
_ICON_SIZE = 60
_MIN_CARD_SIZE = 640, 480


def draw_title_card(
    surface: pygame.Surface, runs: RunSet, view: ViewState, card: TitleCard
) -> Canvas:
    theme, canvas = view.theme, Canvas.for_view(surface, view).shrunk_to_fit(*_MIN_CARD_SIZE)
    rect, width = canvas.rect, min(canvas.rect.width * 5 // 6, canvas.px(1040))
    canvas.fill(rect, theme.ground)
    bare = replace(view, selection=(), overlays=frozenset(), camera=Camera(zoom=1.3))
    # A fast clock leaves out the labels.
    fast = replace(view.clock, playing=True, speed=SPEEDS[-1])
    main = runs.views(replace(bare, clock=fast))[0]
    paint_shapes(canvas, lay_out_world(main, canvas.metrics.bounds, canvas.metrics).shapes)
    canvas.tint(rect, theme.background, 236)
    canvas.labels.clear()
    equation = view.staging and view.staging.equation
    below = "\n".join([card.subtitle, rf"\({equation}\)" if equation else ""])
    title_box = width, canvas.px(190)
    title = typeset(canvas, card.title, title_box, _TITLE_SIZES, theme.text, bold=True)
    subtitle = typeset(canvas, below, (width, canvas.px(150)), _SUBTITLE_SIZES, theme.muted)
    above, between = canvas.px(_ICON_SIZE + 26), canvas.px(14)
    top = rect.centery - (above + title.height + between + subtitle.height) // 2 - canvas.unit
    _draw_icon_row(canvas, runs, top + canvas.px(_ICON_SIZE) // 2)
    title.draw(canvas, (rect.centerx, top + above))
    subtitle.draw(canvas, (rect.centerx, top + above + title.height + between))
    return canvas


def draw_image_slide(surface: pygame.Surface, view: ViewState, image: SlideImage) -> Canvas:
    """Draw an image as large as fits, above the view's caption if it has one."""
    view = replace(view, caption=view.caption or None)
    canvas = Canvas.for_view(surface, view)
    canvas.fill(canvas.rect, view.theme.background)
    below = Rect(caption_box(view, canvas.metrics, equation_height(canvas, view)))
    above = Rect((0, 0), below.topright)
    try:
        canvas.stamp(_scale_to_fit(image, above.size), above.center)
    except RecordingError:
        message_box(canvas, f"{image.path.name} can no longer be read.", above, view.theme.warning)
    draw_caption(canvas, below, view)
    return canvas


@lru_cache(maxsize=2)
def _scale_to_fit(image: SlideImage, size: tuple[int, int]) -> pygame.Surface:
    decoded = image.read()
    surface = new_surface(decoded.size)
    surface.blit(pygame.image.frombytes(decoded.tobytes(), decoded.size, "RGB"), (0, 0))
    width, height = surface.get_rect().fit(Rect((0, 0), size)).size
    return pygame.transform.smoothscale(surface, (max(width, 1), max(height, 1)))


def _draw_icon_row(canvas: Canvas, runs: RunSet, y: int) -> None:
    """Draw a row of icons for the run's kinds of agent, with its goods in the middle."""
    looks, pitch = runs.looks, canvas.px(_ICON_SIZE + 8)
    kinds = map(looks.group_look, looks.groups[:4][::-1])
    row = [sprite(look.sprite, canvas.px(_ICON_SIZE), look.color) for look in kinds]
    goods = [looks.good_look(good) for good in looks.goods[:4]]
    middle = (len(row) + 1) // 2
    row[middle:middle] = [sprite(look.sprite, canvas.px(42), look.color) for look in goods]
    for index, image in enumerate(row):
        canvas.stamp(image, (canvas.rect.centerx + (index - (len(row) - 1) / 2) * pitch, y))
