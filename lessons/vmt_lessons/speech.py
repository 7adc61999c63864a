"""Converting a lesson's text to spoken English for a voice, and to plain text for subtitles.

Piper's own rules read numbers, arithmetic signs, percentages, common fractions and Greek letters.
This module rewrites only what those rules skip or misread: "$5" would be "dollar five".
"""

import re
import unicodedata
from itertools import pairwise

from vmt_lessons.formula_speech import formula_to_speech
from vmt_lessons.formula_text import formula_to_text
from vmt_lessons.money import MINUS_BEFORE_TERM, money_to_words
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
    "⇐": "is implied by",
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
_SPOKEN_PHRASES = {
    "i.e.": "that is",
    "vs.": "versus",
    "etc.": "and so on",
    "approx.": "approximately",
    "Fig.": "Figure",
    "Eq.": "Equation",
    "and/or": "and or",
}
_UNBREAKABLE = re.compile(rf"{FORMULA.pattern}|\b[A-Z]{{2,}}\b")
_EQUATION = re.compile(r"(?<!\S)(?:\S+ [-–+] )*\S+? ?[=<>≤≥] ?\S+(?: [-–+] \S+)*")


def split_sentences(text: str) -> list[str]:
    """Split text into sentences. A line break ends a sentence, and a formula is never split."""
    from yasbd import BoundaryDetector

    detector, sentences = BoundaryDetector(lang="en"), list[str]()
    for line in filter(str.strip, text.splitlines()):
        # The detector sees an ordinary capitalised word for each formula, and for initials
        # such as MRS, which it would take for "Mrs."
        masked = _UNBREAKABLE.sub(lambda match: "X".ljust(len(match[0]), "x"), line)
        edges = pairwise((0, *detector.detect(masked), len(line)))
        sentences += (line[start:end].strip() for start, end in edges)
    return list(filter(None, sentences))


def to_plain_text(text: str) -> str:
    """Return `text` with its LaTeX formulas written in plain Unicode signs."""
    return FORMULA.sub(lambda match: formula_to_text(match[1]), text)


def to_spoken_english(text: str) -> str:
    """Return `text` with its formulas, money, ranges and rarer signs written out in words."""
    text = money_to_words(FORMULA.sub(lambda match: f" {formula_to_speech(match[1])} ", text))
    text = _EQUATION.sub(_speak_subtraction, text)
    text = re.sub(MINUS_BEFORE_TERM, " minus ", text)
    text = re.sub(r"(?<=[\d%])[-–](?=\d)", " to ", text)
    text = re.sub(r"(?<![\w)])-(?=\d)", "−", text)
    text = re.sub(r"(?<=\b[A-Za-z])\*", " star", text)
    text = re.sub(r"(?<=\d)/(?=\d)|(?<=\b\w)/(?=\w\b)", " over ", text)
    for written, spoken in _SPOKEN_PHRASES.items():
        text = text.replace(written, spoken)
    text = text.replace("/", " per ")
    # Capitals with no vowel are initials: the voice would read MRS as "missus".
    text = re.sub(r"\b[B-DF-HJ-NP-TV-XZ]{2,5}\b", lambda match: " ".join(match[0]), text)
    return re.sub(r"[, ]+(?=[.,;:?!](?!\d))", "", " ".join("".join(map(_speak, text)).split()))


def _speak_subtraction(equation: re.Match[str]) -> str:
    """Return an equation with its dashes as "minus", except in a word such as "well-being"."""
    return re.sub(r"(?<![a-z]{2})-|-(?![a-z]{2})| – ", " minus ", equation[0])


def _speak(character: str) -> str:
    """Return a sign, Greek letter or sub- or superscript in a form that the voice can read."""
    if character in _SPOKEN_SIGNS:
        return f" {_SPOKEN_SIGNS[character]} "
    is_script = unicodedata.decomposition(character).startswith(("<super>", "<sub>"))
    if is_script or unicodedata.name(character, "").startswith("GREEK"):
        # The voice knows these only in their ordinary forms, and would read A as the article.
        letter = unicodedata.normalize("NFKC", character)
        return " eigh " if letter in ("a", "A") else f" {letter} "
    return character
