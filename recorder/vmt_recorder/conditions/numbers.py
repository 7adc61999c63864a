"""Reading a number such as `sum(money)` from a run, written in the language of conditions."""

import ast
from collections.abc import Collection

import numpy as np

from vmt_recorder.conditions.evaluation import NUMBER, Evaluator
from vmt_recorder.conditions.names import Names
from vmt_recorder.conditions.syntax import count_steps_back, names_in
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.values import Floats
from vmt_recorder.run import frame_if_readable
from vmt_recorder.run.batches import read_batches
from vmt_recorder.run.reader import RunReader


class RunNumbers:
    """Evaluates expressions on one run. `names` are the names that they may use."""

    def __init__(self, run: RunReader) -> None:
        self._run, self.names = run, Names(run)

    def learn_names_at(self, step: int) -> None:
        """Add the names that agents have at this step, which a sample of the run may lack."""
        if self._run.has_agents and (frame := frame_if_readable(self._run, step)):
            self.names.learn(frame.agents)

    def evaluate(self, node: ast.expr, first: int, last: int, ids: Collection[int]) -> Floats:
        """Return the known values of an expression in a range of steps.

        One that belongs to an agent has a value for each of `ids` at each step.
        """
        names, back, found = names_in(node), count_steps_back(node), [np.zeros(0)]
        keys, done = self.names.agent_keys(names), first - 1
        for batch in read_batches(self._run, max(first - back, 0), last, keys, back):
            with np.errstate(all="ignore"):
                value = Evaluator(batch, self.names.read(names, batch)).value(node)
            if value.type != NUMBER:
                raise RecordingError(f"{ast.unparse(node)} is {value.type}, and not a number.")
            is_wanted, done = batch.steps > done, int(batch.steps[-1])
            if value.per_agent and not ids:
                text = ast.unparse(node)
                raise RecordingError(f"say whose {text} is meant, or write mean({text}).")
            if value.per_agent:
                is_wanted = is_wanted[batch.step_indexes] & np.isin(batch.ids, list(ids))
            found.append(value.data[is_wanted].astype(float))
        values = np.concatenate(found)
        return values[~np.isnan(values)]
