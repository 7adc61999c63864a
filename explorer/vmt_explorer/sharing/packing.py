"""Plain data made small. `web/data/unpacking.js` undoes it.

Gzip finds little in records laid end to end, and much in the same field of each, so lists of
like records are turned into columns first.
"""

import base64
import gzip
from typing import Any

from vmt_explorer.content.plain import Json, to_json


def packed(data: object) -> str:
    """Data in which the objects of any one list have the same keys, and no list mixes kinds."""
    return zipped(to_json(_column([data])))


def zipped(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


def _column(values: list[Any]) -> Json:
    sample = next((value for value in values if value is not None), None)
    if isinstance(sample, dict):
        return {"fields": {key: _column([each[key] for each in values]) for key in sample}}
    if isinstance(sample, list):
        items = [item for each in values for item in each]
        return {"lengths": list(map(len, values)), "items": _column(items)}
    if isinstance(sample, str | bool | None):
        code_of = {name: code for code, name in enumerate(dict.fromkeys(values))}
        return {"names": list(code_of), "values": [code_of[value] for value in values]}
    return {"values": values}
