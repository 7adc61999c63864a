"""The model's own numbers at each step, for adding to a total over the agents."""

from collections.abc import Iterable

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.values import Floats
from vmt_recorder.model.world import metadata_names
from vmt_recorder.run.reader import RunReader


class ModelNumbers:
    """Reads those of the `wanted` names that are numbers of the model, and not of its agents."""

    def __init__(self, run: RunReader, wanted: Iterable[str]) -> None:
        self._run, steps = run, np.array(run.frame_steps)
        samples = [frame.agents for frame in run.sample_frames()]
        own = set(wanted).difference(*({**each.holdings(), **each.attributes} for each in samples))
        self._columns: dict[str, Floats] = {}
        self.names: list[str] = []
        """The names of all the model's numbers, if any wanted name is not one of the agents'."""
        if run.debug is None:
            for name in own.intersection(metadata_names(run.metadata, CHANGING_VALUES_KEY)):
                raise RecordingError(f"{name} is the model's own value, which needs the .vmtrec.")
        elif own:
            file = run.debug.model_values
            final = file.at(run.last_step, "number")
            constant = {name: np.full(len(steps), final[name]) for name in own & final.keys()}
            changing = file.columns(steps, "number")
            self._columns = constant | {name: changing[name] for name in own & changing.keys()}
            self.names = list({**final, **changing})

    def at(self, name: str, step: int) -> Floats | None:
        """Return a number at a step as a column of one row, or None if the model has no such."""
        if (column := self._columns.get(name)) is None:
            return None
        index = self._run.index_of(step)
        return column[index : index + 1].astype(float)
