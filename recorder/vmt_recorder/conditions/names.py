"""What the names in a condition mean in one run: values of its agents, or of a whole step."""

from collections import defaultdict
from typing import Any

import numpy as np

from vmt_recorder.conditions.syntax import closest_word
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.links import decode_links
from vmt_recorder.model.records import StepSummary
from vmt_recorder.model.values import NO_AGENT, Categorical, Ints, absent_column, is_absent
from vmt_recorder.model.world import metadata_names
from vmt_recorder.progress import Job
from vmt_recorder.run.batches import (
    Columns,
    holding_column,
    read_series,
    steps_without_model_values,
)
from vmt_recorder.run.market_tables import market_columns
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import join_words

_CONSTANTS = {"inf": np.inf}
_SHORT_NAMED_FIELDS = "goods", "attributes", "states", "links"


class Names:
    """The names that a run offers. An agent's value hides the model's, which `model.NAME` gives.

    Most are learnt from a few frames. `learn` is given the rest of the run if one is missing.
    """

    def __init__(self, run: RunReader) -> None:
        self._run = run
        self.of_agents: dict[str, str] = {"id": "id"} if run.has_agents else {}
        """The column that each name means, such as `attributes.money` for `money`."""
        self.texts: dict[str, set[str]] = defaultdict(set)
        """The values seen in each text column."""
        self.link_owners: dict[str, set[str | None]] = defaultdict(set)
        """The kinds that have each link. For other agents it is unknown, and not merely empty."""
        self._measured: set[str] = set()
        self._of_model = dict.fromkeys(StepSummary.__match_args__[1:], "total")
        self._of_model |= dict.fromkeys(market_columns(run, np.array([run.first_step])), "market")
        self._of_model |= dict.fromkeys(_CONSTANTS, "constant") | {"step": "step"}

    def learn_model(self) -> None:
        """Learn the names of the series and the model's values. This may wait for the `.vmtrec`."""
        if (debug := self._run.debug) is None:
            return
        stored = debug.model_values
        self._measured = set(debug.measured_names()).difference(stored.number_names())
        numbers = [*stored.number_names(), *sorted(self._measured)]
        self._of_model |= {"time": "clock"} if self._run.clock else {}
        self._of_model |= dict.fromkeys(numbers, "number")
        for name in (*stored.changing_names("state"), *stored.at(self._run.last_step, "state")):
            self._of_model[f"{name}.text" if name in numbers else name] = f"text.{name}"
        self._of_model["step"] = "step"

    def learn(self, agents: AgentColumns) -> None:
        """Learn the names and texts that these agents have."""
        goods: Columns = {f"goods.{good}": agents.id for good in agents.carrying | agents.stored}
        for key, column in (goods | dict(agents.columns())).items():
            field, _, name = key.partition(".")
            if field in ("links", "partner"):
                has_link = column != NO_AGENT if field == "partner" else ~column.equals(None)
                self.link_owners[key] |= _distinct(agents.kind.take(has_link))
                is_used = bool(self.link_owners[key])
            elif isinstance(column, Categorical):
                self.texts[key].update(text for text in _distinct(column) if text is not None)
                is_used = bool(self.texts[key])
            else:
                is_used = key in self.of_agents or not is_absent(column).all()
            if is_used:
                self.of_agents[key] = key
                if field in _SHORT_NAMED_FIELDS and name != "step":
                    self.of_agents.setdefault(name, key)

    def model_texts(self, name: str) -> set[str]:
        """Return every text that a value of the model takes. This may wait for the `.vmtrec`."""
        source = self._source(name)
        is_text = source is not None and source.startswith("text.")
        steps = np.array(self._run.frame_steps if is_text else [])
        return set(self._read_texts(str(source), steps).names) - {None} if is_text else set()

    def __contains__(self, name: str) -> bool:
        return name in self.of_agents or self._source(name) is not None

    def unknown_name_error(self, name: str) -> RecordingError:
        run = self._run
        listed = (metadata_names(run.metadata, key) for key in ("series", CHANGING_VALUES_KEY))
        if run.debug is None and any(name.removeprefix("model.") in each for each in listed):
            return RecordingError(f"{name} is the model's own value, which needs the .vmtrec.")
        if texts := [key for key, values in self.texts.items() if name in values]:
            advice = f'Put text in quotes, as in {texts[0].removeprefix("states.")} == "{name}".'
        elif close := closest_word(name, [*self.of_agents, *self._of_model, "True", "False"]):
            advice = (
                f"Did you mean {close if close.replace('.', '').isidentifier() else f'`{close}`'}?"
            )
        else:
            own = [n for n, key in self.of_agents.items() if n != key]
            model = [n for n, source in self._of_model.items() if source == "number"]
            advice = f"It has {join_words([*own, *model] or [*self.of_agents, *self._of_model])}."
        notice = "" if run.has_agents else " It holds only totals, and no agents."
        return RecordingError(f"{run.name} has no value named {name}. {advice}{notice}")

    def changeable_value(self, names: list[str]) -> str | None:
        """Return the name whose changes best explain a match: a number, or else a state or link."""
        keys = [self.of_agents.get(name, "").partition(".") for name in names]
        numbers = [name for field, _, name in keys if field in ("goods", "attributes")]
        model = [n.removeprefix("model.") for n in names if self._source(n) == "number"]
        others = [name for field, _, name in keys if field in ("states", "links")]
        return next(iter([*numbers, *(n for n in model if n not in self._measured), *others]), None)

    def read_agents(self, names: list[str], agents: AgentColumns) -> Columns:
        """Return the column of each name that is the agents'. A link's has tuples of ids."""
        own = (name for name in names if name in self.of_agents)
        return {name: self._read_column(self.of_agents[name], agents) for name in own}

    def read_model(self, names: list[str], steps: Ints) -> Job[Columns]:
        """Return the value at each of `steps` of each name that is not the agents'."""
        columns = {}
        for name in (name for name in names if name not in self.of_agents):
            columns[name] = yield from self._read_model_value(name, steps)
        return columns

    def _source(self, name: str) -> str | None:
        return self._of_model.get(name) or self._of_model.get(name.removeprefix("model."))

    def _read_column(self, key: str, agents: AgentColumns) -> Any:
        field, _, name = key.partition(".")
        if field == "goods":
            return holding_column(agents, name)
        column = getattr(agents, field).get(name) if name else getattr(agents, field)
        if column is None:
            is_text = field in ("states", "links")
            column = (
                Categorical.constant(None, len(agents)) if is_text else absent_column(len(agents))
            )
        if field == "partner":
            ids, codes = np.unique(column, return_inverse=True)
            links = Categorical(codes, tuple(() if n == NO_AGENT else (n,) for n in ids.tolist()))
        elif field == "links":
            links = column.map(decode_links)
        else:
            return column
        is_known = agents.kind.equals(*self.link_owners[key]) | ~links.equals(())
        return Categorical(np.where(is_known, links.codes, len(links.names)), (*links.names, None))

    def _read_model_value(self, name: str, steps: Ints) -> Job[Any]:
        run, source = self._run, str(self._source(name))
        name = name if name in self._of_model else name.removeprefix("model.")
        if source == "number":
            return (yield from read_series(run, [name], steps))[name]
        if source.startswith("text."):
            return (yield from run.run_blocking_read(lambda: self._read_texts(source, steps)))
        if source == "market":
            return (yield from run.run_blocking_read(lambda: market_columns(run, steps)[name]))
        if source == "total":
            return (yield from run.run_blocking_read(lambda: self._read_total(name, steps)))
        if source == "clock" and run.clock:
            return run.clock.recorded_times(steps)
        return steps if source == "step" else np.full(len(steps), _CONSTANTS.get(name, np.nan))

    def _read_total(self, name: str, steps: Ints) -> Any:
        known: dict[int, float | None] = {}
        # The totals of a damaged block are unknown, but those of the blocks around it are not.
        for stretch in np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1):
            summaries = self._run.exact_summaries(int(stretch[0]), int(stretch[-1]))
            known |= {summary.step: getattr(summary, name) for summary in summaries}
        return np.array(list(map(known.get, steps.tolist())), float)

    def _read_texts(self, source: str, steps: Ints) -> Categorical[Any]:
        debug, name = self._run.debug, source.removeprefix("text.")
        assert debug is not None
        texts = debug.model_values.columns([name], steps, "state")[name]
        texts[steps_without_model_values(self._run, steps)] = None
        return Categorical.from_values(texts.tolist())


def _distinct(column: Categorical[str | None]) -> set[str | None]:
    return {column.names[code] for code in np.flatnonzero(np.bincount(column.codes)).tolist()}
