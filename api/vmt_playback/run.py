"""`open_run`, and the `Run` through which users read a recording."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from vmt_playback import tables
from vmt_recorder.accounts import Explanation, explain_step
from vmt_recorder.conditions import Matches
from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts import HostAdapter
from vmt_recorder.model import PlaybackFrame, is_version_1_2_or_later
from vmt_recorder.replay import missing_code_error, model_code
from vmt_recorder.run import RedactedRun, RunReader, find_agent, open_reader
from vmt_recorder.why import Explainer, Question

if TYPE_CHECKING:
    from pandas import DataFrame


class Run:
    """An open recording. Get one from `open_run`, and close it or use it in a `with` block.

    Ranges of steps include both ends. In a table, what was not recorded is NaN or None.
    """

    __slots__ = ("_code", "_explainer", "_reader", "_redacted")

    def __init__(self, reader: RunReader) -> None:
        self._reader = reader
        self._redacted: RedactedRun | None = None
        self._explainer: Explainer | None = None
        self._code: tuple[Any, ...] = ()

    def __repr__(self) -> str:
        run = self._reader
        if not run.has_frames:
            return f"<Run {str(run.path)!r}: no steps yet>"
        facts = [f"{run.title!r}", f"steps {run.first_step:,} to {run.last_step:,}"]
        facts.append(f"level {run.level.name}" if run.debug else "no .vmtrec")
        if not run.has_playback:
            facts.append("no .vmtplay")
        if run.omissions:
            facts.append("see .omissions for what is missing")
        return f"<Run {str(run.path)!r}: {', '.join(facts)}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the run's files, and end any process in which `explain` has run the model."""
        self._end_replay()
        self._reader.close()

    @property
    def metadata(self) -> dict[str, Any]:
        """A copy of the facts stored about the run, such as its `seed` and `goods`."""
        return deepcopy(self._reader.metadata)

    @property
    def omissions(self) -> tuple[str, ...]:
        """Sentences on what the recording is missing. Empty if it is complete."""
        return self._reader.omissions

    @property
    def first_step(self) -> int:
        """The step of the first frame, which is 0 unless recording began later."""
        return self._reader.first_step

    @property
    def last_step(self) -> int:
        """The step of the last frame."""
        return self._reader.last_step

    def frame(self, step: int) -> PlaybackFrame:
        """Return the world after a step: its agents, resources, trades and transfers."""
        self._check_step(step)
        frame = self._reader.frame(step)
        return replace(
            frame, agents=tables.exact_agents(self._reader, step, frame.agents)
        ).to_frame()

    def explain(
        self,
        step: int,
        *,
        agent: int | str | None = None,
        value: str | None = None,
        script: str | Path | None = None,
        factory: Callable[[], Any] | None = None,
        adapter: Callable[[Any], HostAdapter] | None = None,
        exclude: Iterable[str] = (),
    ) -> Explanation:
        """Explain what the agent with this id or label did in a step, as the Agent tab does.

        With the model's `script` or `factory`, that is run again in a child process, which lasts
        until the run is closed, to show the code that ran. `value` then narrows the answer to one
        value, or with no agent totals each line's changes to it. `adapter` and `exclude` are as for
        replay.
        """
        self._check_step(step)
        self._redacted = run = self._redacted or RedactedRun(self._reader.files)
        if (given := (script, factory, adapter, exclude)) != self._code:
            self._end_replay()
            code = model_code(run, *given)
            self._code, self._explainer = given, None if code is None else Explainer(run, code)
        if self._explainer is None and (agent is None or value is not None):
            raise missing_code_error(run)
        account = None if agent is None else explain_step(run, int(step), agent)
        if self._explainer is None:
            return cast(Explanation, account)
        agent_id = None if agent is None else find_agent([run], agent, int(step))
        text = self._explainer.explain(Question(int(step), agent_id, value)).text()
        what, why = (account.what, account.why) if account else (text.partition("\n")[0], None)
        return Explanation(what, why, "\n\n".join(filter(None, (text, why))))

    def agents(self, first_step: int | None = None, last_step: int | None = None) -> "DataFrame":
        """Return a row for each agent at each step, with its position, attributes and states."""
        self._require_agents("agents")
        return self._table(tables.agents_table, first_step, last_step)

    def decisions(self, first_step: int | None = None, last_step: int | None = None) -> "DataFrame":
        """Return a row for each agent's decision at each step, with its reason."""
        return self._table(tables.decisions_table, first_step, last_step)

    def trades(self, first_step: int | None = None, last_step: int | None = None) -> "DataFrame":
        """Return a row for each trade, with its `price` in the money of its own market."""
        self._require_agents("trades")
        table = self._table(tables.trades_table, first_step, last_step)
        if not self._reader.reports_trades:
            self._warn_not_reported("trades")
        return table

    def transfers(self, first_step: int | None = None, last_step: int | None = None) -> "DataFrame":
        """Return a row for each one-way movement of goods, such as a gift or a tax."""
        self._require_agents("transfers")
        table = self._table(tables.transfers_table, first_step, last_step)
        if table.empty and not self._reader.reports_transfers:
            self._warn_not_reported("transfers")
        return table

    def links(self, first_step: int | None = None, last_step: int | None = None) -> "DataFrame":
        """Return a row for each link at each step, with its `step`, `id`, `name` and `to`."""
        self._require_agents("links")
        table = self._table(tables.links_table, first_step, last_step)
        if table.empty and not is_version_1_2_or_later(self._reader.metadata):
            message = (
                f"{self._reader.name} is from a release that kept no links: it may have had some."
            )
            warnings.warn(message, stacklevel=2)
        return table

    def steps(self, first_step: int | None = None, last_step: int | None = None) -> "DataFrame":
        """Return a row for each step, with its totals, metrics and the model's changing values."""
        return self._table(tables.steps_table, first_step, last_step)

    def find(self, condition: str) -> "DataFrame":
        """Return the `step` and `id` of each match of a condition, such as `"money < 0"`.

        A condition about a whole step, such as `"sum(money) < 100"`, gives rows with no id.
        """
        matches = Matches(self._reader, self.first_step, condition).finish()
        for notice in matches.notices:
            warnings.warn(notice, stacklevel=2)
        steps, ids = matches.table()
        table = _data_frame({"step": steps, "id": ids})
        return table.astype({"id": "Int64"}) if ids is None else table

    def query(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> "DataFrame":
        """Run one read-only SQL statement on the `.vmtrec`, with `?` or `:name` for parameters."""
        if (debug := self._reader.debug) is None:
            raise RecordingError(f"SQL needs the run's .vmtrec. {self._reader.notice}")
        result = debug.query(sql, parameters)
        if result.truncated:
            raise RecordingError(
                f"The result is too large: it was cut off after {len(result.rows):,} rows. "
                "Select fewer rows with WHERE or LIMIT."
            )
        return _data_frame(result.rows, columns=list(result.columns))

    def _end_replay(self) -> None:
        if self._explainer is not None:
            self._explainer.close()
        self._code, self._explainer = (), None

    def _table(self, build: tables.Builder, first: int | None, last: int | None) -> "DataFrame":
        """Return the columns that `build` makes for a range of steps, as a DataFrame."""
        if first is not None and last is not None and first > last:
            raise RecordingError(f"first_step {first} comes after last_step {last}. Swap them.")
        if first is not None and first > self.last_step:
            self._reader.check_step(first)
        if last is not None and last < self.first_step:
            self._reader.check_step(last)
        end = self.last_step if last is None else min(last, self.last_step)
        return _data_frame(build(self._reader, max(first or 0, self.first_step), end))

    def _check_step(self, step: int) -> None:
        """Raise `RecordingError` unless the agents were recorded at `step`."""
        self._require_agents("agents")
        if not isinstance(step, Real):
            raise RecordingError(f"A step is a number, such as 0, and not {step!r}.")
        self._reader.require_frame(step)

    def _require_agents(self, what: str) -> None:
        """Raise `RecordingError` if the run holds only per-step totals, and so no `what`."""
        if not self._reader.has_agents:
            raise RecordingError(
                f"{self._reader.path} holds only totals, and no {what}. "
                "Use steps(), or the run's .vmtplay."
            )

    def _warn_not_reported(self, what: str) -> None:
        """Warn that the simulation does not report its `what`, which is "trades" or "transfers"."""
        name = self._reader.name
        message = f"The simulation of {name} does not report its {what}: it may have some."
        warnings.warn(message, stacklevel=3)


def open_run(path: str | Path, *, debug: str | Path | None = None) -> Run:
    """Open a run from its `.vmtplay`, its `.vmtrec`, or their path without a suffix.

    `debug` is the path of the `.vmtrec`, if that is not beside the `.vmtplay`.
    """
    return Run(open_reader(path, debug=debug))


def _data_frame(data: Any, **options: Any) -> "DataFrame":
    # Imported late, because pandas takes longer to load than a run takes to open.
    from pandas import DataFrame

    return DataFrame(data, **options)
