"""A title card: large words over the dimmed world."""

from dataclasses import replace

import pygame

from vmt_viewer.data.viewed_run import ViewedRun
from vmt_viewer.lessons.scenes import Card
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.sprites import sprite, token
from vmt_viewer.state.view import Camera, ViewState
from vmt_viewer.world.stage import draw_world

_TITLE_SIZES, _SUBTITLE_SIZES = (64, 52, 42, 32, 24, 16), (28, 24, 20, 15)
_EMBLEM = 60


def draw_card(surface: pygame.Surface, run: ViewedRun, view: ViewState, card: Card) -> Canvas:
    theme = view.theme
    canvas = Canvas(surface, theme, font=view.font)
    rect, width = canvas.rect, min(canvas.rect.width * 5 // 6, canvas.px(1040))
    canvas.fill(rect, theme.ground)
    quiet = replace(view, selection=(), overlays=frozenset(), camera=Camera(zoom=1.3))
    draw_world(canvas, rect, run, quiet)
    canvas.tint(rect, theme.background, 236)
    title = canvas.block(card.title, (width, canvas.px(190)), _TITLE_SIZES, bold=True)
    subtitle = canvas.block(card.subtitle, (width, canvas.px(125)), _SUBTITLE_SIZES)
    above, between = canvas.px(_EMBLEM + 26), canvas.px(14)
    top = rect.centery - (above + title.height + between + subtitle.height) // 2 - canvas.unit
    _draw_emblems(canvas, run, top + canvas.px(_EMBLEM) // 2)
    canvas.centred(title, (rect.centerx, top + above), theme.text)
    canvas.centred(subtitle, (rect.centerx, top + above + title.height + between), theme.muted)
    return canvas


def _draw_emblems(canvas: Canvas, run: ViewedRun, y: int) -> None:
    """The run's kinds of agent in a row, with its goods in their midst."""
    looks, pitch = run.looks, canvas.px(_EMBLEM + 8)
    row = [
        token(looks.look(group), canvas.px(_EMBLEM), (), canvas.theme.ground)
        for group in looks.groups[:4][::-1]
    ]
    goods = [looks.good(good) for good in looks.goods[:4]]
    middle = (len(row) + 1) // 2
    row[middle:middle] = [sprite(look.sprite, canvas.px(42), look.colour) for look in goods]
    for rank, image in enumerate(row):
        canvas.stamp(image, (canvas.rect.centerx + (rank - (len(row) - 1) / 2) * pitch, y))
