"""Finding the placeholders, such as `{{buyers_price}}`, in a lesson's text."""

import re
from collections.abc import Callable

from vmt_view.formulas import split_formulas

_PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")
# After a command, a script sign or another argument, double braces are LaTeX's own.
_PLACEHOLDER_IN_MATHS = re.compile(rf"(?<![A-Za-z^_}}]){_PLACEHOLDER.pattern}")


def fill_text(text: str, number_for: Callable[[str], str]) -> str:
    """Return `text` with each placeholder replaced by what `number_for` makes of its content."""
    if "{{" not in text:
        return text
    return "".join(
        rf"\({fill_maths(part, number_for)}\)" if is_maths else _fill_words(part, number_for)
        for part, is_maths in split_formulas(text)
    )


def fill_maths(source: str, number_for: Callable[[str], str]) -> str:
    """Fill in the placeholders of a LaTeX formula, in which a bare comma would add a space."""
    return _PLACEHOLDER_IN_MATHS.sub(lambda m: number_for(m[1]).replace(",", "{,}"), source)


def _fill_words(text: str, number_for: Callable[[str], str]) -> str:
    filled = _PLACEHOLDER.sub(lambda match: number_for(match[1]), text)
    if "{{" in filled:
        raise ValueError("a number that starts with {{ must end with }}.")
    return filled
