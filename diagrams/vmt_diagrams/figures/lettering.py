"""A figure's text: never markup, and in a font that has its letters."""

from contextlib import suppress

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from vmt_recorder.errors import tell
from vmt_recorder.model.losses import one_line
from vmt_recorder.wording import listed

_FAMILY = "DejaVu Sans"
"""It comes with matplotlib."""


def shortened(text: str, letters: int) -> str:
    """One printable line, cut with an ellipsis if it is longer than so many letters."""
    text, letters = one_line(text), max(letters, 4)
    return text if len(text) <= letters else text[: letters - 1].rstrip() + "…"


def set_plainly(figure: Figure) -> None:
    """Keep a `$` a dollar, find fonts for other scripts, and tell of letters that none has."""
    texts = figure.findobj(Text)
    missing = {letter for text in texts for letter in text.get_text() if not letter.isspace()}
    families = []
    for family in dict.fromkeys([_FAMILY, *_installed()]):
        if missing and (found := _letters_in(family, missing)):
            families.append(family)
            missing -= found
    if missing:
        tell(f"No installed font has {listed(sorted(missing))}, so the figure may show boxes.")
    for text in texts:
        text.set(parse_math=False, usetex=False, fontfamily=[*families, "sans-serif"])


def _installed() -> list[str]:
    # The last resort has a box for every letter, and the fonts for formulas reuse letters' codes.
    unfit = "Last Resort", "LastResort", "cm", "STIX"
    plain = (font for font in fontManager.ttflist if font.style == "normal" and font.weight == 400)
    return sorted(font.name for font in plain if not font.name.startswith(unfit))


def _letters_in(family: str, letters: set[str]) -> set[str]:
    with suppress(OSError, RuntimeError, ValueError):
        font = get_font(findfont(FontProperties([family]), fallback_to_default=False))
        return {letter for letter in letters if font.get_char_index(ord(letter))}
    return set()
