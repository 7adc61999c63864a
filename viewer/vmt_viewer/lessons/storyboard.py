"""A storyboard: one sheet with the last picture of each scene, and its number and time."""

import math

import pygame
from pygame import Rect

from vmt_lessons.scenes import Scene, describe_steps
from vmt_lessons.speech import to_plain_text
from vmt_view.screen import BODY, SMALL
from vmt_viewer.lessons.shots import Shot
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.widgets import Column

_MAX_PICTURE_WIDTH, _MAX_PIXELS = 1024, 60_000_000
_GAP, _FOOTER_HEIGHT = 16, 64


def draw_storyboard(scenes: list[Scene], size: tuple[int, int]) -> pygame.Surface:
    """Draw a storyboard. Each picture is drawn at the video's `size`, and then scaled down."""
    pixel_count = len(scenes) * size[0] * size[1]
    shrink = min(math.sqrt(_MAX_PIXELS / pixel_count), _MAX_PICTURE_WIDTH / size[0], 1)
    width, height = (max(round(side * shrink), 1) for side in size)
    theme, font = scenes[0].view.theme, scenes[0].view.font
    lettering = Canvas(new_surface((width, height)), theme).magnified(1.3)
    gap, footer = lettering.px(_GAP), lettering.px(_FOOTER_HEIGHT)
    columns = min(max(round(math.sqrt(len(scenes) * 0.75)), 3), len(scenes))
    rows = math.ceil(len(scenes) / columns)
    sheet = new_surface((columns * (width + gap) + gap, rows * (height + footer) + gap))
    canvas, picture = Canvas(sheet, theme, font=font), new_surface(size)
    canvas = canvas.magnified(lettering.scale / canvas.scale)
    canvas.fill(canvas.rect, theme.line)
    for index, scene in enumerate(scenes):
        row, place = divmod(index, columns)
        left, top = gap + place * (width + gap), gap + row * (height + footer)
        Shot.last_frame(scene).paint(picture)
        sheet.blit(pygame.transform.smoothscale(picture, (width, height)), (left, top))
        column = Column(canvas, Rect(left, top + height + gap // 4, width, footer))
        column.paragraph(_describe_scene(scene), BODY, bold=True, max_lines=1)
        if scene.speech != scene.words:
            column.paragraph(
                f"Says: {to_plain_text(scene.speech) or 'nothing'}", SMALL, max_lines=2
            )
    return sheet


def _describe_scene(scene: Scene) -> str:
    """Return a line with a scene's number, start time, length and simulation steps."""
    minutes, seconds = divmod(int(scene.start), 60)
    name = f"Scene {scene.number}, a question" if scene.staging.asks else f"Scene {scene.number}"
    facts = [name, f"{minutes}:{seconds:02}", f"{scene.seconds:.1f} s"]
    if not scene.is_slide:
        facts.append(describe_steps(*scene.step_range))
    return "  ·  ".join(facts)
