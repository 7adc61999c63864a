"""Draw the start screen's picture of each shipped lesson, in both themes, from a scene."""

from dataclasses import replace

import pygame
from PIL import Image

from vmt_assets.themes import THEMES
from vmt_cli.live import BundledScenarios
from vmt_lessons.course import cover_path, shipped_lessons
from vmt_lessons.lesson import open_lesson
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.picture import draw

# The scene that gives each lesson its picture.
SCENES = {
    "comparative-advantage": 3,
    "gains-from-trade": 5,
    "supply-and-demand": 5,
    "elasticity": 4,
    "tax": 8,
    "price-ceiling": 7,
    "minimum-wage": 4,
    "tariff": 7,
    "externality": 4,
    "commons": 2,
    "monopoly": 6,
    "edgeworth": 6,
    "market": 8,
    "second-welfare-theorem": 7,
}
SIZE = (1000, 560)


def cover(scene, theme) -> Image.Image:
    """Return a scene's cover picture: the inside of its diagram's axes, or else its world."""
    reveal = replace(scene.staging.reveal, highlighted=frozenset())
    alone = bool(scene.view.panel)
    staging = replace(scene.staging, diagram_alone=alone, reveal=reveal, equation="")
    view = replace(scene.view, theme=theme, caption=None, staging=staging, text_size=1.7)
    picture = draw(new_surface(SIZE), scene.runs, view.at(scene.last))
    rect = picture.canvas.charts[0][1] if alone else picture.world.viewport.ground
    part = picture.canvas.surface.subsurface(rect)
    return Image.frombytes("RGB", rect.size, pygame.image.tobytes(part, "RGB")).quantize(128)


if __name__ == "__main__":
    for name, path in shipped_lessons().items():
        with open_lesson(path, BundledScenarios()) as lesson:
            *_, scene = (each for each in lesson.scenes if each.number == SCENES[name])
            for theme in THEMES.values():
                cover(scene, theme).save(cover_path(path, theme), optimize=True)
                print(cover_path(path, theme))
