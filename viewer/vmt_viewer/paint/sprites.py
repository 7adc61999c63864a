"""Rendering sprites at the size that is needed. The images are cached, so never draw on one."""

import io
from functools import lru_cache

import numpy as np
import pygame

from vmt_assets.palette import hex_to_rgb, mix_colors
from vmt_assets.sprites import sprite_svg
from vmt_view.world.shapes import Icon


def clear_surface(size: tuple[int, int]) -> pygame.Surface:
    """Return a transparent surface."""
    return pygame.Surface(size, pygame.SRCALPHA, 32)


@lru_cache(maxsize=1024)
def sprite(
    name: str, size: int, tint: str, opacity: int = 255, *, hollow: bool = False
) -> pygame.Surface:
    """Render a named sprite `size` pixels across, in the colour `tint`."""
    svg = sprite_svg(name, size=max(size, 1), tint=tint, hollow=hollow)
    loaded = pygame.image.load(io.BytesIO(svg.encode()), "sprite.svg")
    # In the screen's own channel order, a sprite blits several times faster.
    image = clear_surface(loaded.get_size())
    image.blit(loaded, (0, 0), special_flags=pygame.BLEND_RGBA_MAX)
    if opacity < 255:
        image.fill((255, 255, 255, opacity), special_flags=pygame.BLEND_RGBA_MULT)
    return image


@lru_cache(maxsize=192)
def disc(diameter: int, color: str, rim: float | None = None, opacity: int = 255) -> pygame.Surface:
    """Render an antialiased disc or, with `rim`, a ring of that thickness."""
    across = np.arange(diameter) - (diameter - 1) / 2
    depth = diameter / 2 - np.hypot(across[:, None], across)
    cover = (depth + 0.5).clip(0, 1)
    if rim is not None:
        cover *= (rim - depth + 0.5).clip(0, 1)
    image = clear_surface((diameter, diameter))
    image.fill(color)
    pygame.surfarray.pixels_alpha(image)[:] = cover * opacity
    return image


@lru_cache(maxsize=1024)
def icon_image(icon: Icon) -> pygame.Surface:
    """Render an icon: its sprite and, if it has one, the ring of colours around the sprite."""
    name, size, color, alpha, hollow, ring, gap_color = icon
    if not ring:
        return sprite(name, size, color, alpha, hollow=hollow)
    image = sprite(name, size, "#ffffff").copy()
    across = np.arange(size) - (size - 1) / 2
    turn = np.arctan2(across[:, None], -across) / (2 * np.pi) % 1
    sector = np.searchsorted([end for _, end in ring], turn).clip(0, len(ring) - 1)
    pygame.surfarray.pixels3d(image)[:] = np.array([hex_to_rgb(color) for color, _ in ring])[sector]
    rim = max(round(size * 0.11), 2)
    gap = rim + (size >= 22) + (size >= 60)
    image.blit(sprite(name, size - 2 * rim, mix_colors(gap_color, "#000000", 0.1)), (rim, rim))
    image.blit(sprite(name, size - 2 * gap, color), (gap, gap))
    return image
