"""Time every command and public function on a small run, a wide one and a long one.

`python -m benchmarks.every_command WORD...` times only the cases with one of the words in their
names. Each key of `CASES` lists the public names that its case calls.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import vmt_playback as vmt
import vmt_recorder as recorder
import vmt_sim
from benchmarks import workloads as do
from benchmarks.measuring import in_turn, print_table, ratio, spread
from benchmarks.release import TODAY
from benchmarks.workloads import Workload, command, route
from vmt_recorder import testing

SIZES = {"small": (20, 100), "wide": (3_000, 20), "long": (8, 5_000)}
"""The number of agents and of steps in each run of `village.py`."""
_REPEAT_SECONDS = 0.3

COMMANDS = {
    "vmt scenarios": "",
    "vmt copy": "tax -o {out}",
    "vmt run": "baseline --agents {agents} --grid {side}x{side} --steps {few_steps} -o {out}",
    "vmt sweep": "baseline --seeds 1..2 --steps {few_steps} -o {out}",
    "vmt record": "{model} -o {out} -- {agents} {few_steps}",
    "vmt fork": "run --at {step} --set tax_rate=0.2 --script {script} -o {out}",
    "vmt import": "table.csv -o {out}",
    "vmt info": "run",
    "vmt find": "run 'money > 25' --all",
    "vmt why": "run --step {step} --agent 0 --script {script}",
    "vmt freeze": "run",
    "vmt diff": "run copy",
    "vmt diff (with a fork)": "run fork --agent 0",
    "vmt export": "run -o {out}",
    "vmt export (Parquet)": "run -o {out} --format parquet",
    "vmt verify": "run",
    "vmt repair": "run -o {out}",
    "vmt figure": "run world -o {out}.svg",
    "vmt share": "run -o {out}.html",
    "vmt video": "run -o {out}.mp4 --duration 1 --size 640x360",
    "vmt-playback": "run --step {step} --screenshot {out}.png",
}
ROUTES = (
    *("run", "frames?first={step}&last={step}", "account?step={step}&agent=0", "series"),
    *("metrics", "plots", "utility?agent=0", "diagram?name=economy&step={step}"),
    *("event?step={step}&agent=0", "matches?where=money>25", "history?overlay=network", "schema"),
)
CALLS: dict[str, Callable[[Workload], Any]] = {
    "vmt-explorer": lambda w: w.start_explorer(),
    "vmt collect, RemoteDebugRecorder": do.send_to_collector,
    "open_run, Run, Run.close": lambda w: vmt.open_run("run").close(),
    "Run.frame": lambda w: w.run.frame(w.step),
    "Run.explain": lambda w: w.run.explain(w.step, agent=0),
    "Run.agents": lambda w: w.run.agents(),
    "Run.decisions": lambda w: w.run.decisions(),
    "Run.trades": lambda w: w.run.trades(),
    "Run.transfers": lambda w: w.run.transfers(),
    "Run.links": lambda w: w.run.links(),
    "Run.steps": lambda w: w.run.steps(),
    "Run.find": lambda w: w.run.find("change(money) > 1 and health == 'ill'"),
    "Run.query": lambda w: w.run.query("SELECT name, avg(value) FROM attributes GROUP BY 1"),
    "figure": lambda w: vmt.figure(w.run, "economy"),
    "show": lambda w: vmt.show(w.run),
    "PlaybackViewer, PlaybackViewer.screenshot": do.take_screenshot,
    "analyze_freeze": lambda w: recorder.analyze_freeze("run", 1, w.steps),
    "RecordingComparator.compare": lambda w: recorder.RecordingComparator.compare("run", "fork"),
    "assert_goods_conserved": lambda w: testing.assert_goods_conserved("run"),
    "assert_trades_help_both": lambda w: testing.assert_trades_help_both("run"),
    "assert_unchanged": lambda w: testing.assert_unchanged("run", "money", "treasury"),
    "assert_no_freeze": lambda w: testing.assert_no_freeze("run"),
    "assert_same_run": lambda w: testing.assert_same_run("run", "copy"),
    "SimulationReplay, SimulationReplay.from_recording, SimulationReplay.step_to": do.replay,
    "fork (8 repeats)": do.fork_with_repeats,
    "run_sweep, open_sweep": do.sweep,
    "record, ObjectAdapter, HostAdapter": lambda w: w.record(w.out, w.few_steps),
    "auto_enable_recording, finalize_recording": do.record_by_default,
    "SimulationObserver, SimulationObserver.register_metric, SimulationObserver.recording_close, "
    "DebugRecorder.register_metric": do.observe,
    "record_frames": do.record_loop,
    "record_table": lambda w: vmt.record_table(w.table, w.out),
    "PlaybackRecorder, PlaybackRecorder.record_metadata, PlaybackRecorder.record_frame, "
    "PlaybackRecorder.flush, PlaybackRecorder.close": do.write_frames,
    "DebugRecorder, " + ", ".join(f"DebugRecorder.{n}" for n in do.ROW_METHODS): do.write_rows,
    "HistoryBuffer, HistoryBuffer.append, HistoryBuffer.get": do.keep_history,
    "PlaybackReader, PlaybackReader.close": lambda w: recorder.PlaybackReader(
        "run.vmtplay"
    ).close(),
    "PlaybackReader.get_frame, FrameColumns.to_frame": lambda w: w.playback.get_frame(w.step),
    "PlaybackReader.get_columns": lambda w: w.playback.get_columns(w.step),
    "PlaybackReader.step_at": lambda w: w.playback.step_at(w.step),
    "PlaybackReader.index_of": lambda w: w.playback.index_of(w.step),
    "PlaybackReader.refresh": lambda w: w.playback.refresh(),
    "FrameColumns.from_frame": lambda w: recorder.FrameColumns.from_frame(w.frames[-1]),
    "SimulationRecording, SimulationRecording.load, SimulationRecording.close": lambda w: (
        recorder.SimulationRecording.load("run.vmtrec").close()
    ),
    "load_scenario, scenario_names": lambda w: [*map(vmt.load_scenario, vmt_sim.scenario_names())],
    "Scenario.to_dict, Scenario.from_dict": lambda w: w.scenario.from_dict(w.scenario.to_dict()),
    "SimulationCoordinator, SimulationCoordinator.from_config, SimulationCoordinator.step, "
    "SimulationCoordinator.serialize": do.simulate,
}
QUERIES: dict[str, Callable[[Workload], tuple[Any, ...]]] = {
    **dict.fromkeys(("get_metadata", "trades", "transfers", "step_summaries"), lambda w: ()),
    **dict.fromkeys(("phases", "metric_names", "price_series", "welfare_series"), lambda w: ()),
    **dict.fromkeys(("decision", "options_at_step"), lambda w: (w.step, 0)),
    **dict.fromkeys(("agent_history", "agent_utility_series"), lambda w: (0,)),
    **{
        f"{what}_at_step": lambda w: (w.step,)
        for what in ("decisions", "trades", "partnerships", "events", "calls", "snapshot")
    },
    "trade_network": lambda w: (),
    "metric_series": lambda w: ("treasury",),
    "query": lambda w: ("SELECT * FROM trades",),
}
"""The arguments of each method of `SimulationRecording`."""

CASES: dict[str, Callable[[Workload], Any]] = {
    **{name: command(f"{name.partition(' (')[0]} {words}") for name, words in COMMANDS.items()},
    **CALLS,
    **{f"/api/{path.partition('?')[0]}": route(path) for path in ROUTES},
    **{f"SimulationRecording.{name}": do.query(name, each) for name, each in QUERIES.items()},
}
NOT_TIMED = {
    "It only holds its arguments.": (
        *("PlaybackFrame", "PlaybackAgentState", "PlaybackResourceState", "FrameColumns"),
        *("WorldSnapshot", "DecisionRecord", "TradeRecord", "TransferRecord", "PartnershipRecord"),
        *("OrderRecord", "OptionRecord", "Market", "Policy", "Phase"),
    ),
    "It is a hook that the user writes, and so takes the time of their code.": (
        *(f"HostAdapter.{name}" for name in ("agents", "resources", "trades", "transfers")),
        *(f"HostAdapter.{name}" for name in ("market_orders", "model_values", "reasons")),
        *(f"HostAdapter.{name}" for name in ("options", "phase", "metadata", "steps_taken")),
        *("HostAdapter.traced_functions", "ArrayAdapter.arrays"),
    ),
    "`other_models` times it against Mesa's own collector.": ("MesaAdapter",),
    "It lasts until the user closes the window. `drawing` times its frames.": (
        "PlaybackViewer.run",
    ),
}


def seconds(case: Callable[[Workload], Any], workload: Workload) -> float:
    """Return the least wall time of up to three calls, each on newly opened files."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < _REPEAT_SECONDS:
        with workload.opened():
            start = time.perf_counter()
            result = case(workload)
            if isinstance(result, Iterator):
                list(result)
            times.append(time.perf_counter() - start)
    return min(times)


def case_rows(folder: Path, names: list[str]) -> Iterator[list[str]]:
    """Yield each case's time on each run, and how that compares with recording the run."""
    columns = []
    for size, (agents, steps) in SIZES.items():
        (folder / size).mkdir()
        with chdir(folder / size), Path(os.devnull).open("w") as quiet:
            with (
                redirect_stdout(quiet),
                redirect_stderr(quiet),
                Workload(agents, steps) as workload,
            ):
                times = [seconds(CASES[name], workload) for name in names]
            columns.append([f"{t:.3f} ({t / workload.recording_seconds:.2f}×)" for t in times])
    for name, *cells in zip(names, *columns, strict=True):
        yield [f"`{name.partition(',')[0]}`", *cells]


def reading_rows(folder: Path) -> Iterator[list[str]]:
    """Yield the time of each command that reads all of `benchmark`, over that of recording it."""
    lines = {
        "run": "vmt run benchmark -o a --force",
        "verify": "vmt verify a",
        "diff": "vmt diff a b",
        "export": "vmt export a -o tables --force",
    }
    with chdir(folder):
        do.run_command("vmt run benchmark -o b")
        tasks = {name: lambda line=line: do.run_command(line) for name, line in lines.items()}
        rounds = [in_turn(tasks, 1) for _ in range(3)]
    for name in lines:
        yield [f"`vmt {name}`", spread(each[name] for each in rounds), ratio(rounds, name, "run")]


def main() -> None:
    TODAY.compile()
    words = sys.argv[1:]
    names = [name for name in CASES if not words or any(word in name for word in words)]
    with TemporaryDirectory() as folder:
        if not words:
            headings = ["Command", "Seconds", "Over recording it"]
            print_table("Reading all of `benchmark`", headings, reading_rows(Path(folder)))
        sizes = [f"{agents:,} agents × {steps:,} steps" for agents, steps in SIZES.values()]
        title = "Every command and function, in seconds (and over recording the run)"
        print_table(title, ["Case", *sizes], case_rows(Path(folder), names))


if __name__ == "__main__":
    main()
