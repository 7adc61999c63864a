"""Deciding whether text runs from right to left, as Hebrew, Arabic and Persian do.

The usual rule goes by the first letter. That would turn an English sentence round whenever it
starts with an agent's Hebrew name. A direction is given as the invisible mark that sets it.
"""

import re
from unicodedata import bidirectional

LEFT_TO_RIGHT, RIGHT_TO_LEFT = "\u200e", "\u200f"

_TWO_LETTERS = re.compile(r"[^\W\d_]{2}")
_OWN_WORDING = re.compile(r"\b[a-z]{2}|’s\b|→")
_BEFORE_NUMBER_OR_ARROW = re.compile(rf"[^\W\d](?=[^\w{LEFT_TO_RIGHT}]*[0-9→])")


def has_right_to_left(text: str) -> bool:
    """Return True if any character of `text` is written from right to left."""
    return not text.isascii() and any(bidirectional(each) in ("R", "AL") for each in text)


def paragraph_direction(text: str) -> str:
    """Return the direction of text that a lesson's author wrote.

    Unless it starts with a mark, it is right-to-left if its first word is, and it has no more
    lower-case words than right-to-left ones. Numbers, initials and symbols are not words.
    """
    if text.startswith(LEFT_TO_RIGHT) or not has_right_to_left(text):
        return LEFT_TO_RIGHT
    if text.startswith(RIGHT_TO_LEFT):
        return RIGHT_TO_LEFT
    words = [
        word
        for word in text.split()
        if has_right_to_left(word) or (_TWO_LETTERS.search(word) and not word.isupper())
    ]
    is_outnumbered = sum(map(str.islower, words)) > sum(map(has_right_to_left, words))
    return RIGHT_TO_LEFT if has_right_to_left(words[0]) and not is_outnumbered else LEFT_TO_RIGHT


def label_direction(text: str) -> str:
    """Return the direction of the program's own text, which one English word makes English."""
    direction = paragraph_direction(text)
    is_guess = direction == RIGHT_TO_LEFT and not text.startswith(RIGHT_TO_LEFT)
    return LEFT_TO_RIGHT if is_guess and _OWN_WORDING.search(text) else direction


def with_direction(line: str, direction: str) -> str:
    """Return one line of a longer text, marked if on its own it could run the other way."""
    guesses = {label_direction(line), paragraph_direction(line)}
    return line if guesses == {direction} else direction + line


def mark_for_layout(line: str) -> str:
    """Return a line with the marks that make the Unicode bidirectional algorithm order it well.

    In an English line, a number or arrow after a right-to-left name would otherwise jump over it.
    """
    if label_direction(line) == RIGHT_TO_LEFT:
        return RIGHT_TO_LEFT + line
    return LEFT_TO_RIGHT + _BEFORE_NUMBER_OR_ARROW.sub(
        lambda letter: letter[0] + LEFT_TO_RIGHT if has_right_to_left(letter[0]) else letter[0],
        line,
    )
