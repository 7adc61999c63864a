"""Rectangles of whole pixels."""

from collections.abc import Sequence
from typing import NamedTuple

Point = tuple[float, float]


class Box(NamedTuple):
    """A rectangle of whole pixels. It includes its left and top edges, but not the other two.

    Fractions are truncated as pygame does it, and pygame accepts a box in place of a `Rect`.
    """

    left: int
    top: int
    width: int
    height: int

    @staticmethod
    def truncate(left: float, top: float, width: float, height: float) -> "Box":
        """Return a box with these measurements, each truncated to an integer."""
        return Box(int(left), int(top), int(width), int(height))

    @staticmethod
    def centered_on(center: Point, size: tuple[int, int]) -> "Box":
        return Box(round(center[0]) - size[0] // 2, round(center[1]) - size[1] // 2, *size)

    def __bool__(self) -> bool:
        return bool(self.width and self.height)

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def topleft(self) -> tuple[int, int]:
        return self.left, self.top

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def center(self) -> tuple[int, int]:
        return self.left + self.width // 2, self.top + self.height // 2

    def move(self, dx: float, dy: float) -> "Box":
        return Box(self.left + int(dx), self.top + int(dy), self.width, self.height)

    def inflate(self, dx: float, dy: float) -> "Box":
        """Return the box made `dx` wider and `dy` taller about its centre."""
        left, top, width, height = self
        return Box(left - int(dx / 2), top - int(dy / 2), width + int(dx), height + int(dy))

    def trim_bottom(self, pixels: int) -> "Box":
        return Box(self.left, self.top, self.width, self.height - pixels)

    def union(self, other: "Box") -> "Box":
        """Return the smallest box that contains both boxes."""
        left, top = min(self.left, other.left), min(self.top, other.top)
        right, bottom = max(self.right, other.right), max(self.bottom, other.bottom)
        return Box(left, top, right - left, bottom - top)

    def intersection(self, other: "Box") -> "Box":
        """Return the part that both boxes cover, which is empty if they do not overlap."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(left, top, max(right - left, 0), max(bottom - top, 0))

    def contains(self, other: "Box") -> bool:
        fits_across = self.left <= other.left and other.right <= self.right
        return fits_across and self.top <= other.top and other.bottom <= self.bottom

    def contains_point(self, point: Sequence[float]) -> bool:
        return self.left <= point[0] < self.right and self.top <= point[1] < self.bottom

    def touches_segment(self, start: Point, end: Point) -> bool:
        """Return True if the line from `start` to `end` crosses the box (Cohen-Sutherland)."""
        low, high = self.topleft, (self.right - 1, self.bottom - 1)
        ends = [[int(start[0]), int(start[1])], [int(end[0]), int(end[1])]]
        while True:
            outside = [
                (axis, low[axis] if ends[0][axis] < low[axis] else high[axis])
                for axis in (1, 0)
                if not low[axis] <= ends[0][axis] <= high[axis]
            ]
            if not outside:
                return True
            if any(
                max(a, b) < least or min(a, b) > most
                for a, b, least, most in zip(*ends, low, high, strict=True)
            ):
                return False
            # Slide the start along the line to the edge that it lies beyond.
            (axis, edge), (point, other) = outside[0], ends
            rise = (other[1 - axis] - point[1 - axis]) * (edge - point[axis])
            point[1 - axis] += int(rise / (other[axis] - point[axis]))
            point[axis] = edge
