"""Converting a lesson's text to spoken English for a voice, and to plain text for subtitles.

Piper's own rules read numbers, arithmetic signs, percentages, common fractions and Greek letters.
This module rewrites only what those rules skip or misread: "$5" would be "dollar five".
"""

import re
import unicodedata
from contextlib import suppress

from vmt_view.formulas import FORMULA

_SPOKEN_SIGNS = {
    "≠": "is not equal to",
    "≈": "is about",
    "<": "is less than",
    ">": "is greater than",
    "≤": "is at most",
    "≥": "is at least",
    "≻": "is preferred to",
    "≺": "is less preferred than",
    **dict.fromkeys("≽⪰≿", "is at least as good as"),
    "\N{TILDE OPERATOR}": "is indifferent to",
    "∈": "is in",
    "∉": "is not in",
    "⊂": "is a subset of",
    **dict.fromkeys("⇒⟹", "implies"),
    "⇔": "if and only if",
    "→": "to",
    "∀": "for all",
    "∃": "there is",
    "\N{DOUBLE-STRUCK CAPITAL R}": "R",
    "∑": "the sum of",
    "∏": "the product of",
    "∫": "the integral of",
    "∂": "partial",
    "√": "the square root of",
    "⋅": "times",
    "²": "squared",
    "³": "cubed",
}
_SPOKEN_PHRASES = {"i.e.": "that is", "vs.": "versus", "etc.": "and so on", "and/or": "and or"}
_CURRENCIES = {
    "$": ("dollar", "cent", "cents"),
    "£": ("pound", "penny", "pence"),
    "€": ("euro", "cent", "cents"),
}
_MONEY = re.compile(r"([$£€])(\d+(?:,\d{3})*)(?:\.(\d+))?( (?:thousand|million|billion))?")
_SENTENCE = re.compile(
    rf"(?:{FORMULA.pattern}|\b(?:e\.g|i\.e|vs|Mr|Mrs|Ms|Dr)\.|[^\n])+?(?:[.!?。]+[”’\"')]*(?=\s)|$)",
    re.MULTILINE,
)

_LATEX_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\d+(?:\.\d+)?|[A-Z]{2,}|.")
_TEXT_COMMANDS = {r"\text", r"\textrm", r"\textbf", r"\mathrm", r"\operatorname"}
_COMMAND_SIGNS = {"le": "≤", "ge": "≥", "implies": "⇒", "sqrt": "√", "left": "", "right": ""}
_FUNCTION_NAMES = {"max", "min", "log", "ln", "exp", "lim"}
_SPOKEN_POWERS = {"2": "squared", "3": "cubed", "star": "star", "\N{ASTERISK OPERATOR}": "star"}
_SPOKEN_TOKENS = {"-": "minus", "/": "over", "*": "star", "(": "", ")": "", "'": "prime", "|": ""}


def split_sentences(text: str) -> list[str]:
    """Split text into sentences. A line break ends a sentence, and a formula is never split."""
    return list(filter(None, (match[0].strip() for match in _SENTENCE.finditer(text))))


def to_plain_text(text: str) -> str:
    """Return `text` with its LaTeX formulas written in plain Unicode signs."""
    return FORMULA.sub(lambda match: _convert_formula(match[1], aloud=False), text)


def to_spoken_english(text: str) -> str:
    """Return `text` with its formulas, money, ranges and rarer signs written out in words."""
    text = FORMULA.sub(lambda match: f" {_convert_formula(match[1], aloud=True)} ", text)
    text = _MONEY.sub(_money_to_words, text)
    text = re.sub(r"(?<=[\d%])–(?=\d)|(?<=\d)-(?=\d)", " to ", text)
    text = re.sub(r"(?<![\w)])-(?=\d)", "−", text)
    text = re.sub(r"(?<=\b[A-Za-z])\*", " star", text)
    text = re.sub(r"(?<=\d)/(?=\d)|(?<=\b\w)/(?=\w\b)", " over ", text)
    for written, spoken in _SPOKEN_PHRASES.items():
        text = text.replace(written, spoken)
    text = text.replace("/", " per ")
    # Capitals with no vowel are initials: the voice would read MRS as "missus".
    text = re.sub(r"\b[B-DF-HJ-NP-TV-XZ]{2,5}\b", lambda match: " ".join(match[0]), text)
    return re.sub(r",? (?=[.,;:?!])", "", " ".join("".join(map(_speak_character, text)).split()))


def _speak_character(character: str) -> str:
    """Return a sign, Greek letter or sub- or superscript in a form that the voice can read."""
    if character in _SPOKEN_SIGNS:
        return f" {_SPOKEN_SIGNS[character]} "
    is_script = unicodedata.decomposition(character).startswith(("<super>", "<sub>"))
    if is_script or unicodedata.name(character, "").startswith("GREEK"):
        # The voice knows these only in their ordinary forms, and as words of their own.
        return f" {_speak_letter(unicodedata.normalize('NFKC', character))} "
    return character


def _speak_letter(text: str) -> str:
    """Respell the letter A, which the voice would read as the article."""
    return "eigh" if text in ("a", "A") else text


def _money_to_words(match: re.Match[str]) -> str:
    sign, whole, decimals, scale = match.groups("")
    unit, cent, cents = _CURRENCIES[sign]
    if scale or len(decimals) not in (0, 2):
        return f"{match[0][1:]} {unit}s"
    units = f"1 {unit}" if whole == "1" else f"{whole} {unit}s"
    if not int(decimals or 0):
        return units
    if whole == "0":
        return f"{int(decimals)} {cent if decimals == '01' else cents}"
    return f"{units} {decimals}"


def _convert_formula(source: str, *, aloud: bool) -> str:
    """Convert LaTeX to spoken words if `aloud`, and otherwise to plain signs."""
    return " ".join(_pop_group(_LATEX_TOKEN.findall(source)[::-1], aloud).split())


def _pop_group(stack: list[str], aloud: bool) -> str:
    """Pop LaTeX tokens up to the closing brace; return them as text, in words if `aloud`."""
    text = ""
    while stack and stack[-1] != "}":
        text += _pop_term(stack, aloud)
    del stack[-1:]
    return text


def _pop_term(stack: list[str], aloud: bool) -> str:
    """Pop one LaTeX token with its arguments; return them as text, in words if `aloud`."""
    while stack[-1:] == [" "] and aloud:
        stack.pop()
    token = stack.pop() if stack else ""
    if token == "{":
        return _pop_group(stack, aloud)
    if token in (r"\frac", r"\dfrac"):
        above, below = _pop_term(stack, aloud), _pop_term(stack, aloud)
        return f" {above} over {below} " if aloud else f"{_bracket(above)}/{_bracket(below)}"
    if token in _TEXT_COMMANDS:
        text = _pop_term(stack, False)
        return f" {text} " if aloud else text
    if token in ("_", "^"):
        return _convert_script(token, _pop_term(stack, aloud).strip(), aloud)
    if token.startswith("\\"):
        token = _latex_command_to_text(token[1:])
    if not aloud:
        return token
    word = _SPOKEN_TOKENS.get(token, _speak_letter(token))
    is_function_call = token.isalpha() and len(token) == 1 and stack[-1:] == ["("]
    return f" {word} of " if is_function_call else f" {word} "


def _convert_script(sign: str, text: str, aloud: bool) -> str:
    """Return a LaTeX subscript (`sign` "_") or superscript ("^") as text, in words if `aloud`.

    A superscript is read as a power, unless it is one capital.
    """
    if not aloud:
        return text if text == "*" else sign + _bracket(text)
    is_label = sign == "_" or text == _speak_letter("A") or (text.isupper() and len(text) == 1)
    return f" {text if is_label else _SPOKEN_POWERS.get(text, f'to the power {text},')} "


def _bracket(text: str) -> str:
    """Put an expression in brackets if it has several terms."""
    text = text.strip()
    return f"({text})" if re.search(r"[-+/ ]", text) else text


def _latex_command_to_text(name: str) -> str:
    from matplotlib.mathtext import get_unicode_index

    if name in _COMMAND_SIGNS or name in _FUNCTION_NAMES:
        return _COMMAND_SIGNS.get(name, name)
    with suppress(ValueError):
        if name.isalpha():
            return chr(get_unicode_index(f"\\{name}"))
    return name if name in "$%{}" else " "
