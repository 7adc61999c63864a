"""The ways in which a caller may name a run: a path, an open file or an open run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.run.files import RunFiles
from vmt_recorder.run.reader import RunReader, open_reader


class _WrapsReader(Protocol):
    """Any object that holds a `RunReader`. It stands for the public `vmt_playback.Run`."""

    _reader: RunReader


RunSource = str | Path | RunReader | _WrapsReader | SimulationRecording | PlaybackReader
"""What a function that reads a run accepts. A path opens both files; an open file, only itself."""


@contextmanager
def as_reader(recording: RunSource) -> Iterator[RunReader]:
    """Yield a `RunReader` for a path, an open file or a run, closing only what it opened."""
    if isinstance(recording, str | Path):
        with open_reader(recording) as run:
            yield run
    elif isinstance(recording, SimulationRecording | PlaybackReader):
        yield RunReader(RunFiles(recording))
    else:
        yield recording if isinstance(recording, RunReader) else recording._reader
