"""Searching a run for the steps and agents that match a condition."""

import ast
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import pairwise
from typing import Self

import numpy as np

from vmt_recorder.conditions.evaluation import Evaluator
from vmt_recorder.conditions.names import Names
from vmt_recorder.conditions.syntax import Condition, closest_word
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import AgentColumns, find_rows
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.values import Ints
from vmt_recorder.progress import Job, Progress
from vmt_recorder.run.batches import exact_blocks, read_batches
from vmt_recorder.run.histories import History
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import capitalize_first, format_count, join_words

_NO_IDS: Ints = np.zeros(0, np.int64)


class Matches(History):
    """The matches of a condition in the steps searched so far.

    A condition that cannot be parsed raises `RecordingError`. Any later failure, such as an unknown
    name, is kept in `problem`, so that it does not stop the viewer's other loading.
    """

    def __init__(self, run: RunReader, first_step: int, text: str) -> None:
        super().__init__(run, first_step)
        self.condition = Condition(text)
        self.problem: str | None = None
        self.per_agent = False
        """Whether agents match. Otherwise the condition is about whole steps."""
        self.steps: Ints = _NO_IDS
        """The steps with a match."""
        self._names: Names | None = None
        self._missing, self._is_ever_known = StepRanges(), False
        self._text_notices: list[str] = []
        self._counts: Ints = _NO_IDS
        # A common condition may match more agents than would fit in memory uncompressed.
        self._id_chunks: list[tuple[int, bytes]] = []

    def finish(self, *, first_only: bool = False, progress: Progress | None = None) -> Self:
        """Search the remaining steps now, or only until one matches. Raises `RecordingError`."""
        for _ in () if self.complete else self.catch_up(self.run.last_step):
            if first_only and len(self.steps):
                break
            if progress:
                progress(max(self.loaded_through, 0), self.run.last_step)
        if self.problem:
            raise RecordingError(self.problem)
        return self

    @property
    def complete(self) -> bool:
        return self.problem is not None or super().complete

    @property
    def notices(self) -> list[str]:
        """Sentences on the steps that could not be searched, and on texts that never occur."""
        run, notices = self.run, list(self._text_notices)
        if missing := self._missing:
            after = " After a gap, change() is unknown." if self.condition.steps_back else ""
            notices.append(f"The search left out {missing}: missing or damaged.{after}")
        if self.complete and not self._is_ever_known:
            notices.append("The condition depends on an unknown value at every step.")
        if run.has_agents and not run.has_attributes:
            notices.append("Without the .vmtplay, attributes are known only at the snapshots.")
        return notices

    @property
    def summary(self) -> str:
        """A few words on how many steps match, or on how far the search has come."""
        count = len(self.steps)
        found = f"{format_count(count, 'step') if count else 'no step'} match{'es' * (count < 2)}"
        so_far = f"{found} up to step {max(self.loaded_through, 0):,}…"
        return capitalize_first(found if self.complete else so_far)

    def describe_step(self, step: int) -> str:
        """Return a few words on what matches at a step, or none if it has not been searched."""
        if (ids := self.agents_at(step)) is not None:
            verdict = format_count(len(ids), "agent") if len(ids) else "No agent"
        else:
            verdict = "A match" if step in self.steps else "No match"
        return f"{verdict} at step {step:,}" if step <= self.loaded_through else ""

    def next_step(self, step: int, *, backwards: bool = False) -> int | None:
        """Return the nearest step after `step`, or before it, that is known to have a match."""
        index = int(self.steps.searchsorted(step + (not backwards))) - backwards
        return int(self.steps[index]) if 0 <= index < len(self.steps) else None

    def agents_at(self, step: int) -> Ints | None:
        """Return the ids that match at a step. None means unsearched, or not about agents."""
        if not self.per_agent or step > self.loaded_through:
            return None
        index = int(self.steps.searchsorted(step))
        if index == len(self.steps) or self.steps[index] != step:
            return _NO_IDS
        chunk = bisect_right(self._id_chunks, index, key=lambda each: each[0]) - 1
        first_index, packed = self._id_chunks[chunk]
        start = self._counts[first_index:index].sum()
        return np.sort(_unpack_ids(packed)[start : start + self._counts[index]])

    def table(self) -> tuple[Ints, Ints | None]:
        """Return the step and the agent's id of every match. Whole steps have no ids."""
        if not self.per_agent:
            return self.steps, None
        ids = np.concatenate([_NO_IDS, *(_unpack_ids(packed) for _, packed in self._id_chunks)])
        steps = self.steps.repeat(self._counts)
        is_sorted = ((ids[1:] > ids[:-1]) | (steps[1:] > steps[:-1])).all()
        return steps, ids if is_sorted else ids[np.lexsort((ids, steps))]

    @property
    def main_value(self) -> str | None:
        """The first number, or else state or link, in the condition that a model's code changes."""
        assert self._names is not None
        return self._names.changeable_value(self.condition.names)

    def values_at(self, step: int, agent_ids: list[int]) -> list[dict[str, str]]:
        """Return the value of each name and call in the condition, for each agent or the step."""
        *_, evaluator = self._evaluators(step, step)
        batch, start = evaluator.batch, evaluator.batch.counts[:-1].sum()
        rows = start + find_rows(np.array(agent_ids, np.int64), batch.ids[start:])
        terms = {ast.unparse(node): node for node in self.condition.terms}
        with np.errstate(all="ignore"):
            return [
                {term: evaluator.describe(node, row) for term, node in terms.items()}
                for row in rows.tolist() or [-1]
            ]

    def catch_up(self, last_step: int) -> Job[None]:
        """Search the steps after `loaded_through`, up to `last_step`."""
        read = self.run.run_blocking_read
        try:
            if self._names is None:
                self._names = yield from self._look_up_names()
            if self.run.is_live and (debug := self.run.debug):
                # The model's values of the latest steps may not have been written yet.
                written = yield from read(lambda: debug.last_step)
                last_step = min(last_step, written or 0)
            evaluators = self._evaluators(self.loaded_through + 1, last_step)
            while evaluator := (yield from read(partial(next, evaluators, None))):
                self._add(evaluator)
                yield
            self._missing |= StepRanges([(self.loaded_through + 1, last_step)]) | self.run.gaps
            self.loaded_through = max(self.loaded_through, last_step)
        except RecordingError as error:
            hint = self._names.describe_hidden(self.condition.names) if self._names else ""
            self.problem = f"{error}{hint}"

    def _evaluators(self, first: int, last: int) -> Iterator[Evaluator]:
        """Read the condition's values in batches of steps, each with the earlier ones it needs."""
        assert self._names is not None
        names, back = self.condition.names, self.condition.steps_back
        keys = self._names.agent_keys(names)
        for batch in read_batches(self.run, max(first - back, 0), last, keys, back):
            yield Evaluator(batch, self._names.read(names, batch))

    def _add(self, evaluator: Evaluator) -> None:
        """Evaluate the condition on a batch, and keep the matches of its new steps."""
        with np.errstate(all="ignore"):
            truth = evaluator.truth(self.condition.tree)
        batch, self.per_agent = evaluator.batch, truth.per_agent
        self._is_ever_known |= not np.isnan(truth.data).all()
        is_new, holds = batch.steps > self.loaded_through, truth.data == 1
        counts = (batch.reduce(np.add, holds) if self.per_agent else holds) * is_new
        if self.per_agent and counts.any():
            ids = batch.ids[holds & is_new[batch.step_indexes]]
            packed = zlib.compress(np.diff(ids, prepend=0).tobytes(), 1)
            self._id_chunks.append((len(self.steps), packed))
        self.steps = np.concatenate((self.steps, batch.steps[counts > 0]))
        self._counts = np.concatenate((self._counts, counts[counts > 0].astype(np.int64)))
        searched, last = StepRanges(consecutive_ranges(batch.steps)), int(batch.steps[-1])
        self._missing |= searched.complement(self.loaded_through + 1, last)
        self.loaded_through = last

    def _look_up_names(self) -> Job[Names]:
        """Find the condition's names and texts in a few frames or, failing that, in all of them."""
        run, condition = self.run, self.condition
        names = yield from run.run_blocking_read(partial(Names, run))
        blocks = exact_blocks(run, run.first_step, run.last_step, AgentColumns.__slots__)

        def learn_more() -> bool:
            texts = [(names.texts_of(name), name, text) for name, text in condition.texts]
            lacks_text = any(t not in seen for seen, n, t in texts if seen and n in names.of_agents)
            is_needed = lacks_text or not all(name in names for name in condition.names)
            if block := next(blocks, None) if is_needed else None:
                names.learn(block[2])
            return block is not None

        while (yield from run.run_blocking_read(learn_more)):
            pass
        for name in (name for name in condition.names if name not in names):
            raise names.unknown_name_error(name)
        if not run.has_agents and any(ast.unparse(n).startswith("count(") for n in condition.terms):
            raise RecordingError(f"{run.name} holds only totals, and no agents. Use agent_count.")
        for name, text in condition.texts:
            self._check_text(name, text, names.texts_of(name))
        return names

    def _check_text(self, name: str, text: str, texts: set[str]) -> None:
        """Raise if `text` looks like a misspelling of one of `texts`, and note if it is none."""
        if texts and text not in texts:
            never = f'{name} is never "{text}" in {self.run.name}.'
            if close := closest_word(text, texts, 0.8):
                raise RecordingError(f'{never} Did you mean "{close}"?')
            values = join_words([f'"{each}"' for each in sorted(texts)])
            self._text_notices.append(f"{never} Its values are {values}.")


def consecutive_ranges(steps: Ints) -> list[tuple[int, int]]:
    """Return the first and last step of each run of consecutive numbers in ascending `steps`."""
    starts = np.flatnonzero(np.diff(steps, prepend=-2) > 1).tolist()
    return [(int(steps[a]), int(steps[b - 1])) for a, b in pairwise([*starts, len(steps)])]


@lru_cache(maxsize=2)
def _unpack_ids(packed: bytes) -> Ints:
    return np.frombuffer(zlib.decompress(packed), np.int64).cumsum()
