"""Rewriting the LaTeX that lecturers type into mathtext, the part of it that matplotlib knows."""

import re
from collections import deque

_HEBREW_OR_ARABIC = "[\u05d0-\u05f4\u0620-\u064a]+"
_RIGHT_TO_LEFT_WORDS = re.compile(f"{_HEBREW_OR_ARABIC}(?: +{_HEBREW_OR_ARABIC})*")
_TOKEN = re.compile(r"\\operatorname\*|\\[A-Za-z]+|\\.|.", re.DOTALL)
_FONTS = "mathrm", "mathit", "mathbf", "mathsf", "mathtt", "mathcal", "mathbb", "mathscr"
_SIZES = [f"{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", *"lrm")]

_MACROS = {
    # mathtext needs braces around the arguments of these, where LaTeX does not.
    **{name: rf"\{name}{{#1}}" for name in (*_FONTS, "boldsymbol", "overline", "underline")},
    "sqrt": r"\sqrt{#1}",
    "binom": r"\binom{#1}{#2}",
    # A lecturer's fractions are full size.
    **dict.fromkeys(("frac", "dfrac", "cfrac"), r"\dfrac{#1}{#2}"),
    "tfrac": r"\frac{#1}{#2}",
    "bm": r"\boldsymbol{#1}",
    "stackrel": r"\overset{#1}{#2}",
    "xrightarrow": r"\overset{#1}{\longrightarrow}",
    "operatorname*": r"\operatorname{#1}",
    "argmax": r"\operatorname{arg\,max}",
    "argmin": r"\operatorname{arg\,min}",
    "bmod": r"\;\mathrm{mod}\;",
    "pmod": r"\;(\mathrm{mod}\;#1)",
    **dict.fromkeys((*_SIZES, "displaystyle", "textstyle", "limits", "nolimits"), " "),
    **dict.fromkeys(("lvert", "rvert"), "|"),
    **dict.fromkeys(("lVert", "rVert"), r"\Vert "),
    **dict.fromkeys(("dotsc", "dotso"), r"\ldots "),
    "dotsb": r"\cdots ",
    "le": r"\leq ",
    "ge": r"\geq ",
    "lt": "<",
    "gt": ">",
    "implies": r"\Rightarrow ",
    "impliedby": r"\Leftarrow ",
    "iff": r"\Leftrightarrow ",
    "gets": r"\leftarrow ",
    "land": r"\wedge ",
    "lor": r"\vee ",
    "lnot": r"\neg ",
    "coloneqq": "\N{COLON EQUALS}",
    "euro": "€",
    "pounds": "£",
    "&": "&",
    "#": r"\text{#}",
}
"""What each command stands for. As in LaTeX, #1 and #2 are its arguments."""

_TEXT_FONTS = {
    **dict.fromkeys((r"\text", r"\textrm", r"\textnormal", r"\textsf", r"\mbox"), r"\text"),
    **dict.fromkeys((r"\textit", r"\emph"), r"\mathit"),
    r"\textbf": r"\mathbf",
    r"\texttt": r"\mathtt",
}


def escape_signs(source: str) -> str:
    """Escape each bare dollar and percent sign, which would end the maths or start a comment."""
    return re.sub(r"(?<!\\)[$%]", r"\\\g<0>", source)


def to_mathtext(source: str) -> str:
    """Return a formula as mathtext, between dollar signs. Mistakes in it are passed on."""
    tokens, parts = deque(_TOKEN.findall(escape_signs(source))), []
    while tokens:
        parts.append(_pop_term(tokens))
    # mathtext sets every letter from left to right.
    return f"${_RIGHT_TO_LEFT_WORDS.sub(lambda words: words[0][::-1], ''.join(parts))}$"


def _pop_term(tokens: deque[str]) -> str:
    """Pop a group in braces, or one token with its arguments, and return it as mathtext."""
    token = tokens.popleft()
    if token == "{":
        return token + _pop_through("}", tokens)
    if token in _TEXT_FONTS:
        return _pop_text(_TEXT_FONTS[token], tokens)
    if token == r"\not" and _peek(tokens) == "=":
        tokens.popleft()
        return r"\neq "
    if token == r"\sqrt" and _peek(tokens) == "[":
        return f"{token}{_pop_through(']', tokens)}{{{_pop_argument(tokens)}}}"
    if token.startswith("\\") and token[1:] in _MACROS:
        return re.sub(r"#\d", lambda _: _pop_argument(tokens), _MACROS[token[1:]])
    # The space keeps a command apart from whatever the next one is replaced with.
    return f"{token} " if token[1:].isalpha() else token


def _pop_through(closing: str, tokens: deque[str]) -> str:
    """Pop terms up to and including the `closing` bracket, and return them as mathtext."""
    parts: list[str] = []
    while tokens and parts[-1:] != [closing]:
        parts.append(_pop_term(tokens))
    return "".join(parts)


def _pop_argument(tokens: deque[str]) -> str:
    """Pop a command's argument, and return it without its braces. A missing one is empty."""
    if _peek(tokens) in ("", "}"):
        return ""
    term = _pop_term(tokens)
    return term[1:-1] if term.startswith("{") and term.endswith("}") else term


def _pop_text(font: str, tokens: deque[str]) -> str:
    """Pop the words of a text command, and return them in `font` with their spaces kept."""
    words, depth = "", 0
    while _peek(tokens) if not words else tokens and depth:
        token = tokens.popleft()
        depth += (token == "{") - (token == "}")
        words += token
    words = words if words.startswith("{") else f"{{{words}}}"
    if font == r"\text":
        return font + re.sub(r"\\([%&#_ ])", r"\1", words)
    # Only \text keeps spaces, and does not set a hyphen as a minus sign.
    return font + re.sub(r"(?<!\\) |-|'|\\&", lambda sign: rf"\text{{{sign[0][-1]}}}", words)


def _peek(tokens: deque[str]) -> str:
    """Drop any leading spaces, and return the next token or an empty string."""
    while tokens and tokens[0].isspace():
        tokens.popleft()
    return tokens[0] if tokens else ""
