"""Time `vmt import` of a million rows against pandas reading the same file.

Each is timed as a whole program, as a user waits for it, and as a call in a running process.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measuring import in_turn, print_table, ratio, spread
from benchmarks.release import TODAY
from vmt_cli.importing import import_files
from vmt_recorder.tables import ImportOptions

_ROUNDS = 5


def _walkers(steps: int, agents: int) -> pd.DataFrame:
    """Return a table of random walkers, each with a wealth and a state, and a price per step."""
    rng, rows = np.random.default_rng(1), steps * agents
    x, y = (rng.normal(size=(steps, agents)).cumsum(axis=0).ravel() for _ in "xy")
    keys = {"step": np.arange(steps).repeat(agents), "id": np.tile(np.arange(agents), steps)}
    values = {"wealth": rng.integers(0, 100, rows), "state": rng.choice(["rich", "poor"], rows)}
    return pd.DataFrame(
        {**keys, "x": x, "y": y, **values, "price": rng.random(steps).repeat(agents)}
    )


def _tables() -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Yield a description, a file suffix and a table."""
    square = _walkers(1_000, 1_000)
    yield "1,000 agents × 1,000 steps", "csv", square
    on_grid = square.drop(columns=["state", "price"]).astype({"x": int, "y": int})
    yield "The same, in small whole numbers", "csv", on_grid
    dates = pd.date_range("2020-01-01", periods=1_000).strftime("%Y-%m-%d")
    log = square.assign(step=dates[square.step], id="agent-" + square.id.astype(str))
    log = log.rename(columns={"step": "date"}).sample(frac=1, random_state=1)
    yield "The same, shuffled, with dates and text ids", "csv", log
    yield "100,000 agents × 10 steps", "csv", _walkers(10, 100_000)
    yield "20 agents × 50,000 steps", "csv", _walkers(50_000, 20)
    yield "1,000 agents × 1,000 steps, as Parquet", "parquet", square
    yield "100 agents × 1,000 steps, as a workbook", "xlsx", _walkers(1_000, 100)


def _measure(title: str, suffix: str, table: pd.DataFrame, folder: Path) -> list[str]:
    path, kind = folder / f"table.{suffix}", {"xlsx": "excel"}.get(suffix, suffix)
    getattr(table, f"to_{kind}")(path, index=False)
    engine = {"engine": "calamine"} if kind == "excel" else {}
    program = f"import pandas; pandas.read_{kind}({path.name!r}, **{engine})"
    contenders = {
        "pandas program": lambda: TODAY.python("-c", program, cwd=folder),
        "our program": lambda: TODAY.vmt("import", path.name, "-o", "run", "--force", cwd=folder),
        "pandas call": lambda: getattr(pd, f"read_{kind}")(path, **engine),
        "our call": lambda: import_files([path], ImportOptions(), folder / "run", force=True),
    }
    rounds = [in_turn(contenders, 1) for _ in range(_ROUNDS)]
    cells = [title]
    for way in ("program", "call"):
        seconds = spread((each[f"our {way}"] for each in rounds), unit=" s")
        cells += [seconds, ratio(rounds, f"our {way}", f"pandas {way}")]
    return cells


if __name__ == "__main__":
    chosen = (each for each in _tables() if all(word in each[0] for word in sys.argv[1:]))
    headings = "Table", "`vmt import`", "Over pandas’", "As a call", "Over pandas’"
    with TemporaryDirectory() as folder:
        rows = (_measure(*each, Path(folder)) for each in chosen)
        print_table(f"Importing, against pandas {pd.__version__}", headings, rows)
