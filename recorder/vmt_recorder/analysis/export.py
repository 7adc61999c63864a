"""Decisions, trades and step summaries as tables for other programs, written a page at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, get_args, get_type_hints

from vmt_recorder.analysis.table_files import OnMisfit, write_csv, write_parquet
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.formats.vmtrec.codes import inventory_from
from vmt_recorder.formats.vmtrec.layout import DECISION_COLUMNS
from vmt_recorder.formats.vmtrec.pages import Row
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.messages import MALFORMED
from vmt_recorder.model.records import RecordingLevel, StepSummary, TradeRecord
from vmt_recorder.model.world import goods_named
from vmt_recorder.progress import Progress
from vmt_recorder.replacing import put_in_place
from vmt_recorder.run.run import Recording, Run, opened
from vmt_recorder.temporary_folders import draft_folder
from vmt_recorder.wording import counted

Format = Literal["csv", "parquet"]
Pages = Iterable[list[Row]]

_PAGE_ROWS = 10_000
_NAMES = ("decisions", "trades", "steps", "metrics", "attributes", "omissions")
_INVENTORIES = {"carrying": "carrying_inventory", "stored": "home_inventory"}


@dataclass(frozen=True, slots=True)
class _Table:
    name: str
    columns: dict[str, type]
    pages: Pages


class _Misfits:
    """The values that the tables cannot hold, by table and column."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first_steps: dict[tuple[str, str], int] = {}

    def add(self, table: str, column: str, row: Row) -> None:
        self._counts[table, column] += 1
        self._first_steps.setdefault((table, column), row[0])

    def sentences(self) -> list[str]:
        return [
            f"The column {column} of {table} lacks {counted(count, 'value')} too large for it or "
            f"of another type, first at step {self._first_steps[table, column]:,}."
            for (table, column), count in self._counts.items()
        ]


def export_tables(
    recording: Recording,
    folder: Path,
    file_format: Format = "csv",
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    on_omission: Callable[[str], None] = lambda _: None,
) -> dict[Path, int]:
    """Write the tables that the run holds, all or none. Returns each file's number of rows.

    What they lack goes to one more table, `omissions`, and to `on_omission`, a sentence at a time.
    """
    if file_format == "parquet" and find_spec("pyarrow") is None:
        raise RecordingError("Parquet needs pyarrow. Run `pip install 'vmt-playback[parquet]'`.")
    paths = {name: folder / f"{name}.{file_format}" for name in _NAMES}
    with opened(recording) as run, file_errors(folder, "write to"):
        if not overwrite and (taken := next(filter(Path.exists, paths.values()), None)):
            raise RecordingError(f"{taken} exists. Choose another folder, or use --force.")
        misfits, rows = _Misfits(), {}
        with draft_folder(folder, "export") as drafts:
            for table in _with_progress(list(_tables(run, misfits)), run, progress):
                path = paths[table.name]
                rows[path] = _write(table, drafts / path.name, misfits)
            omissions = [*run.lacks.sentences(), *misfits.sentences()]
            if omissions:
                table = _Table("omissions", {"omission": str}, [list(zip(omissions))])
                rows[paths[table.name]] = _write(table, drafts / paths[table.name].name, misfits)
            # A table that this run does not give would otherwise stay behind from another run.
            put_in_place({path: drafts / path.name for path in rows}, obsolete=paths.values())
    for omission in omissions:
        on_omission(omission)
    return rows


def not_exported(recording: Recording) -> str | None:
    """Which tables these files cannot give, and why."""
    with opened(recording) as run:
        if run.level >= RecordingLevel.ECONOMIC:
            return None
        lacking = "Decisions" if run.has_playback else "Decisions and trades"
        return f"{lacking} are left out: they need a .vmtrec at ECONOMIC or above."


def _tables(run: Run, misfits: _Misfits) -> Iterator[_Table]:
    """Each of their rows starts with its step."""
    first, last = run.first_step, run.last_step
    if run.debug is not None and run.level >= RecordingLevel.ECONOMIC:
        yield _decisions(run, run.debug, partial(misfits.add, "decisions"))
        yield _records("trades", TradeRecord, run.debug.trades(first, last))
        yield _records("steps", StepSummary, run.debug.step_summaries(first, last))
    else:
        if run.has_playback:
            yield _records("trades", TradeRecord, run.trades_between(first, last))
        yield _records("steps", StepSummary, run.exact_summaries(first, last))
    if run.debug is not None and (names := run.debug.metric_names()):
        rows = run.debug.metric_rows(names, first, last)
        yield _Table("metrics", {"step": int, "name": str, "value": float}, _paged(rows))
    if run.knows_attributes and any(f.agents.attributes or f.agents.states for f in run.samples()):
        columns = {"step": int, "agent_id": int, "name": str, "value": float, "state": str}
        yield _Table("attributes", columns, _paged(_attribute_rows(run)))


def _attribute_rows(run: Run) -> Iterator[Row]:
    for frame in run.frames(run.first_step, run.last_step):
        for agent in frame.agents.records():
            for name in sorted({*agent.attributes, *agent.states}):
                yield frame.step, agent.id, name, agent.attributes.get(name), agent.states.get(name)


def _paged(rows: Iterator[Row]) -> Pages:
    return iter(lambda: list(islice(rows, _PAGE_ROWS)), [])


def _records(name: str, kind: type, records: Iterator[Any]) -> _Table:
    columns = {key: (*get_args(hint), hint)[0] for key, hint in get_type_hints(kind).items()}
    return _Table(name, columns, _paged(map(attrgetter(*columns), records)))


def _decisions(run: Run, file: SimulationRecording, on_misfit: OnMisfit) -> _Table:
    """The columns of the view, and then one for each good, which spares users parsing JSON."""
    names = list(DECISION_COLUMNS)
    places = {field: names.index(column) for field, column in _INVENTORIES.items()}
    pages = partial(file.pages.of_agents, "decisions", names, run.first_step, run.last_step)
    goods = run.world.goods if run.has_playback else goods_named(run.metadata)
    if not goods:
        texts = {row[place] for row in next(pages(), []) for place in places.values()}
        goods = tuple(sorted({good for text in texts for good in _inventory(text) or ()}))

    @lru_cache(maxsize=4096)
    def amounts(text: str) -> tuple[Row, list[str]]:
        """A number for each good, and the goods for which the text holds something else."""
        inventory = _inventory(text)
        found = {good: None if inventory is None else inventory.get(good, 0) for good in goods}
        odd = [good for good, amount in found.items() if not isinstance(amount, int | float)]
        return tuple((found | dict.fromkeys(odd)).values()), odd

    def widened(row: Row) -> Row:
        for field, place in places.items():
            numbers, odd = amounts(row[place])
            row += numbers
            for good in odd:
                on_misfit(f"{field}.{good}", row)
        return row

    by_good = {f"{field}.{good}": float for field in _INVENTORIES for good in goods}
    wide_pages = (list(map(widened, page)) for page in pages())
    return _Table("decisions", DECISION_COLUMNS | by_good, wide_pages)


def _inventory(text: str) -> dict[str, float] | None:
    try:
        return inventory_from(text)
    except MALFORMED:
        return None


def _with_progress(tables: list[_Table], run: Run, progress: Progress | None) -> list[_Table]:
    if progress is None:
        return tables
    length = run.last_step - run.first_step + 1

    def reported(number: int, pages: Pages) -> Pages:
        for page in pages:
            yield page
            progress(number * length + page[-1][0] - run.first_step + 1, len(tables) * length)

    return [replace(t, pages=reported(number, t.pages)) for number, t in enumerate(tables)]


def _write(table: _Table, path: Path, misfits: _Misfits) -> int:
    """Write a table in the format that its path ends in. Returns the number of rows."""
    rows = 0

    def pages() -> Pages:
        nonlocal rows
        for page in table.pages:
            rows += len(page)
            yield page

    if path.suffix == ".parquet":
        write_parquet(path, table.columns, pages(), partial(misfits.add, table.name))
    else:
        write_csv(path, table.columns, pages())
    return rows
