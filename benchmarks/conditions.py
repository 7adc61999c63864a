"""Benchmark a search by condition against loading every agent and asking pandas."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from pandas import DataFrame

from benchmarks.measuring import in_turn, print_table, ratio, spread
from benchmarks.synthetic import record_crowd
from vmt_playback import open_run

HEADINGS = ["Agents × steps", "Condition", "`find`, s", "pandas, s", "pandas / `find`"]
APPLES = "carrying.apples"
IN_PANDAS: dict[str, Callable[[DataFrame], DataFrame]] = {
    "apples > 20 and x < 5": lambda table: table[(table[APPLES] > 20) & (table.x < 5)],
    "change(apples) > 0": lambda table: table[table.groupby("id")[APPLES].diff() > 0],
    "change(sum(apples)) > 2": lambda table: (
        table.groupby("step")[[APPLES]].sum().diff().query(f"`{APPLES}` > 2")
    ),
}


def rows(stem: Path, agents: int, steps: int) -> Iterator[list[str]]:
    record_crowd(stem, agents, steps, "SUMMARY")
    with open_run(stem) as run:
        for condition, select in IN_PANDAS.items():
            assert len(run.find(condition)) == len(select(run.agents()))
            tasks = {
                "find": lambda condition=condition: run.find(condition),
                "pandas": lambda select=select: select(run.agents()),
            }
            rounds = [in_turn(tasks, 1) for _ in range(3)]
            times = [spread(each[name] for each in rounds) for name in tasks]
            size = f"{agents:,} × {steps:,}"
            yield [size, f"`{condition}`", *times, ratio(rounds, "pandas", "find")]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        sizes = (10_000, 100), (100, 10_000), (10, 100_000)
        table = (row for size in sizes for row in rows(Path(folder) / str(size[0]), *size))
        print_table("Conditions (a million agent-steps)", HEADINGS, table)


if __name__ == "__main__":
    main()
