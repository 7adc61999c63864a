"""The metadata of a `.vmtplay`. What is malformed or too large raises one of `MALFORMED`."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from vmt_recorder.limits import MAX_MESSAGE_BYTES, MAX_MESSAGE_VALUES
from vmt_recorder.model.messages import check_nesting

_REPEATED_BYTES = 2**16


def encode_metadata(metadata: Mapping[str, Any]) -> bytes:
    # JSON rather than MessagePack, whose integers are too small for some seeds.
    encoded = json.dumps(metadata).encode()
    _check_size(len(encoded), _most_values(encoded))
    return encoded


class MergedMetadata:
    """Records laid over one another. The limits hold for all those that may still count."""

    def __init__(self) -> None:
        self.entries: dict[str, Any] = {}
        self._size = 0, 0

    def add(self, payload: bytes) -> None:
        size = len(payload), _most_values(payload)
        _check_size(*size)
        given = {**json.loads(payload.decode())}
        check_nesting(given)
        # JSON can spell half of a surrogate pair, which could be neither printed nor stored.
        json.dumps(given, ensure_ascii=False).encode()
        if not self.entries.keys() <= given.keys():
            size = size[0] + self._size[0], size[1] + self._size[1]
            _check_size(*size)
        self.entries.update(given)
        self._size = size


class MetadataRecords:
    """What a writer puts in each record: everything, so that damage to an earlier one costs
    nothing; but only the changes once that is large, and for as long as the limits allow."""

    def __init__(self) -> None:
        self._read_back, self._large = MergedMetadata(), False

    def next(self, metadata: Mapping[str, Any], changes: Mapping[str, Any]) -> bytes:
        if self._large:
            with suppress(ValueError):
                self._read_back.add(record := encode_metadata(changes))
                return record
        record = encode_metadata(metadata)
        self._large = len(record) > _REPEATED_BYTES
        if self._large:
            self._read_back.add(record)
        return record


def _most_values(text: bytes) -> int:
    return sum(map(text.count, (b",", b"[", b"{")))


def _check_size(length: int, values: int) -> None:
    if length > MAX_MESSAGE_BYTES or values > MAX_MESSAGE_VALUES:
        raise ValueError(
            f"the metadata has more than {MAX_MESSAGE_BYTES:,} bytes or "
            f"{MAX_MESSAGE_VALUES:,} values"
        )
