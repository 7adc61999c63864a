"""A whole lesson on one sheet: the picture on which each scene ends, with its number and time."""

import math

import pygame
from pygame import Rect

from vmt_view.screen import BODY, SMALL
from vmt_viewer.lessons.scenes import Scene
from vmt_viewer.lessons.shots import Shot
from vmt_viewer.narration.speech import written
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.widgets import Column

_WIDEST, _MOST_PIXELS = 1024, 60_000_000
_GAP, _FOOT = 16, 64


def storyboard(scenes: list[Scene], size: tuple[int, int]) -> pygame.Surface:
    """Each picture is drawn at `size`, as the video's would be, and then made small."""
    shrink = min(math.sqrt(_MOST_PIXELS / (len(scenes) * size[0] * size[1])), _WIDEST / size[0], 1)
    width, height = (max(round(side * shrink), 1) for side in size)
    theme, font = scenes[0].view.theme, scenes[0].view.font
    lettering = Canvas(new_surface((width, height)), theme).magnified(1.3)
    gap, foot = lettering.px(_GAP), lettering.px(_FOOT)
    columns = min(max(round(math.sqrt(len(scenes) * 0.75)), 3), len(scenes))
    rows = math.ceil(len(scenes) / columns)
    sheet = new_surface((columns * (width + gap) + gap, rows * (height + foot) + gap))
    canvas, picture = Canvas(sheet, theme, font=font), new_surface(size)
    canvas = canvas.magnified(lettering.scale / canvas.scale)
    canvas.fill(canvas.rect, theme.line)
    for rank, scene in enumerate(scenes):
        left, top = gap + rank % columns * (width + gap), gap + rank // columns * (height + foot)
        Shot.ending(scene).paint(picture)
        sheet.blit(pygame.transform.smoothscale(picture, (width, height)), (left, top))
        column = Column(canvas, Rect(left, top + height + gap // 4, width, foot))
        column.paragraph(_heading(scene), BODY, bold=True, max_lines=1)
        if scene.speech != scene.words:
            column.paragraph(f"Says: {written(scene.speech) or 'nothing'}", SMALL, max_lines=2)
    return sheet


def _heading(scene: Scene) -> str:
    first, last = map(scene.run.step_at, (scene.first, scene.last))
    steps = f"step {first:,}" if first == last else f"steps {first:,} to {last:,}"
    minutes, seconds = divmod(int(scene.start), 60)
    name = f"Scene {scene.number}" + ", a question" * scene.asks
    facts = [name, f"{minutes}:{seconds:02}", f"{scene.seconds:.1f} s", steps]
    return "  ·  ".join(facts[:3] if scene.card or scene.image else facts)
