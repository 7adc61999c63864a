"""Reading a formula aloud in English. Its signs are left for `speech` and the voice to name."""

import re

from vmt_lessons.formula_tree import (
    CLOSING,
    EMPTY,
    OPENING,
    Node,
    ends_term,
    parse_formula,
    with_neighbours,
)

_SYMBOLS = {
    "−": "minus",
    "/": "over",
    "*": "star",
    "⋆": "star",
    "·": "times",
    "\N{PRIME}": "prime",
    "\N{DOUBLE PRIME}": "double prime",
    "\N{DIVIDES}": "given",
    # The voice would read this letter as the article.
    **dict.fromkeys("aA", "eigh"),
    **dict.fromkeys(OPENING | CLOSING | {"&"}, ""),
}
_ACCENTS = {
    "\N{COMBINING MACRON}": "bar",
    "\N{COMBINING LOW LINE}": "lower bar",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "hat",
    "\N{COMBINING TILDE}": "tilde",
    "\N{COMBINING DOT ABOVE}": "dot",
    "\N{COMBINING DIAERESIS}": "double dot",
}
_POWERS = {"2": "squared", "3": "cubed", "\N{RING OPERATOR}": "degrees"}
_ROOTS = {"2": "square root", "3": "cube root"}
_BIG_OPERATORS = {"∑": "the sum", "∏": "the product", "∫": "the integral"}
_BARS = {"|": "the absolute value of", "‖": "the norm of"}


def formula_to_speech(source: str) -> str:
    """Return a LaTeX formula in words. A comma marks where a fraction, root or power ends."""
    text = _say(parse_formula(source))
    for bar, name in _BARS.items():
        text = re.sub(rf"[{bar}](.+?)[{bar}]", rf"{name} \1,", text)
    return " ".join(text.replace("|", "given").split()).rstrip(" ,")


def _say(node: Node) -> str:
    match node.kind, node.parts:
        case "row", _:
            return " ".join(_say_in_row(*each) for each in with_neighbours(node))
        case "fraction", (top, bottom):
            over = ", all over" if _has_several_terms(top) else " over"
            return f"{_say(top)}{over} {_say(bottom)}{',' if _has_several_terms(bottom) else ''}"
        case "binomial", (top, bottom):
            return f"{_say(top)} choose {_say(bottom)}"
        case "root", (body, degree):
            name = _ROOTS.get(degree.text, f"root of degree {_say(degree)}")
            return f"the {name} of {_say(body)},"
        case "accent", (base,):
            return f"{_say(base)} {_ACCENTS.get(node.text, '')}"
        case "scripts", (base, below, above) if base.text in _BIG_OPERATORS:
            limits = "over {}" if above == EMPTY else "from {} to {}"
            return f"{_BIG_OPERATORS[base.text]} {limits.format(_say(below), _say(above))} of"
        case "scripts", (base, below, above):
            is_group = above != EMPTY and (base.text in CLOSING or base.kind in ("row", "fraction"))
            return f"{_say(base)}{', all' if is_group else ''} {_say(below)} {_say_power(above)}"
    return _SYMBOLS.get(node.text, node.text) if node.kind == "symbol" else node.text


def _say_in_row(before: Node, node: Node, after: Node) -> str:
    """Say one part of a row, with the "and", "of" or "times" that its neighbours imply."""
    text = _say(node)
    if before.is_integer and node.is_numeric_fraction:
        text = f"and {text}"
    elif node.kind in ("fraction", "root") and before.kind == "symbol" and before.text.isalnum():
        text = f"times {text}"
    if node.kind == "fraction" and not ends_term(after) and after.text not in {*"·×/", *_BARS}:
        return f"{text}, times"
    opener = after.parts[0] if after.kind == "row" and after.parts else after
    if opener.text == "(" and (node.text.isalpha() or text.endswith("prime")):
        return f"{text} of"
    if opener.text == "(" and (node.text[:1].isdecimal() or node.text in CLOSING):
        return f"{text} times"
    return text


def _say_power(node: Node) -> str:
    """Say a superscript: a power, unless it is a star, a prime or a label of one capital."""
    text = _say(node)
    is_label = node.text.isupper() and len(node.text) == 1
    if is_label or set(text.split()) <= {"star", "prime", "double"}:
        return text
    return _POWERS.get(node.text, f"to the power {text},")


def _has_several_terms(node: Node) -> bool:
    return node.kind == "fraction" or any(part.text in ("+", "−") for part in node.parts[1:])
