"""A second reader of `.vmtplay`, made from docs/formats/vmtplay.md alone to show that it is enough.

It shares no code with the product, and is neither fast nor hardened against hostile files.
"""

import base64
import json
import struct
import zlib
from itertools import accumulate, islice
from typing import NamedTuple

import msgpack

MAGIC = b"\x89VMTPLAY\r\n\x1a\n"
MARKER = b"\xf7REC"
HEADER = struct.Struct("<4sBBHqqIII")
METADATA, BLOCK, INDEX, FOOTER = 1, 2, 3, 4
NO_NUMBER = 0x7FF8000000000A85
SUMMARY = [
    *("agent_count", "trade_count", "avg_utility", "active"),
    *("moves", "collections", "resource_count", "price"),
]


class Record(NamedTuple):
    kind: int
    frames: int
    first: int
    last: int
    end: int
    payload: bytes | None  # None if its checksum is wrong


def record_at(data, offset):
    """The record whose header is at `offset`, or None if no sound header is."""
    header = data[offset : offset + HEADER.size]
    if len(header) < HEADER.size:
        return None
    marker, kind, flags, frames, first, last, length, crc, header_crc = HEADER.unpack(header)
    if marker != MARKER or zlib.crc32(header[:32]) != header_crc:
        return None
    end = offset + HEADER.size + length
    payload = data[offset + HEADER.size : end]
    if zlib.crc32(payload) != crc:
        payload = None
    elif flags & 1:
        payload = zlib.decompress(payload)
    return Record(kind, frames, first, last, end, payload)


def check_preamble(data):
    if data[:12] != MAGIC or int.from_bytes(data[12:14], "little") > 1:
        raise ValueError("not a .vmtplay of version 1")


def utility_table(metadata, agent):
    """The amounts of the first good, those of the second, and a row of utilities for each first."""
    text = metadata[f"utility_samples.{int(agent['parameters.utility_samples'])}"]
    numbers = struct.unpack("<2308f", base64.b64decode(text))
    first, second = (
        [0, *(low * (high / low) ** (n / 46) for n in range(47))]
        for low, high in (numbers[:2], numbers[2:4])
    )
    return first, second, [numbers[4 + 48 * row :][:48] for row in range(48)]


def read_by_index(data):
    """The metadata and the frames of a finished file."""
    check_preamble(data)
    footer = record_at(data, len(data) - HEADER.size)
    if footer is None or footer.kind != FOOTER:
        raise ValueError("no footer")
    head, body = split(record_at(data, footer.first).payload)
    count = head["blocks"]
    arrays = [accumulate(struct.unpack(f"<{count}q", body.take(8 * count))) for _ in range(4)]
    frames = []
    for offset, first, last, so_far in zip(*arrays, strict=True):
        block = frames_of(record_at(data, offset))
        frames += block
        assert (block[0]["step"], block[-1]["step"], len(frames)) == (first, last, so_far)
    return json.loads(head["metadata"]), frames


def read_by_walk(data):
    """The metadata and the frames of any file, without a look at its index."""
    check_preamble(data)
    metadata, frames, offset = {}, [], 16
    while offset != -1:
        record = record_at(data, offset)
        if record is None:
            offset = data.find(MARKER, offset + 1)
            continue
        if record.end > len(data):
            break
        offset = record.end
        if record.payload is not None and record.kind == METADATA:
            metadata.update(json.loads(record.payload))
        elif record.payload is not None and record.kind == BLOCK:
            frames += frames_of(record)
    return metadata, frames


def wrapped(integer):
    return (integer + 2**63) % 2**64 - 2**63


class Body:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        assert self.at <= len(self.data)
        return self.data[self.at - size : self.at]

    def integers(self, count, width):
        values = [0] * count
        for p in range(width):
            plane = struct.unpack(f"{count}b", self.take(count))
            values = [value + byte * 256**p for value, byte in zip(values, plane, strict=True)]
        return [wrapped(value) for value in values]


def split(payload):
    end = 4 + int.from_bytes(payload[:4], "little")
    return msgpack.unpackb(payload[4:end]), Body(payload[end:])


def read_pool(body, decimal_count, width, exact_count):
    decimals = map(wrapped, accumulate(body.integers(decimal_count, width)))
    corrections = body.integers(decimal_count, 1)
    patterns = [
        struct.unpack("<q", struct.pack("<d", decimal / 10000.0))[0] + correction
        for decimal, correction in zip(decimals, corrections, strict=True)
    ]
    patterns += accumulate(body.integers(exact_count, 8))
    return [
        None if bits == NO_NUMBER else struct.unpack("<d", struct.pack("<q", bits))[0]
        for bits in map(wrapped, patterns)
    ]


def read_presence(body, frames, slots):
    size, state, filled = (slots + 7) // 8, 0, []
    for _ in range(frames):
        state ^= int.from_bytes(body.take(size), "big")
        filled.append([s for s in range(slots) if state >> (8 * size - 1 - s) & 1])
    return filled


def read_group(body, frames, slots, first_width, change_width, columns):
    """Each column with its integers, by frame and then slot."""
    firsts = iter(body.integers(len(columns) * slots, first_width))
    masks = [body.take(slots) if change_width else b"" for _ in range(frames - 1)]
    set_bits = sum(byte.bit_count() for mask in masks for byte in mask)
    changes = iter(body.integers(set_bits, change_width))
    for c, column in enumerate(columns):
        rows = [list(islice(firsts, slots))]
        for mask in masks:
            rows.append(rows[-1].copy())
            for slot, byte in enumerate(mask):
                if byte >> c & 1:
                    rows[-1][slot] = wrapped(rows[-1][slot] + next(changes))
        yield column, rows


def value_of(column, integer, pool):
    _, kind, base, detail = column
    if kind in (0, 1):
        return None if detail and integer == 0 else wrapped(base + integer)
    return pool[integer] if kind == 2 else detail[integer]


def read_table(body, frames, pool, table):
    """For each frame its rows, as maps from a column's name to a value. None is left out."""
    slots, has_presence, groups = table
    filled = read_presence(body, frames, slots) if has_presence else [range(slots)] * frames
    rows = [{slot: {} for slot in in_frame} for in_frame in filled]
    for group in groups:
        for column, integers in read_group(body, frames, slots, *group):
            for in_frame, by_slot in zip(rows, integers, strict=True):
                for slot, row in in_frame.items():
                    if (value := value_of(column, by_slot[slot], pool)) is not None:
                        is_link = column[0].startswith("links.")
                        row[column[0]] = json.loads(value) if is_link else value
    return [list(in_frame.values()) for in_frame in rows]


def frames_of(record):
    head, body = split(record.payload)
    pool = read_pool(body, *head["pool"])
    agents = read_table(body, record.frames, pool, head["agents"])
    resources = read_table(body, record.frames, pool, head["resources"])
    trades = iter(read_table(body, 1, pool, head["trades"])[0] if "trades" in head else [])
    edges = read_table(body, record.frames, pool, head["edges"]) if "edges" in head else None
    transfers = read_table(body, 1, pool, head["transfers"])[0] if "transfers" in head else []
    assert body.at == len(body.data)
    phases, phase, frames = dict(head["phases"]), None, []
    for n, step in enumerate(accumulate(head["advances"], initial=record.first)):
        phase = phases.get(n, phase)
        summary = {name: values[n] for name, values in zip(SUMMARY, head["summary"], strict=True)}
        frames.append(
            {
                "step": step,
                "phase": phase,
                "summary": summary,
                "agents": agents[n],
                "resources": resources[n],
                "edges": edges[n] if edges else [],
                "trades": list(islice(trades, summary["trade_count"])),
                "transfers": [row for row in transfers if row["frame"] == n],
            }
        )
    return frames
