"""Finding an installed font for a letter. Only a letter that needs one imports matplotlib."""

from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from vmt_recorder.wording import join_words

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

_REGULAR_STYLES = "Regular", "Book", "Normal", "Roman", "Medium", "W3"


@lru_cache(maxsize=8192)
def font_with(letter: str) -> str | None:
    """Return the file of the first font that has `letter`: matplotlib's own, or the system's."""
    files = (file for file, font in _installed_fonts() if font.get_char_index(ord(letter)))
    return next(files, None)


def describe_missing(letters: list[str]) -> str:
    """Return a notice that no installed font has these letters."""
    named = join_words([f"{letter} (U+{ord(letter):04X})" for letter in dict.fromkeys(letters)])
    return f"No installed font has {named}, so boxes are drawn. Install one, such as a Noto font."


@cache
def _installed_fonts() -> list[tuple[str, "FT2Font"]]:
    """Return the file and font of each regular, scalable installed font, sans-serif first."""
    from matplotlib import get_data_path
    from matplotlib.font_manager import findSystemFonts
    from matplotlib.ft2font import FT2Font

    fonts, default = [], str(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"))
    for file in (default, *sorted(findSystemFonts())):
        with suppress(OSError, RuntimeError):
            font = FT2Font(file)
            # The Last Resort font has a placeholder box for every letter.
            is_placeholder = "lastresort" in font.family_name.replace(" ", "").lower()
            if font.scalable and font.style_name in _REGULAR_STYLES and not is_placeholder:
                fonts.append((file, font))
    return sorted(fonts, key=lambda each: "Sans" not in each[1].family_name)
