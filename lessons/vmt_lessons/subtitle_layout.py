"""Breaking text into subtitles of at most two lines, of the length that players expect."""

import math
import re
from collections.abc import Iterator
from itertools import takewhile
from unicodedata import combining, east_asian_width

from vmt_lessons.formula_text import formula_to_text
from vmt_lessons.speech import split_sentences
from vmt_view.direction import paragraph_direction
from vmt_view.formulas import FORMULA
from vmt_view.text import can_break_at

MAX_LINE_WIDTH = 42
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
_SENTENCE_BREAK = "\N{PARAGRAPH SEPARATOR}"
"""Stands between the sentences of a line while it is laid out."""
_CLAUSE_ENDS = ",;:–—…،؛、\N{FULLWIDTH COMMA}\N{FULLWIDTH SEMICOLON}\N{FULLWIDTH COLON}"

# The cost of a break, as the number of columns of unevenness that are accepted to avoid it.
_AT_LINE_BREAK, _AT_SENTENCE, _AT_CLAUSE, _AT_WORD, _IN_PHRASE, _IN_WORD = 0, 10, 25, 45, 100, 1000


def to_subtitles(text: str) -> list[str]:
    """Return a lesson's text as a series of subtitles in plain text, each of one or two lines."""
    plain = "\n".join(map(_to_marked_line, filter(str.strip, text.splitlines())))
    subtitles, rest = [], plain
    while rest:
        if lines := _fit_two_lines(rest):
            rest = ""
        else:
            end = _end_of_first_subtitle(rest)
            lines, rest = _fit_two_lines(rest[:end].rstrip()), rest[end:].lstrip()
        subtitles.append("\n".join(_finish_line(line, plain) for line in lines))
    return subtitles


def display_width(text: str) -> int:
    """Return the width of `text` in columns. A Chinese or Japanese letter takes two."""
    visible = (each for each in text if not combining(each) and each != _SENTENCE_BREAK)
    return sum(2 if east_asian_width(each) in "WF" else 1 for each in visible)


def _to_marked_line(line: str) -> str:
    """Return a line as plain text, with its sentence breaks and its formulas' spaces marked."""
    marked = ""
    for sentence in split_sentences(line):
        gap, _, line = line.partition(sentence)
        marked += _SENTENCE_BREAK + gap + sentence
    return FORMULA.sub(
        lambda match: formula_to_text(match[1]).replace(" ", _NO_BREAK_SPACE), marked
    ).strip()


def _finish_line(line: str, text: str) -> str:
    """Remove the marks from a line of `text`, and give it the direction of its paragraph."""
    paragraph = next(each for each in text.split("\n") if line in each)
    line = " ".join(line.replace(_SENTENCE_BREAK, "").split())
    direction = paragraph_direction(paragraph)
    # A player goes by the first letter of each line.
    first_letter = next(filter(str.isalpha, line), "")
    return line if paragraph_direction(first_letter) == direction else direction + line


def _fit_two_lines(text: str) -> list[str]:
    """Return `text` as one line or two similar ones, or no lines if it does not fit."""
    if _fits_one_line(text):
        return [text]
    options = []
    for index, cost in _breaks(text):
        lines = [text[:index].rstrip(), text[index:].lstrip()]
        if cost < _IN_WORD and all(map(_fits_one_line, lines)):
            options.append((cost + abs(display_width(lines[0]) - display_width(lines[1])), lines))
    return min(options)[1] if options else []


def _fits_one_line(text: str) -> bool:
    return "\n" not in text and display_width(text) <= MAX_LINE_WIDTH


def _end_of_first_subtitle(text: str) -> int:
    """Return where to cut text that is too long for one subtitle.

    That is after as many whole sentences as fit. A longer sentence is cut into similar parts.
    """
    ends = [end.start() for end in re.finditer(f"[\n{_SENTENCE_BREAK}]|$", text)]
    if fitting := [*takewhile(lambda end: _fit_two_lines(text[:end].rstrip()), ends)]:
        return fitting[-1]
    width = display_width(text[: ends[0]])
    share = width / max(math.ceil(width / (2 * MAX_LINE_WIDTH)), 2)
    options = sorted(
        (cost + abs(display_width(text[:index]) - share), index) for index, cost in _breaks(text)
    )
    return next(index for _, index in options if _fit_two_lines(text[:index].rstrip()))


def _breaks(text: str) -> Iterator[tuple[int, int]]:
    """Yield the index and cost of each place to break, as far as two lines can reach."""
    for index in range(1, len(text)):
        before, letter = text[index - 1], text[index]
        if display_width(text[:index]) > 2 * MAX_LINE_WIDTH + 1:
            return
        if letter in ("\n", _SENTENCE_BREAK):
            yield index, _AT_LINE_BREAK if letter == "\n" else _AT_SENTENCE
        elif letter == _NO_BREAK_SPACE or (before, letter) == (".", " "):
            # This is inside a formula, or after an abbreviation as in "Fig. 2".
            yield index, _IN_PHRASE
        elif can_break_at(text, index):
            yield index, _AT_CLAUSE if before in _CLAUSE_ENDS else _AT_WORD
        elif not combining(letter):
            yield index, _IN_WORD
