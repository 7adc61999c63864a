"""Naming the files of the runs that one script makes."""

import itertools
from contextlib import closing, suppress
from pathlib import Path

from vmt_recorder.capture.destination import Destination
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.file_writer import WriteMode
from vmt_recorder.run.files import RunFiles, file_metadata
from vmt_recorder.scripts.script import SCRIPT_KEY, Script
from vmt_recorder.settings import RecordingSettings
from vmt_recorder.signatures import run_paths, strip_run_suffix


class ScriptDestinations:
    """Gives the first run `stem`, and later ones `stem-2`, `stem-3` and so on.

    Without a stem, each gets the first unused name after the script's, in the default folder. The
    constructor raises `RecordingError` if the first run could not be written.
    """

    def __init__(self, script: Script, stem: Path | None, level: str | None, force: bool) -> None:
        settings = RecordingSettings.from_environment(level=level)
        if not (settings.debug or settings.playback):
            raise RecordingError("Both recordings are switched off by ECONSIM_* variables.")
        self._script, self._force = script, force
        self._settings, self._stem = settings, stem
        self.first = self.choose(1, claim=False)
        self.first.check_writable()
        # The script may change the working folder.
        self._settings = settings.with_absolute_folders()
        self._stem = stem and strip_run_suffix(stem).absolute()
        self._numbers = itertools.count(2)

    def choose(self, run_number: int, *, claim: bool = True) -> Destination:
        """Return the destination of the script's run number `run_number`, counting from 1."""
        if self._stem is None:
            name = Path(self._script.path).stem
            return Destination.with_unused_name(name, self._settings, claim=claim)
        if run_number == 1:
            mode: WriteMode = "overwrite" if self._force else "create"
            return Destination.from_stem(self._stem, self._settings, mode)
        while True:
            stem = Path(f"{self._stem}-{next(self._numbers)}")
            if not any(path.exists() for path in run_paths(stem)):
                return Destination.from_stem(stem, self._settings)
            if self._force and self._holds_later_run(stem):
                return Destination.from_stem(stem, self._settings, "overwrite")

    def _holds_later_run(self, stem: Path) -> bool:
        """Return whether `stem` was named by recording this script before, and not by the user."""
        with suppress(RecordingError), closing(RunFiles.open(stem)) as files:
            stored = file_metadata(files.main).get(SCRIPT_KEY)
            if isinstance(stored, dict) and stored.get("name") == self._script.name:
                return stored.get("run_number") not in (1, None)
        return False
