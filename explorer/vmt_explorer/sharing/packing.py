"""Compressing JSON data for a shared page. `web/data/unpacking.js` decompresses it.

Gzip compresses a column of similar values much better than a list of records, so lists of records
are transposed into columns first.
"""

import base64
import gzip
from typing import Any

from vmt_explorer.content.json_values import Json, to_json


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
        return {"fields": {key: _to_column([each[key] for each in values]) for key in sample}}
    if isinstance(sample, list):
        items = [item for each in values for item in each]
        return {"lengths": list(map(len, values)), "items": _to_column(items)}
    if isinstance(sample, str | bool | None):
        code_of = {name: code for code, name in enumerate(dict.fromkeys(values))}
        return {"names": list(code_of), "values": [code_of[value] for value in values]}
    return {"values": values}
