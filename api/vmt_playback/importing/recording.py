"""Writing a table as a pair of files."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from vmt_playback.tables import require_pandas
from vmt_recorder.capture.destination import Destination
from vmt_recorder.capture.pairing import paired_metadata
from vmt_recorder.errors import RecordingError, file_errors, tell
from vmt_recorder.model import losses
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import copy_resources
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import Ints
from vmt_recorder.settings import Settings

if TYPE_CHECKING:
    from pandas import DataFrame


def record_table(
    table: "DataFrame", stem: str | Path, *, mode: Literal["create", "overwrite"] = "create"
) -> Path:
    """Record a table with a row for each agent at each step. Returns the path of the `.vmtplay`.

    It needs the columns `step` and `id`. `x` and `y` are positions, other numbers attributes, and
    other text states. Whatever is read under another name, or left out, is said on stderr.
    Raises `RecordingError`, and then no file has changed.
    """
    require_pandas()
    # These import pandas, which is optional.
    from vmt_playback.importing.keys import read_keys
    from vmt_playback.importing.positions import read_positions
    from vmt_playback.importing.source import Source
    from vmt_playback.importing.values import read_values

    destination = _destination(stem, mode)
    source = Source(table)
    keys = read_keys(source)
    positions = read_positions(source, keys)
    labels = {} if keys.labels is None else {"label": keys.labels}
    arrays = {"id": keys.ids, **labels, **positions.arrays, **read_values(source)}
    metadata = positions.world | {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "num_agents": len(keys.rows[min(keys.rows)]),
        losses.MINOR_VERSION_KEY: losses.MINOR_VERSION,
        losses.UNKNOWN_KEY: ["trade_count", "collections"],
        losses.CAVEATS_KEY: source.caveats,
    }
    _write_whole(destination, metadata, arrays, keys.rows)
    for remark in source.remarks():
        tell(remark)
    return destination.paths[-1]


def _destination(stem: str | Path, mode: Literal["create", "overwrite"]) -> Destination:
    """Both files, whatever the ECONSIM_* switches say. A table holds no decisions to keep."""
    if mode not in ("create", "overwrite"):
        raise RecordingError(f'mode is {mode!r}. A table takes "create" or "overwrite".')
    settings = Settings.from_environment(level=RecordingLevel.SUMMARY)
    destination = Destination.at(stem, replace(settings, debug=True, playback=True), mode)
    destination.check_writable()
    return destination


def _write_whole(
    destination: Destination,
    metadata: dict[str, Any],
    arrays: dict[str, Any],
    rows: dict[int, Ints],
) -> None:
    with ExitStack() as stack:
        stack.enter_context(file_errors(destination.paths[-1], "write"))
        drafts = stack.enter_context(destination.drafts("table"))
        writers = [stack.enter_context(writer) for writer in drafts.open().writers]
        for writer, paired in paired_metadata(writers, metadata, min(rows)).items():
            writer.record_metadata(paired)
        for capture in _captures(arrays, rows):
            for writer in writers:
                writer.record_capture(capture)


def _captures(arrays: dict[str, Any], rows: dict[int, Ints]) -> Iterator[Capture]:
    before, resources = None, copy_resources([])
    for step, some in rows.items():
        agents = {name: _cells(array[some]) for name, array in arrays.items()}
        yield Capture(step, agents, resources, before=before)
        before = agents


def _cells(array: Any) -> Any:
    return array.tolist() if array.dtype == object else array.tobytes()
