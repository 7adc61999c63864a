"""Scenes that are not of the run: a title card over the dimmed world, and a picture file."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import pygame
from pygame import Rect

from vmt_recorder.errors import file_errors
from vmt_view.picture_layout import caption_box
from vmt_view.playback.run_set import RunSet
from vmt_view.state.clock import SPEEDS
from vmt_view.state.view import Camera, ViewState
from vmt_view.world.layout import lay_out_world
from vmt_viewer.lessons.scenes import Image, TitleCard
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.prose import typeset
from vmt_viewer.paint.sprites import sprite
from vmt_viewer.paint.widgets import message_box
from vmt_viewer.panels.caption import draw_caption, equation_height
from vmt_viewer.world.painter import paint_shapes

if TYPE_CHECKING:
    from PIL import Image as Pillow

_TITLE_SIZES, _SUBTITLE_SIZES = (64, 52, 42, 32, 24, 16), (28, 24, 20, 15)
_EMBLEM = 60
_CARD = 640, 480
"""The least room that a card's words need."""
_FORMATS = "PNG", "JPEG", "GIF", "WEBP", "BMP"
_MOST_PIXELS, _LONGEST_SIDE = 80_000_000, 4096


def draw_card(surface: pygame.Surface, runs: RunSet, view: ViewState, card: TitleCard) -> Canvas:
    theme, canvas = view.theme, Canvas.for_view(surface, view).shrunk_to_fit(*_CARD)
    rect, width = canvas.rect, min(canvas.rect.width * 5 // 6, canvas.px(1040))
    canvas.fill(rect, theme.ground)
    quiet = replace(view, selection=(), overlays=frozenset(), camera=Camera(zoom=1.3))
    # A racing clock leaves out the labels.
    racing = replace(view.clock, playing=True, speed=SPEEDS[-1])
    main = runs.views(replace(quiet, clock=racing))[0]
    paint_shapes(canvas, lay_out_world(main, canvas.metrics.bounds, canvas.metrics).shapes)
    canvas.tint(rect, theme.background, 236)
    canvas.labels.clear()
    equation = view.staging and view.staging.equation
    below = "\n".join([card.subtitle, rf"\({equation}\)" * bool(equation)])
    title = typeset(
        canvas, card.title, (width, canvas.px(190)), _TITLE_SIZES, theme.text, bold=True
    )
    subtitle = typeset(canvas, below, (width, canvas.px(150)), _SUBTITLE_SIZES, theme.muted)
    above, between = canvas.px(_EMBLEM + 26), canvas.px(14)
    top = rect.centery - (above + title.height + between + subtitle.height) // 2 - canvas.unit
    _draw_emblems(canvas, runs, top + canvas.px(_EMBLEM) // 2)
    title.draw(canvas, (rect.centerx, top + above))
    subtitle.draw(canvas, (rect.centerx, top + above + title.height + between))
    return canvas


def image_at(path: Path) -> Image:
    """Raises `ValueError` or `RecordingError` unless the file is a picture."""
    with file_errors(path, "read"):
        return _checked(Image(path, path.stat().st_mtime_ns))


def draw_image(surface: pygame.Surface, view: ViewState, image: Image) -> Canvas:
    """As large as fits, over the caption if it has one."""
    view = replace(view, caption=view.caption or None)
    canvas = Canvas.for_view(surface, view)
    canvas.fill(canvas.rect, view.theme.background)
    below = Rect(caption_box(view, canvas.metrics, equation_height(canvas, view)))
    above = Rect((0, 0), below.topright)
    try:
        canvas.stamp(_fitted(image, above.size), above.center)
    except ValueError:
        message_box(canvas, f"{image.path.name} can no longer be read.", above, view.theme.warning)
    draw_caption(canvas, below, view)
    return canvas


@lru_cache(maxsize=512)
def _checked(image: Image) -> Image:
    """Remembered, since a lesson is loaded again each time that it is saved."""
    _loaded(image)
    return image


@lru_cache(maxsize=2)
def _fitted(image: Image, room: tuple[int, int]) -> pygame.Surface:
    loaded = _loaded(image)
    size = loaded.get_rect().fit(Rect((0, 0), room)).size
    return pygame.transform.smoothscale(loaded, (max(size[0], 1), max(size[1], 1)))


def _loaded(image: Image) -> pygame.Surface:
    opaque = read_picture(image.path, _LONGEST_SIDE)
    surface = new_surface(opaque.size)
    surface.blit(pygame.image.frombytes(opaque.tobytes(), opaque.size, "RGB"), (0, 0))
    return surface


def read_picture(path: Path, longest_side: int) -> "Pillow.Image":
    """Upright as a phone meant it, and on white, for which what is transparent was usually drawn.

    Raises `ValueError`.
    """
    from PIL import Image as Pillow
    from PIL import ImageOps

    try:
        with Pillow.open(path, formats=_FORMATS) as file:
            if file.width * file.height > _MOST_PIXELS:
                raise Pillow.DecompressionBombError
            file.thumbnail((longest_side, longest_side))
            upright = ImageOps.exif_transpose(file).convert("RGBA")
    except Pillow.DecompressionBombError:
        raise ValueError(f"{path} has over {_MOST_PIXELS:,} pixels; shrink it.") from None
    except (OSError, SyntaxError):
        cause = "is of another kind than PNG, JPEG, GIF, WebP or BMP, or is damaged"
        raise ValueError(f"{path} {cause}; save it as a PNG.") from None
    return Pillow.alpha_composite(Pillow.new("RGBA", upright.size, "white"), upright).convert("RGB")


def _draw_emblems(canvas: Canvas, runs: RunSet, y: int) -> None:
    """The run's kinds of agent in a row, with its goods in their midst."""
    looks, pitch = runs.looks, canvas.px(_EMBLEM + 8)
    kinds = map(looks.group_look, looks.groups[:4][::-1])
    row = [sprite(look.sprite, canvas.px(_EMBLEM), look.color) for look in kinds]
    goods = [looks.good_look(good) for good in looks.goods[:4]]
    middle = (len(row) + 1) // 2
    row[middle:middle] = [sprite(look.sprite, canvas.px(42), look.color) for look in goods]
    for rank, image in enumerate(row):
        canvas.stamp(image, (canvas.rect.centerx + (rank - (len(row) - 1) / 2) * pitch, y))
