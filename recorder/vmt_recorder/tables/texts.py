"""Reading a table's words: trimming them, and noticing two spellings of the same one."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from vmt_recorder.model.values import Categorical, Texts, to_text
from vmt_recorder.tables.table import Column, Table

_MISSING_TEXTS = ("", "NA", "NaN", "nan", "<NA>")
"""What R and pandas write among words for one that is unknown."""
_MAX_COMPARED_WORDS = 5_000


def clean_text(value: object) -> str:
    """Return a cell as text, without outer spaces and in one Unicode form."""
    return unicodedata.normalize("NFC", to_text(value)).replace("\xa0", " ").strip()


def spelling_key(text: str) -> str:
    """Return a key that ignores letter case, spaces and a final full stop."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def read_texts(table: Table, column: Column) -> Texts:
    """Convert a column to text, with None for a missing value."""
    codes, distinct = (
        column.map(to_text, "ignore") if column.dtype == object else column
    ).factorize()
    missing = () if table.has_types else _MISSING_TEXTS
    texts = [None if text in missing else text for text in map(clean_text, distinct)]
    merged = Categorical.from_values([*texts, None])
    return merged.take(codes)


def read_kinds(table: Table, column: Column) -> Texts:
    """Convert a column of kinds to text. Spellings such as "Shop" and "shop" are one kind."""
    kinds = read_texts(table, column)
    counts = np.bincount(kinds.codes, minlength=len(kinds.names))
    by_count = (kinds.names[code] for code in counts.argsort(kind="stable"))
    usual = {spelling_key(name): name for name in by_count if name}
    # Short codes, such as the genotypes "Aa" and "aa", may differ in nothing but their case.
    merged = kinds.map(lambda name: usual[spelling_key(name)] if name and len(name) > 2 else name)
    for given, read in zip(kinds.names, merged.names, strict=True):
        if given != read:
            table.report.notes.append(f"In {column.name!r}, {given!r} is read as {read!r}.")
    return merged


def note_look_alikes(table: Table, column_name: str, words: Sequence[str | None]) -> None:
    """Tell the user if two of a column's distinct words may be spellings of the same one."""
    seen: dict[str, str] = {}
    for word in filter(None, words[:_MAX_COMPARED_WORDS]):
        if (other := seen.setdefault(spelling_key(word), word)) != word:
            table.report.notes.append(
                f"In {column_name!r}, {other!r} and {word!r} are read as different values."
            )
            return
