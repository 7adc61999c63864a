"""Converting pictures to the YUV 4:2:0 that video encoders take.

ffmpeg would convert every pixel of every frame, which costs more than drawing it. From one frame to
the next, only a few pixels in a hundred change.
"""

import numpy as np
import pygame
from numpy.typing import NDArray

YUV_TAGS = "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv"
"""The ffmpeg filter that labels converted frames. Players assume BT.709 for high definition."""

_LUMA = np.array([0.2126, 0.7152, 0.0722])
_RGB_TO_YUV = np.array(
    [
        _LUMA * 219 / 255,
        (np.array([0, 0, 1]) - _LUMA) / (1 - _LUMA[2]) * 112 / 255,
        (np.array([1, 0, 0]) - _LUMA) / (1 - _LUMA[0]) * 112 / 255,
    ]
)
_FRACTION_BITS = 16
_WEIGHTS = np.round(_RGB_TO_YUV * 2**_FRACTION_BITS).astype(np.int32)
"""The matrix in fixed point. A product of floats would leave BLAS threads spinning on each core."""
_BAND_ROWS = 64
"""How many rows are converted at a time, so that the work stays in the processor's cache."""


class YuvFrame:
    """The Y, U and V planes of a 32-bit surface whose sides are even, one after another in `data`.

    The surface is treated as blocks of 2×2 pixels, because those share one U and one V.
    """

    def __init__(self, surface: pygame.Surface) -> None:
        self._surface, (width, height) = surface, surface.get_size()
        self.data = np.empty(width * height * 3 // 2, np.uint8)
        self._luma = self.data[: width * height].view(np.uint16).reshape(height, width // 2)
        self._chroma = self.data[width * height :].reshape(2, height // 2, width // 2)
        self._converted: NDArray[np.uint64] | None = None
        self._shifts = np.array(surface.get_shifts()[:3], np.int32)

    def update(self) -> bool:
        """Convert the blocks that have changed since the last call. Return True if any have."""
        # Each value here and in `_luma` holds two pixels that are side by side.
        pairs = np.asarray(self._surface.get_buffer()).view(np.uint64).reshape(self._luma.shape)
        if self._converted is None:
            # Every pixel differs from this, so all are converted.
            self._converted = ~pairs
        has_changed = False
        for top in range(0, len(pairs), _BAND_ROWS):
            new, old = pairs[top : top + _BAND_ROWS], self._converted[top : top + _BAND_ROWS]
            differs = new != old
            if len(blocks := np.flatnonzero(differs[::2] | differs[1::2])):
                self._convert(new, blocks, top)
                old[:], has_changed = new, True
        return has_changed

    def _convert(self, pairs: NDArray[np.uint64], blocks: NDArray[np.intp], top: int) -> None:
        """Convert the blocks with these flat indexes in a band of `pairs` that starts at `top`."""
        row = pairs.shape[1]
        halves = blocks + blocks // row * row + np.array([[0], [row]])
        rgb = pairs.take(halves).view(np.int32) >> self._shifts[:, None, None] & 0xFF
        self._luma[top:].ravel()[halves] = _mix(rgb, _WEIGHTS[0], 16, _FRACTION_BITS).view(
            np.uint16
        )
        columns = rgb[:, 0] + rgb[:, 1]
        sums = columns[:, ::2] + columns[:, 1::2]
        for plane, weights in zip(self._chroma, _WEIGHTS[1:], strict=True):
            # Two more bits divide the sums of four pixels by four.
            plane[top // 2 :].ravel()[blocks] = _mix(sums, weights, 128, _FRACTION_BITS + 2)


def _mix(
    rgb: NDArray[np.int32], weights: NDArray[np.int32], offset: int, bits: int
) -> NDArray[np.uint8]:
    """Return `offset` plus the rounded, weighted sum of three planes, with `bits` of fraction."""
    total: NDArray[np.int32] = np.einsum("c,c...->...", weights, rgb)
    total += round((offset + 0.5) * 2**bits)
    return (total >> bits).astype(np.uint8)
