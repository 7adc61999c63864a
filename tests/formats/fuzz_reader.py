"""Coverage-guided fuzzing of the `.vmtplay` reader. pytest does not collect this.

On Linux, with atheris, numpy and msgpack installed, from the repository's root:

    PYTHONPATH=recorder python tests/formats/fuzz_reader.py CORPUS_FOLDER \\
        -max_total_time=300 -timeout=10 -rss_limit_mb=1500 -artifact_prefix=CORPUS_FOLDER-

Give a saved input in place of the folder to run it again. An input's first byte chooses what the
rest is: a whole file, or one part that is given correct checksums. A find is any exception but
`RecordingError`, any warning, or two ways of reading that disagree.
"""

import json
import struct
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris
import msgpack
import numpy as np

with atheris.instrument_imports(include=["vmt_recorder"]):
    import vmt_recorder as vmt
    from vmt_recorder.analysis.info import collect_run_facts, format_run_facts
    from vmt_recorder.formats.vmtplay import scans
    from vmt_recorder.formats.vmtplay.framing import (
        HEADER_BYTES,
        PREAMBLE,
        RecordKind,
        encode_record,
    )
    from vmt_recorder.integrity.verifying import verify
    from vmt_recorder.run.reader import open_reader

SPAN = (3, 0, 5)
MAX_ROWS = 2_000
"""Larger frames are legal, and only slow the search."""
ODD_VALUES = [
    *(None, True, False, 0, 1, 2, 3, 4, 8, 9, -1, -2, 2**25, 2**63 - 1, -(2**63), 2**64 - 1),
    *(0.5, 1.0, 1e308, -1e308, float("inf"), float("nan"), "", "1", "id", "x", "carrying.a", b"1"),
    *([], [0], [[]], [0, 0], [0, 0, []], [None], ["a"], ["x", 1, 0, False], {}, {"0": 0}),
]


def sample_frame(step):
    agents = [
        vmt.PlaybackAgentState(n, step, n / 3, {"a": step}, partner_id=n or None, label=f"{step}")
        for n in range(step % 2, 3)
    ]
    resources = [vmt.PlaybackResourceState(1, step * 300, "a", 0.25)]
    trades = [vmt.TradeRecord(step, 1, 2, "a", "b", 1.5)] * (step % 3)
    return vmt.PlaybackFrame(step, agents, resources, trades, vmt.Phase(f"p{step // 2}"))


def sample_file(path, *, compression):
    with vmt.PlaybackRecorder(path, compression, mode="overwrite", run_id="r") as recorder:
        recorder.record_metadata({"grid_width": 9, "x_min": -1.5, "goods": ["a"], "title": "t"})
        for step in (0, 1, 5):
            recorder.record_frame(step, sample_frame(step))
    return path.read_bytes()


def payloads_of(data):
    found, offset = {}, len(PREAMBLE)
    while offset < len(data):
        start = offset + HEADER_BYTES
        end = start + struct.unpack_from("<I", data, offset + 24)[0]
        found[data[offset + 4]], offset = data[start:end], end
    return found


def file_of(payloads):
    data = PREAMBLE + encode_record(
        RecordKind.METADATA, [payloads[RecordKind.METADATA]], compress=False
    )
    data += encode_record(RecordKind.BLOCK, [payloads[RecordKind.BLOCK]], compress=False, span=SPAN)
    if RecordKind.INDEX in payloads:
        footer = encode_record(RecordKind.FOOTER, [], compress=False, span=(0, len(data), 0))
        data += (
            encode_record(RecordKind.INDEX, [payloads[RecordKind.INDEX]], compress=False) + footer
        )
    return data


def places_in(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def with_odd_values(payload, edits):
    """Changing bytes seldom leaves MessagePack well formed, so this changes a head's values."""
    end = 4 + int.from_bytes(payload[:4], "little")
    head = msgpack.unpackb(payload[4:end])
    places = list(places_in(head))
    for place, choice in struct.iter_unpack("<HB", edits[: min(len(edits) // 3, 6) * 3]):
        holder, key = places[place % len(places)]
        holder[key] = ODD_VALUES[choice % len(ODD_VALUES)]
    packed = msgpack.packb(head)
    return len(packed).to_bytes(4, "little") + packed + payload[end:]


def stranger(data, sound):
    mode, rest = data[0] % 6, data[1:]
    if mode == 0:
        return rest
    kind = [
        RecordKind.METADATA,
        RecordKind.BLOCK,
        RecordKind.INDEX,
        RecordKind.BLOCK,
        RecordKind.INDEX,
    ][mode - 1]
    payload = rest if mode <= 3 else with_odd_values(sound[kind], rest)
    return file_of({k: sound[k] for k in (RecordKind.METADATA, RecordKind.BLOCK)} | {kind: payload})


def check_frame(reader, index):
    step = reader.step_at(index)
    assert type(step) is int
    assert reader.index_of(step) == index
    columns = reader.get_columns(step)
    for table in (columns.agents, columns.resources):
        for name, column in table.columns():
            array = getattr(column, "codes", column)
            whole = name in ("id", "partner") or array is not column
            assert (array.shape, array.dtype) == ((len(table),), np.int64 if whole else np.float64)
    if len(columns.agents) + len(columns.resources) < MAX_ROWS:
        assert reader.get_frame(step).step == step


def check_reader(reader):
    world = reader.world
    assert world.width > 0
    assert world.height > 0
    "".join(world.goods).encode()
    for index in range(min(len(reader), 4)):
        with suppress(vmt.RecordingError):
            check_frame(reader, index)
    scans.phase_changes(reader)
    counts = {}
    for summary in scans.read_summaries(reader):
        counts |= zip(summary.step.tolist(), summary.trade_count, strict=True)
    for frame in scans.frames_between(reader, 0, 9):
        assert counts.get(frame.step, len(frame.trades)) == len(frame.trades)
    list(map(list, scans.trades_by_step(reader, 1, 9, backwards=True)))
    for steps, rows in scans.agent_track(reader, 1, 0, 9):
        assert rows.id.tolist() == [1] * len(steps)
    reader.get_columns(3)


def check(path):
    with suppress(vmt.RecordingError), vmt.PlaybackReader(path) as reader:
        check_reader(reader)
    with suppress(vmt.RecordingError), open_reader(path) as run:
        facts = collect_run_facts(run)
        format_run_facts(facts).encode()
        json.dumps([facts["trades"], facts["active_share"]], allow_nan=False)
    with suppress(vmt.RecordingError):
        verify(path)


def main(path):
    files = [sample_file(path, compression=compression) for compression in (False, True)]
    sound = payloads_of(files[0])
    corpus = Path(sys.argv[1])
    if not corpus.is_file():
        corpus.mkdir(exist_ok=True)
        seeds = [b"\0" + data for data in files] + [b"\4abc", b"\5abc"]
        seeds += [
            bytes([kind]) + sound[kind]
            for kind in (RecordKind.METADATA, RecordKind.BLOCK, RecordKind.INDEX)
        ]
        for number, seed in enumerate(seeds):
            (corpus / f"seed{number}").write_bytes(seed)

    def try_input(data):
        path.write_bytes(stranger(data or b"\0", sound))
        check(path)

    warnings.simplefilter("error")
    atheris.Setup(sys.argv, try_input)
    atheris.Fuzz()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "stranger.vmtplay")
