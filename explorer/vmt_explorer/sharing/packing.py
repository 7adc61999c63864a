"""Compressing JSON data for a shared page. `web/data/unpacking.js` decompresses it.

Gzip compresses a column of similar values much better than a list of records, so lists of records
are transposed into columns first.
"""

import base64
import gc
import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from vmt_explorer.content.json_values import Json, to_json
from vmt_explorer.content.outlines import Outlines

MAX_TAG_BYTES = 100
"""The most that the HTML tags around a block of data add to it."""
_ESCAPE = -128


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """Collect garbage less often. Packing makes millions of small objects, and hardly a cycle."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def pack_columns(data: object) -> str:
    """Transpose `data` into columns and compress it to base64 text.

    The objects in any one list must have the same keys, and no list may mix types.
    """
    return gzip_base64(to_json(_to_column([data])))


def gzip_base64(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


def _to_column(values: list[Any]) -> Json:
    """Store a list by columns, recursively: split dicts by key, flatten lists, number strings."""
    sample = next((value for value in values if value is not None), None)
    if isinstance(sample, dict):
        return {"fields": {key: _to_column([*map(itemgetter(key), values)]) for key in sample}}
    if isinstance(sample, list):
        items = [*chain.from_iterable(values)]
        return {"lengths": list(map(len, values)), "items": _to_column(items)}
    if isinstance(sample, str | bool | None):
        code_of = {name: code for code, name in enumerate(dict.fromkeys(values))}
        return {"names": list(code_of), "values": [*map(code_of.__getitem__, values)]}
    return {"values": values}


def pack_drawings(drawings: Json, outlines: Outlines) -> str:
    """Compress a diagram's drawings and the points of their marks to base64 text.

    The content is the length of some JSON, that JSON, a byte for each point that says whether it
    starts a line, a byte for each x and each y, and four bytes for each that did not fit in one.
    """
    numbers = _subtract_predictions(outlines).ravel()
    small = numbers.astype(np.int8)
    large = np.flatnonzero((small != numbers) | (small == _ESCAPE))
    small[large] = _ESCAPE
    layout = {"lengths": outlines.lengths.tolist(), "layers": outlines.layers.tolist()}
    text = to_json(drawings | layout)
    arrays = outlines.starts, small, numbers[large].astype("<i4").view(np.uint8).reshape(-1, 4).T
    # The numbers are mostly noise, in which a search for repeats is slow and finds little.
    content = b"".join((len(text).to_bytes(4, "little"), text, *(a.tobytes() for a in arrays)))
    return base64.b64encode(gzip.compress(content, 1, mtime=0)).decode()


def _subtract_predictions(outlines: Outlines) -> np.ndarray:
    """Return small numbers in place of the offsets between points.

    An outline is likely to resemble the last of its layer and length, and to be smooth.
    """
    lengths, layers, deltas, _ = outlines
    firsts, order = lengths.cumsum() - lengths, np.lexsort((lengths, layers))
    is_alike = (np.diff(lengths[order]) == 0) & (np.diff(layers[order]) == 0)
    # An outline that is the first of its kind is compared with zeros, beyond the end.
    models = np.full(len(lengths), deltas.shape[1])
    models[order[1:][is_alike]] = firsts[order[:-1][is_alike]]
    rows = np.arange(deltas.shape[1]) + (models - firsts).repeat(lengths)
    changes = deltas - np.pad(deltas, ((0, 0), (0, 1))).take(rows, axis=1, mode="clip")
    bends = np.diff(changes, prepend=np.int32(0))
    starts = np.concatenate((firsts[lengths > 0], firsts[lengths > 1] + 1))
    bends[:, starts] = changes[:, starts]
    return np.asarray(bends)
