"""Writing a formula on one line of plain text, with the brackets that keep its meaning."""

import re

from vmt_lessons.formula_tree import (
    CLOSING,
    EMPTY,
    OPENING,
    RELATIONS,
    SUM_SIGNS,
    Node,
    ends_term,
    parse_formula,
    starts_term,
    with_neighbours,
)

_RADICALS = {"2": "√", "3": "∛", "4": "∜"}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_RAISED_SIGNS = "*⋆°\N{PRIME}\N{DOUBLE PRIME}\N{TRIPLE PRIME}"


def formula_to_text(source: str) -> str:
    r"""Return a LaTeX formula in plain Unicode, such as `a/(2b)` for `\frac{a}{2b}`."""
    return _tidy(_write(parse_formula(source)))


def _write(node: Node) -> str:
    match node.kind, node.parts:
        case "row", _:
            return "".join(_write_in_row(*each) for each in with_neighbours(node))
        case "fraction", (top, bottom):
            return f"{_enclosed(top, allow_product=True)}/{_enclosed(bottom)}"
        case "binomial", (top, bottom):
            return f"{_enclosed(top)} choose {_enclosed(bottom)}"
        case "root", (body, degree) if degree.text in _RADICALS:
            return _RADICALS[degree.text] + _enclosed(body, allow_scripts=False)
        case "root", (body, degree):
            return f"{_enclosed(body, allow_scripts=False)}^(1/{_enclosed(degree)})"
        case "accent", (base,):
            return "".join(letter + node.text for letter in _tidy(_write(base)))
        case "scripts", (base, below, above):
            is_power = base.kind == "scripts" and base.parts[2] != EMPTY
            text = _enclosed(base, allow_scripts=not is_power) if base.parts else base.text
            return text + _subscript(below) + _superscript(above)
    return node.text


def _write_in_row(before: Node, node: Node, after: Node) -> str:
    """Write one part of a row, kept apart from its neighbours by spaces or brackets."""
    text = _write(node)
    if node.text in RELATIONS:
        return f" {text} "
    if node.text in (",", ";"):
        return f"{text} "
    if before.is_integer and node.is_numeric_fraction:
        return f" {text}" if ends_term(after) else f" {text} "
    if node.kind in ("fraction", "root"):
        is_clear = ends_term(after) and (starts_term(before) or text[0] in _RADICALS.values())
        return text if is_clear else f"({text})"
    base = node.parts[0] if node.kind == "scripts" else node
    if base.kind == "word" and (before.text.isalnum() or before.parts):
        text = f" {text}"
    # Without a space, the next letter would seem to belong to a name or a script.
    is_open = base.kind == "word" or (node.kind == "scripts" and re.search(r"[_^]", text))
    is_call = after.text in OPENING and "^" not in text
    return (
        f"{text} " if is_open and not (ends_term(after) or is_call or after.text == "/") else text
    )


def _subscript(node: Node) -> str:
    text = _tidy(_write(node))
    if text.isdecimal() or not text:
        return text.translate(_SUBSCRIPTS)
    return f"_{text}" if text.isalnum() or len(text) == 1 else f"_{_enclosed(node)}"


def _superscript(node: Node) -> str:
    text = _tidy(_write(node)).replace("\N{RING OPERATOR}", "°")
    if text.removeprefix("−").isdecimal() or not text.strip(_RAISED_SIGNS):
        return text.translate(_SUPERSCRIPTS)
    return f"^{_enclosed(node, allow_scripts=False)}"


def _enclosed(node: Node, *, allow_scripts: bool = True, allow_product: bool = False) -> str:
    """Write `node`, in brackets unless it reads as a single quantity without them."""
    text = _tidy(_write(node))
    is_product = node.kind == "row" and not any(
        part.text in RELATIONS | SUM_SIGNS | {"/", ","} or part.kind in ("fraction", "row")
        for part in node.parts[1:]
    )
    if allow_product and is_product and " " not in text and "/" not in text:
        return text
    return text if _is_single(node, allow_scripts) else f"({text})"


def _is_single(node: Node, allow_scripts: bool) -> bool:
    """Return True for one symbol or word, a change such as ΔQ, or a group already in brackets."""
    match node.kind, node.parts:
        case "symbol" | "word", _:
            return " " not in node.text.strip()
        case "accent", (base,):
            return _is_single(base, allow_scripts)
        case "scripts", _:
            return allow_scripts
        case "row", (Node(text="∂" | "Δ"), quantity):
            return _is_single(quantity, allow_scripts)
        case "row", (first, *inner, last) if first.text in OPENING:
            closing = last.parts[0] if last.kind == "scripts" and allow_scripts else last
            return closing.text in CLOSING and _is_balanced(inner)
    return False


def _is_balanced(parts: list[Node]) -> bool:
    """Return True unless a bracket is closed that was opened before these parts."""
    depth = 0
    for part in parts:
        sign = part.parts[0].text if part.kind == "scripts" else part.text
        depth += (sign in OPENING) - (sign in CLOSING)
        if depth < 0:
            return False
    return True


def _tidy(text: str) -> str:
    return " ".join(text.split())
