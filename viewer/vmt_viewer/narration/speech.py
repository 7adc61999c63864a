"""A lesson's words for the ear, in English, and as plain text for subtitles."""

import re
import unicodedata
from contextlib import suppress

from vmt_view.formulas import FORMULA

_SIGNS = {
    "=": "equals",
    "≠": "is not equal to",
    "≈": "is about",
    "<": "is less than",
    ">": "is greater than",
    "≤": "is at most",
    "≥": "is at least",
    "≻": "is preferred to",
    "≺": "is less preferred than",
    "≽": "is at least as good as",
    "⪰": "is at least as good as",
    "≿": "is at least as good as",
    "\N{TILDE OPERATOR}": "is indifferent to",
    "∈": "is in",
    "∉": "is not in",
    "⊂": "is a subset of",
    "⇒": "implies",
    "⟹": "implies",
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
    "∞": "infinity",
    "+": "plus",
    "−": "minus",
    "±": "plus or minus",
    "×": "times",
    "⋅": "times",
    "÷": "divided by",
    "%": "percent",
    "&": "and",
    "½": "one half",
    "⅓": "one third",
    "¼": "one quarter",
    "¾": "three quarters",
    "²": "squared",
    "³": "cubed",
}
_MONEY = {"$": ("dollar", "cent"), "£": ("pound", "penny"), "€": ("euro", "cent")}
_SHORT_FORMS = {"e.g.": "for example", "i.e.": "that is", "vs.": "versus", "etc.": "and so on"}
_POWERS = {"2": "squared", "3": "cubed", "star": "star", "\N{ASTERISK OPERATOR}": "star"}
_COMMANDS = {"le": "≤", "ge": "≥", "implies": "⇒", "sqrt": "√", "left": "", "right": ""}
_FUNCTIONS = {"max", "min", "log", "ln", "exp", "lim"}
_NUMBER = r"\d+(?:,\d{3})*"
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\d+(?:\.\d+)?|[A-Z]{2,}|.")
_UPRIGHT = {r"\text", r"\textrm", r"\textbf", r"\mathrm", r"\operatorname"}
_MATHS_SIGNS = {"-": "minus", "/": "over", "*": "star", "(": "", ")": "", "'": "prime", "|": ""}
_SENTENCE = re.compile(
    rf"(?:{FORMULA.pattern}|\b(?:e\.g|i\.e|vs|Mr|Mrs|Ms|Dr)\.|[^\n])+?(?:[.!?。]+[”’\"')]*(?=\s)|$)",
    re.MULTILINE,
)


def sentences_of(text: str) -> list[str]:
    """A line's end is a sentence's too."""
    return list(filter(None, (match[0].strip() for match in _SENTENCE.finditer(text))))


def written(text: str) -> str:
    """With its formulas in plain signs."""
    return FORMULA.sub(lambda match: _plain(match[1], aloud=False), text)


def spoken(text: str) -> str:
    """With signs, money and formulas in words. The voice reads plain numbers by itself."""
    text = FORMULA.sub(lambda match: f" {_plain(match[1], aloud=True)} ", text)
    text = re.sub(rf"([$£€])({_NUMBER})(?:\.(\d+))?( (?:thousand|million|billion))?", _money, text)
    text = re.sub(r"(?<=[\d%])–(?=\d)|(?<=\d)-(?=\d)", " to ", text)
    text = re.sub(r"(?<![\w)])-(?=\d)", "−", text)
    text = re.sub(r"(?<=\b[A-Za-z])\*", " star", text)
    text = re.sub(r"(?<=\d)/(?=\d)|(?<=\b\w)/(?=\w\b)", " over ", text)
    text = text.replace("and/or", "and or").replace("/", " per ")
    for short, long in _SHORT_FORMS.items():
        text = text.replace(short, long)
    # Capitals with no vowel are initials: the voice would read MRS as "missus".
    text = re.sub(r"\b[B-DF-HJ-NP-TV-XZ]{2,5}\b", lambda match: " ".join(match[0]), text)
    return re.sub(r",? (?=[.,;:?!])", "", " ".join("".join(map(_sign, text)).split()))


def _sign(letter: str) -> str:
    name = unicodedata.name(letter, "")
    if letter in _SIGNS:
        return f" {_SIGNS[letter]} "
    if name.startswith("GREEK"):
        return f" {name.split()[-1].lower().replace('lamda', 'lambda')} "
    if unicodedata.decomposition(letter).startswith(("<super>", "<sub>")):
        return f" {_letter(''.join(map(_sign, unicodedata.normalize('NFKC', letter))))} "
    return letter


def _letter(text: str) -> str:
    """The first of the alphabet would be read as the article."""
    return "eigh" if text in ("a", "A") else text


def _money(match: re.Match[str]) -> str:
    (unit, small), whole, part, scale = _MONEY[match[1]], *match.groups()[1:]
    if scale or (part and len(part) != 2):
        return f"{whole}{f'.{part}' if part else ''}{scale or ''} {unit}s"
    many = "pence" if small == "penny" else f"{small}s"
    units = f"{whole} {unit}{'s' * (whole != '1')}"
    if not int(part or 0):
        return units
    return f"{units} {part}" if whole != "0" else f"{int(part)} {small if part == '01' else many}"


def _plain(source: str, *, aloud: bool) -> str:
    tokens = _TOKEN.findall(source)[::-1]
    return " ".join(_group(tokens, aloud).split())


def _group(tokens: list[str], aloud: bool) -> str:
    """Takes tokens, which are last first, up to a closing brace."""
    words = ""
    while tokens and tokens[-1] != "}":
        words += _term(tokens, aloud)
    del tokens[-1:]
    return words


def _term(tokens: list[str], aloud: bool) -> str:
    """Takes one token, with whatever belongs to it."""
    while tokens[-1:] == [" "] and aloud:
        tokens.pop()
    token = tokens.pop() if tokens else ""
    if token == "{":
        return _group(tokens, aloud)
    if token in (r"\frac", r"\dfrac"):
        above, below = _term(tokens, aloud), _term(tokens, aloud)
        return f" {above} over {below} " if aloud else f"{_whole(above)}/{_whole(below)}"
    if token in _UPRIGHT:
        return f"{' ' * aloud}{_term(tokens, False)}{' ' * aloud}"
    if token in ("_", "^"):
        return _script(token, _term(tokens, aloud).strip(), aloud)
    if token.startswith("\\"):
        token = _command(token[1:])
    if not aloud:
        return token
    is_call = token.isalpha() and len(token) == 1 and tokens[-1:] == ["("]
    return f" {_MATHS_SIGNS.get(token, _letter(token))} {'of ' * is_call}"


def _script(sign: str, words: str, aloud: bool) -> str:
    """A letter up high names whose it is, as one down low does. Anything else there is a power."""
    if not aloud:
        return words if words == "*" else sign + _whole(words)
    is_label = sign == "_" or words == _letter("A") or (words.isupper() and len(words) == 1)
    return f" {words if is_label else _POWERS.get(words, f'to the power {words},')} "


def _whole(part: str) -> str:
    return f"({part.strip()})" if re.search(r"[-+/ ]", part.strip()) else part.strip()


def _command(name: str) -> str:
    from matplotlib.mathtext import get_unicode_index

    if name in _COMMANDS or name in _FUNCTIONS:
        return _COMMANDS.get(name, name)
    with suppress(ValueError):
        if name.isalpha():
            return chr(get_unicode_index(f"\\{name}"))
    return name if name in "$%{}" else " "
