"""What the names in a condition mean in one run: values of its agents, or of a whole step."""

from collections import defaultdict
from typing import Any

import numpy as np

from vmt_recorder.conditions.evaluation import LINK, NUMBER, TEXT, Value
from vmt_recorder.conditions.syntax import closest_word
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.links import decode_links
from vmt_recorder.model.records import StepSummary
from vmt_recorder.model.values import NO_AGENT, Categorical, Ints, is_absent
from vmt_recorder.model.world import metadata_names
from vmt_recorder.run.batches import Columns, StepBatch, read_series, steps_without_model_values
from vmt_recorder.run.market_tables import market_columns
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import join_words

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
        self._of_model |= {"inf": "constant", "step": "step"}
        if run.debug is not None:
            self._learn_model(run.debug)
        for frame in run.sample_frames() if run.has_agents else ():
            self.learn(frame.agents)

    def _learn_model(self, debug: SimulationRecording) -> None:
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
        columns: Columns = dict(agents.columns())
        for key, column in (goods | columns).items():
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

    def texts_of(self, name: str) -> set[str]:
        """Return the texts that a name is known to take. A number or a link takes none."""
        if name in self.of_agents:
            return self.texts.get(self.of_agents[name], set())
        if not (source := self._source(name) or "").startswith("text."):
            return set()
        if source not in self.texts:
            column = self._read_texts(source, np.array(self._run.frame_steps))
            self.texts[source].update(text for text in column.names if text is not None)
        return self.texts[source]

    def __contains__(self, name: str) -> bool:
        return name in self.of_agents or self._source(name) is not None

    def listed(self) -> list[str]:
        """Return the shortest name of each value of the agents and of the model."""
        short = [name for name, key in self.of_agents.items() if name != key or "." not in name]
        return [*short, *(name for name in self._of_model if name != "inf")]

    def unknown_name_error(self, name: str) -> RecordingError:
        run = self._run
        listed = (metadata_names(run.metadata, key) for key in ("series", CHANGING_VALUES_KEY))
        if run.debug is None and any(name.removeprefix("model.") in each for each in listed):
            return RecordingError(f"{name} is the model's own value, which needs the .vmtrec.")
        if texts := [key for key, values in self.texts.items() if name in values]:
            advice = f'Put text in quotes, as in {texts[0].split(".", 1)[-1]} == "{name}".'
        elif close := closest_word(name, [*self.of_agents, *self._of_model, "True", "False"]):
            quote = "" if all(map(str.isidentifier, close.split("."))) else "`"
            advice = f"Did you mean {quote}{close}{quote}?"
        else:
            own = [n for n, key in self.of_agents.items() if n != key]
            model = [n for n, source in self._of_model.items() if source == "number"]
            fields = [n for n, key in self.of_agents.items() if n == key and "." not in n]
            advice = f"It has {join_words([*own, *model, *fields] or [*self._of_model])}."
        notice = "" if run.has_agents else " It holds only totals, and no agents."
        return RecordingError(f"{run.name} has no value named {name}. {advice}{notice}")

    def describe_hidden(self, names: list[str]) -> str:
        """Return a sentence for each of these names that hides a text or a link of that name."""
        keys = ((name, f"{field}.{name}") for name in names for field in ("states", "links"))
        hidden = ((n, k) for n, k in keys if k in self.of_agents and self.of_agents.get(n) != k)
        return "".join(f" For the other {name}, write {key}." for name, key in hidden)

    def changeable_value(self, names: list[str]) -> str | None:
        """Return the name whose changes best explain a match: a number, or else a state or link."""
        keys = [self.of_agents.get(name, "").partition(".") for name in names]
        numbers = [name for field, _, name in keys if field in ("goods", "attributes")]
        model = [n.removeprefix("model.") for n in names if self._source(n) == "number"]
        others = [name for field, _, name in keys if field in ("states", "links")]
        return next(iter([*numbers, *(n for n in model if n not in self._measured), *others]), None)

    def agent_keys(self, names: list[str]) -> set[str]:
        """Return the agents' columns that must be read for these names."""
        keys = {self.of_agents[name] for name in names if name in self.of_agents}
        return keys | {"kind"} if keys & self.link_owners.keys() else keys

    def read(self, names: list[str], batch: StepBatch) -> dict[str, Value]:
        """Return the values of each name in a batch that has the columns of `agent_keys`."""
        values = {}
        for name in names:
            if (key := self.of_agents.get(name)) in self.link_owners:
                values[name] = Value(self._read_link(str(key), batch), True, LINK)
                continue
            data = batch.columns[key] if key else self._read_model_value(name, batch.steps)
            values[name] = Value(data, bool(key), TEXT if isinstance(data, Categorical) else NUMBER)
        return values

    def _source(self, name: str) -> str | None:
        return self._of_model.get(name) or self._of_model.get(name.removeprefix("model."))

    def _read_link(self, key: str, batch: StepBatch) -> Categorical[Any]:
        """Return a column with the ids of the agents that each agent refers to through `key`.

        A household's employer is such a link. The value is None for a kind that never has it.
        """
        if key == "partner":
            ids, codes = np.unique(batch.columns[key], return_inverse=True)
            links = Categorical(codes, tuple(() if n == NO_AGENT else (n,) for n in ids.tolist()))
        else:
            links = batch.columns[key].map(decode_links)
        is_known = batch.columns["kind"].equals(*self.link_owners[key]) | ~links.equals(())
        return Categorical(np.where(is_known, links.codes, len(links.names)), (*links.names, None))

    def _read_model_value(self, name: str, steps: Ints) -> Any:
        run, source = self._run, str(self._source(name))
        name = name if name in self._of_model else name.removeprefix("model.")
        if source == "number":
            return read_series(run, [name], steps)[name]
        if source.startswith("text."):
            return self._read_texts(source, steps)
        if source == "market":
            return market_columns(run, steps)[name]
        if source == "total":
            return self._read_total(name, steps)
        if source == "clock" and run.clock:
            return run.clock.recorded_times(steps)
        return steps if source == "step" else np.full(len(steps), np.inf)

    def _read_total(self, name: str, steps: Ints) -> Any:
        known: dict[int, float | None] = {}
        is_rounded = name in ("price", "avg_utility")
        read = self._run.exact_summaries if is_rounded else self._run.step_summaries
        # The totals of a damaged block are unknown, but those of the blocks around it are not.
        for stretch in np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1):
            summaries = read(int(stretch[0]), int(stretch[-1]))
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
