"""Parsing a LaTeX formula into a small tree, from which it is written or spoken."""

import re
from html import unescape
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vmt_view.latex import escape_signs

RELATIONS = frozenset("=≠≈≡<>≤≥≪≫≻≺≽≼⪰⪯≿≾⊁∝∈∉⊂⊃⊆⊇⇒⇐⇔→←↔≔\N{TILDE OPERATOR}\N{DIVIDES}")
SUM_SIGNS = frozenset("+−±∓")
OPENING, CLOSING = frozenset("([{⟨⌊⌈"), frozenset(")]}⟩⌋⌉")

_USUAL_SIGNS = str.maketrans("⟹⟸⟺⟶⩽⩾⋅\N{ASTERISK OPERATOR}", "⇒⇐⇔→≤≥·*")
_ACCENTS = {
    **dict.fromkeys("¯―", "\N{COMBINING MACRON}"),
    "^": "\N{COMBINING CIRCUMFLEX ACCENT}",
    "~": "\N{COMBINING TILDE}",
    "˙": "\N{COMBINING DOT ABOVE}",
    "¨": "\N{COMBINING DIAERESIS}",
    "→": "\N{COMBINING RIGHT ARROW ABOVE}",
}
_NEGATION = "\N{BIG SOLIDUS}"


class Node(NamedTuple):
    """A part of a formula, whose `kind` says what it holds.

    A "symbol" (a letter, number or sign) and a "word" have only `text`. A "row" has any number of
    `parts`. The parts of a "fraction" or "binomial" are its top and bottom, those of a "root" its
    body and degree, and those of "scripts" its base, subscript and superscript, which may be empty.
    An "accent" has a combining character as its `text`, and one part.
    """

    kind: str
    text: str = ""
    parts: tuple["Node", ...] = ()

    @property
    def is_integer(self) -> bool:
        return self.kind == "symbol" and self.text.isdecimal()

    @property
    def is_numeric_fraction(self) -> bool:
        return self.kind == "fraction" and all(part.is_integer for part in self.parts)


EMPTY, SPACE = Node("row"), Node("word", " ")


def parse_formula(source: str) -> Node:
    """Return the tree of a formula. One that is not valid LaTeX becomes a word, as it was typed."""
    from latex2mathml.converter import convert_to_element

    try:
        return _from_mathml(convert_to_element(escape_signs(source)))
    except Exception:
        # The formulas in `say` are never checked, and the library's errors share no base class.
        return Node("word", source)


def _from_mathml(element: Element) -> Node:
    parts = tuple(map(_from_mathml, element))
    match element.tag, parts:
        case "mi" | "mn" | "mo" | "mtext", _:
            return _leaf(element)
        case "mspace" | "mphantom", _:
            return EMPTY if element.get("width", "").startswith(("negative", "-")) else SPACE
        case "mfrac", (_, _):
            return Node(
                "binomial" if element.get("linethickness") == "0" else "fraction", "", parts
            )
        case "msqrt", _:
            return Node("root", "", (_row(parts), Node("symbol", "2")))
        case "mroot", (_, _):
            return Node("root", "", parts)
        case "msub" | "msup" | "msubsup" | "munder" | "mover" | "munderover", (base, *scripts):
            return _with_scripts(element.tag, base, scripts)
        case "mtable", _:
            return _row(tuple(each for row in parts for each in (Node("symbol", ","), row))[1:])
    # The letters of \mathrm{MC} or \mathit{price} are one name.
    if parts[1:] and all(each.tag == "mi" and each.get("mathvariant") for each in element):
        return Node("word", "".join(part.text for part in parts))
    return _row(parts)


def _with_scripts(tag: str, base: Node, scripts: list[Node]) -> Node:
    """Return `base` with the accent, subscript or superscript of a MathML element."""
    match tag, scripts:
        case "mover", [accent] if accent.text in _ACCENTS:
            return Node("accent", _ACCENTS[accent.text], (base,))
        case "munder", [Node(text="―")]:
            return Node("accent", "\N{COMBINING LOW LINE}", (base,))
        case "mover", _ if base.text in RELATIONS:
            # A remark over an equals sign or an arrow is not a power.
            return base
        case "msup" | "mover", _:
            scripts = [EMPTY, *scripts]
    return Node("scripts", "", (base, *scripts, EMPTY, EMPTY)[:3])


def _leaf(element: Element) -> Node:
    """Return a symbol or a word. A command that the library does not know becomes its name."""
    text = unescape(element.text or "").translate(_USUAL_SIGNS)
    text = re.sub(r"\s|\\[,;:]", " ", text).replace("\\", "")
    is_word = element.tag == "mtext" or (len(text) > 1 and text[0].isalpha())
    return Node("word" if is_word else "symbol", text) if text else EMPTY


def _row(parts: tuple[Node, ...]) -> Node:
    r"""Return parts in a row, with `1,000` and `\not=` as single symbols."""
    row: list[Node] = []
    for part in (each for each in parts if each != EMPTY):
        texts = [each.text for each in (*row[-2:], part)]
        if len(texts) == 3 and re.fullmatch(r"\d{1,3}(,\d{3})* , \d{3}(\.\d+)?", " ".join(texts)):
            row[-2:] = [Node("symbol", "".join(texts))]
        elif row and row[-1].text == _NEGATION:
            negated = "≠" if part.text == "=" else f"{part.text}\N{COMBINING LONG SOLIDUS OVERLAY}"
            row[-1] = part._replace(text=negated)
        else:
            row.append(part)
    return row[0] if len(row) == 1 else Node("row", "", tuple(row))


def with_neighbours(row: Node) -> list[tuple[Node, Node, Node]]:
    """Return each part of a row between the parts before and after it, ignoring spaces."""
    parts = row.parts
    return [
        (_first_visible(parts[:index][::-1]), part, _first_visible(parts[index + 1 :]))
        for index, part in enumerate(parts)
    ]


def _first_visible(parts: tuple[Node, ...]) -> Node:
    return next((part for part in parts if part != SPACE), EMPTY)


def ends_term(node: Node) -> bool:
    """Return True if `node` cannot be taken for a factor of the term before it."""
    base = node.parts[0] if node.kind == "scripts" else node
    is_sign = base.text in RELATIONS | SUM_SIGNS | CLOSING | {",", ";", ":", "."}
    return node == EMPTY or is_sign or (node.kind == "word" and node.text.startswith(" "))


def starts_term(node: Node) -> bool:
    """Return True if `node` cannot be taken for a factor of the term after it."""
    is_sign = node.text in RELATIONS | SUM_SIGNS | OPENING | {",", ";", ":"}
    return node == EMPTY or is_sign or (node.kind == "word" and node.text.endswith(" "))
