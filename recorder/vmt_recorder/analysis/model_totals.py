"""The model's own numbers at each step, for adding to a total over the agents."""

from collections.abc import Iterable

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec.model_numbers import number_names, read_changes, values_at
from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.values import Floats
from vmt_recorder.model.world import metadata_names
from vmt_recorder.run.reader import RunReader


class ModelNumbers:
    """Reads those of the `wanted` names that are numbers of the model, and not of its agents."""

    def __init__(self, run: RunReader, wanted: Iterable[str]) -> None:
        samples = [frame.agents for frame in run.sample_frames()]
        own = set(wanted).difference(*({**each.holdings(), **each.attributes} for each in samples))
        self._run, self._columns = run, dict[str, Floats]()
        self.names: list[str] = []
        """The names of all the model's numbers, if any wanted name is not one of the agents'."""
        if run.debug is None:
            for name in own.intersection(metadata_names(run.metadata, CHANGING_VALUES_KEY)):
                raise RecordingError(f"{name} is the model's own value, which needs the .vmtrec.")
        elif own:
            self.names = number_names(run.debug.pages)
            for name in own.intersection(self.names):
                changes = read_changes(run.debug.pages, name, 0, run.last_step)
                self._columns[name] = values_at(changes, np.array(run.frame_steps))

    def at(self, name: str, step: int) -> Floats | None:
        """Return a number at a step as a column of one row, or None if the model has no such."""
        column = self._columns.get(name)
        return None if column is None else column[[self._run.index_of(step)]]
