"""Drawing very many dots quickly, by writing straight into a surface's pixels."""

from functools import lru_cache

import numpy as np
import pygame

from vmt_view.world.shapes import Dots

_MAX_DIRECT_DIAMETER = 16


def scatter(surface: pygame.Surface, dots: Dots) -> None:
    """Draw dots, skipping those outside the surface's clip."""
    x, y, codes, colors, diameter = dots
    clip, size = surface.get_clip(), max(round(diameter), 1)
    if clip.width < size or clip.height < size:
        return
    inside = (x >= clip.left) & (x <= clip.right) & (y >= clip.top) & (y <= clip.bottom)
    if not inside.all():
        x, y, codes = x[inside], y[inside], codes[inside]
    if size > _MAX_DIRECT_DIAMETER:
        for code, *center in zip(codes.tolist(), x.tolist(), y.tolist(), strict=True):
            pygame.draw.circle(surface, colors[code], center, size / 2)
        return
    stride, shift = surface.get_pitch() // 4, (size - 1) / 2
    corners = (y - shift).astype(np.intp).clip(clip.top, clip.bottom - size) * stride
    corners += (x - shift).astype(np.intp).clip(clip.left, clip.right - size)
    mapped = [surface.map_rgb(pygame.Color(color)) & 0xFFFFFFFF for color in colors]
    values = np.array(mapped, np.uint32)[codes]
    pixels = np.asarray(surface.get_buffer()).view(np.uint32)
    for down, across in _dot_pixels(size):
        pixels[down * stride + across :][corners] = values


@lru_cache(maxsize=16)
def _dot_pixels(size: int) -> list[list[int]]:
    """Return the row and column of each pixel in a dot of this diameter."""
    along = np.arange(size) - (size - 1) / 2
    offsets: list[list[int]] = np.argwhere(np.hypot(along[:, None], along) <= size / 2).tolist()
    return offsets
