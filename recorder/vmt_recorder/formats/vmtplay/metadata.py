"""Encoding and merging `.vmtplay` metadata. Bad data raises one of `DECODE_ERRORS`."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from vmt_recorder.limits import MAX_MESSAGE_BYTES, MAX_MESSAGE_VALUES
from vmt_recorder.model.messages import check_nesting

_MAX_REPEATED_BYTES = 2**16


def encode_metadata(metadata: Mapping[str, Any]) -> bytes:
    # JSON rather than MessagePack, whose integers are too small for some seeds.
    encoded = json.dumps(metadata).encode()
    _check_size_limits(len(encoded), _estimate_json_value_count(encoded))
    return encoded


class MergedMetadata:
    """Metadata merged from several records, where later keys replace earlier ones.

    The size limits apply to the total of all records that are not yet completely replaced.
    """

    def __init__(self) -> None:
        self.entries: dict[str, Any] = {}
        self._size = 0, 0

    def add(self, payload: bytes) -> None:
        """Parse one JSON metadata record, and merge its keys over the earlier ones."""
        size = len(payload), _estimate_json_value_count(payload)
        _check_size_limits(*size)
        entries = {**json.loads(payload.decode())}
        check_nesting(entries)
        # JSON can spell half of a surrogate pair, which could be neither printed nor stored.
        json.dumps(entries, ensure_ascii=False).encode()
        if not self.entries.keys() <= entries.keys():
            size = size[0] + self._size[0], size[1] + self._size[1]
            _check_size_limits(*size)
        self.entries.update(entries)
        self._size = size


class MetadataEncoder:
    """Encodes a writer's successive metadata records.

    Each record repeats all keys, so that damage to an earlier record loses nothing. Once the
    metadata is large, records hold only the changes, for as long as the size limits allow.
    """

    def __init__(self) -> None:
        self._merged, self._is_large = MergedMetadata(), False

    def encode_next(self, metadata: Mapping[str, Any], changes: Mapping[str, Any]) -> bytes:
        """Return the next record as JSON: all of `metadata` or, if that is large, its `changes`."""
        if self._is_large:
            with suppress(ValueError):
                self._merged.add(record := encode_metadata(changes))
                return record
        record = encode_metadata(metadata)
        self._is_large = len(record) > _MAX_REPEATED_BYTES
        if self._is_large:
            self._merged.add(record)
        return record


def _estimate_json_value_count(text: bytes) -> int:
    return sum(map(text.count, (b",", b"[", b"{")))


def _check_size_limits(byte_count: int, value_count: int) -> None:
    if byte_count > MAX_MESSAGE_BYTES or value_count > MAX_MESSAGE_VALUES:
        raise ValueError(
            f"the metadata has more than {MAX_MESSAGE_BYTES:,} bytes or "
            f"{MAX_MESSAGE_VALUES:,} values"
        )
