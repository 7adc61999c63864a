"""Reading the image files that a lesson shows as slides."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vmt_recorder.errors import RecordingError

if TYPE_CHECKING:
    from PIL.Image import Image

_FORMATS = "PNG", "JPEG", "GIF", "WEBP", "BMP"
_MAX_PIXELS = 80_000_000


class SlideImage(NamedTuple):
    """An image file shown as a slide. Its modification time tells caches when it was edited."""

    path: Path
    modified_ns: int

    def read(self, max_side: int = 4096) -> "Image":
        """Decode the image, upright and on white, shrunk to at most `max_side` pixels a side.

        Raises `RecordingError`.
        """
        from PIL import Image, ImageOps

        try:
            with Image.open(self.path, formats=_FORMATS) as file:
                if file.width * file.height > _MAX_PIXELS:
                    raise Image.DecompressionBombError
                file.thumbnail((max_side, max_side))
                upright = ImageOps.exif_transpose(file).convert("RGBA")
        except Image.DecompressionBombError:
            problem = f"has over {_MAX_PIXELS:,} pixels; shrink it"
        except (OSError, SyntaxError, ValueError):
            problem = "is of another kind than PNG, JPEG, GIF, WebP or BMP, or is damaged"
            problem += "; save it as a PNG"
        else:
            # Transparent images are usually drawn for a white background.
            white = Image.new("RGBA", upright.size, "white")
            return Image.alpha_composite(white, upright).convert("RGB")
        raise RecordingError(f"{self.path} {problem}.")


@lru_cache(maxsize=512)
def check_image(image: SlideImage) -> SlideImage:
    """Return `image` if it can be decoded. Cached, as a lesson is reloaded on every save."""
    image.read()
    return image
