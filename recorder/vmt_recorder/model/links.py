"""Named links between agents, such as `employer`, which a frame stores as text columns.

An agent's links of one name are a JSON list of ids, such as "[3,17]", or None if it has none. Many
agents have the same list and keep it for many steps, so a text column holds each list only once.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

import numpy as np

from vmt_recorder.model.values import NO_AGENT, Ints, Texts

_LINK_TEXT = re.compile(r"\[-?\d{1,19}(,-?\d{1,19})*\]", re.ASCII)


def encode_links(ids: Iterable[int]) -> str | None:
    """Return the stored text for links to these agents, or None if there are none."""
    listed = ",".join(map(str, ids))
    return f"[{listed}]" if listed else None


@lru_cache(maxsize=2**16)
def decode_links(text: str | None) -> tuple[int, ...]:
    """Return the ids in stored link text. The text is untrusted, so malformed text gives none."""
    if text is None or not _LINK_TEXT.fullmatch(text):
        return ()
    return tuple(each for each in map(int, text[1:-1].split(",")) if abs(each) < -NO_AGENT)


def links_or_none(text: str | None) -> tuple[int, ...] | None:
    """Return the ids in stored link text, or None if there are none."""
    return decode_links(text) or None


def link_pairs(column: Texts) -> tuple[Ints, Ints]:
    """Return two arrays with an entry for each link: its agent's row, and the id that it links to.

    The linked agent may have left the simulation, and then has no row in the frame.
    """
    used, codes = np.unique(column.codes, return_inverse=True)
    lists = [decode_links(column.names[code]) for code in used.tolist()]
    lengths = np.array(list(map(len, lists)), np.int64)
    targets = np.fromiter(chain.from_iterable(lists), np.int64)
    counts = lengths[codes]
    offsets = (lengths.cumsum() - lengths)[codes] - (counts.cumsum() - counts)
    rows = np.arange(len(codes)).repeat(counts)
    return rows, targets[offsets[rows] + np.arange(len(rows))]
