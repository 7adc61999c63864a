"""Importing files for `vmt import` and for the window, which does it in a subprocess."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vmt_cli.terminal import print_message
from vmt_recorder import tables
from vmt_recorder.child_process import ChildProcess, receive_request, report_to_parent
from vmt_recorder.errors import RecordingError
from vmt_recorder.settings import RecordingSettings
from vmt_recorder.signatures import run_paths, strip_run_suffix
from vmt_recorder.tables import ChoiceNeededError, ImportOptions
from vmt_recorder.wording import format_number

_ROBOTS_SUFFIX = "-robots"


class ImportResult(NamedTuple):
    """What an import wrote. `run` and `robots` are `.vmtplay` files, and `report` is for the user.

    For a class's market, `rounds` has the headings and the rows of a table of results.
    """

    run: Path
    robots: Path | None
    report: list[str]
    rounds: tuple[list[str], list[list[str]]] | None = None

    @property
    def saved(self) -> list[Path]:
        return [path for run in (self.run, self.robots) if run for path in run_paths(run)]


def import_files(
    files: Sequence[Path],
    options: ImportOptions,
    stem: Path,
    *,
    robots: bool | None = False,
    force: bool = False,
) -> ImportResult:
    """Write files as the run `stem`. If `robots` is None, they play wherever they can."""
    destination = tables.import_destination(stem, overwrite=force)
    found = tables.read_files(files, options)
    if not isinstance(found, tables.ClassMarket):
        if robots:
            raise RecordingError(
                "--robots needs a class’s market. Name its traders with --traders."
            )
        return ImportResult(tables.write_run(found, destination), None, found.report)
    name, markets = files[0].absolute().stem, [found]
    runs = [(tables.class_run(found, f"Class market: {name}"), destination)]
    if robots is not False:
        from vmt_cli.robots import play_with_robots

        beside = tables.import_destination(_robots_stem(stem), overwrite=force)
        markets.append(play_with_robots(found))
        runs.append((tables.class_run(markets[1], f"Robots: {name}"), beside))
    run, *others = (tables.write_run(*each) for each in runs)
    return ImportResult(run, next(iter(others), None), [*found.report], _results_table(markets))


def unused_stem(file: Path) -> Path:
    """Return a stem in the folder of recordings, named after `file`, that no run has yet."""
    folder, name = RecordingSettings.from_environment().playback_folder, file.absolute().stem
    stems = (folder / (f"{name}-{number}" if number > 1 else name) for number in range(1, 10**9))
    return next(s for s in stems if not any(_is_taken(each) for each in (s, _robots_stem(s))))


def _is_taken(stem: Path) -> bool:
    return any(path.exists() for path in run_paths(stem))


def _robots_stem(stem: Path) -> Path:
    return Path(f"{strip_run_suffix(stem)}{_ROBOTS_SUFFIX}")


def _results_table(markets: list["tables.ClassMarket"]) -> tuple[list[str], list[list[str]]]:
    """Return the headings and rows of each round's results, for the class and any robots."""
    headings = ["Round", "Theory", "Traded", "Efficiency", "Robots traded", "Efficiency"]
    rows = []
    for rounds in zip(*(market.rounds for market in markets), strict=True):
        rows.append([str(rounds[0].number), rounds[0].describe_equilibrium()])
        for results in (each.results() for each in rounds):
            price, share = results.get("buyers_price"), results.get("efficiency")
            mean = "" if price is None else f" at a mean of {format_number(price)}"
            rows[-1] += [
                f"{results['units_sold']:,.0f}{mean}",
                "–" if share is None else f"{share:.1f}%",
            ]
    return headings[: len(rows[0])], rows


class ImportProcess(ChildProcess):
    """A subprocess that imports files into the folder of recordings."""

    def __init__(self, files: Sequence[Path], options: ImportOptions) -> None:
        super().__init__(__name__, "The import")
        self.send_request((files, options))

    @property
    def runs(self) -> list[Path]:
        """The `.vmtplay` that was written, and then that of any robots."""
        return list(self.reports.get("runs", ()))

    @property
    def question(self) -> ChoiceNeededError | None:
        """What the user must choose before the files can be read, or None."""
        return ChoiceNeededError(*self.reports["question"]) if "question" in self.reports else None

    @property
    def summary(self) -> str:
        return str(self.reports.get("summary", ""))


def serve() -> None:
    """Import the files that the parent process names. This runs in the subprocess."""
    (files, options), _ = receive_request()
    try:
        result = import_files(files, options, unused_stem(files[0]), robots=None)
        print_message("\n".join(result.report))
        runs = [*filter(None, (result.run, result.robots))]
        report_to_parent(runs=runs, summary=result.report[0])
    except ChoiceNeededError as error:
        report_to_parent(question=(error.cause, "", error.option, error.question))
    except (RecordingError, OSError) as error:
        report_to_parent(error=str(error))
