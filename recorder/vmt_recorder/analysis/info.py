"""The summary of a run that `vmt info` prints."""

import math
import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from vmt_recorder.analysis.anomalies import find_anomalies
from vmt_recorder.model.world import metadata_names
from vmt_recorder.progress import Progress
from vmt_recorder.run.lineage import read_forks
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.stocks import means_over_time
from vmt_recorder.wording import format_command, format_file_size, next_commands

_METADATA_KEYS = ("run_id", "scenario_name", "title", "seed", "host", "created", "script")
_WORLD_KEYS = ("grid_width", "grid_height", "num_agents", "goods", "parameters")
_ACTIVITY_KEYS = ("first_step", "last_step", "trades", "active_share")
_DEBUG_FILE_KEYS = ("level", "host_seconds", "recorder_seconds")
_MAX_LISTED = 24
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def collect_run_facts(run: RunReader) -> dict[str, Any]:
    """Return a run's main facts as plain data, with None for each fact that was not recorded."""
    metadata = run.metadata
    facts: dict[str, Any] = {key: metadata.get(key) for key in (*_METADATA_KEYS, *_WORLD_KEYS)}
    facts |= dict.fromkeys((*_ACTIVITY_KEYS, *_DEBUG_FILE_KEYS, "playback", "debug", "clock"))
    facts |= {"phases": [], "changes": [], "metrics": [], "omissions": list(run.omissions)}
    facts["forks"] = [asdict(fork) for fork in read_forks(metadata)]
    if (debug := run.debug) is not None:
        facts["host_seconds"], facts["recorder_seconds"] = debug.timing() or (None, None)
        facts |= {"debug": _path_and_size(debug.filepath), "level": run.level.name}
        facts["metrics"] = run.series_names()
    if (frames := run.playback) is not None:
        state = {"frames": len(frames), "complete": frames.complete}
        facts["playback"] = _path_and_size(frames.filepath) | state
    if run.has_frames:
        facts |= {"first_step": run.first_step, "last_step": run.last_step, **_activity_facts(run)}
        facts["phases"] = [{"step": step, "name": phase.name} for step, phase in run.phases]
        facts["changes"] = [{"step": change.step, "name": change.name} for change in run.changes]
    samples = (each.agents for each in run.sample_frames()) if run.has_frames else ()
    names = (name for each in samples for name in (*each.attributes, *each.states, *each.links))
    facts["agent_values"] = sorted(set(names))
    if clock := run.clock:
        first, last = (clock.format_time(time) for time in clock.times[[0, -1]].tolist())
        facts["clock"] = {"name": clock.name, "first": first, "last": last}
    return facts | {"means_over_time": means_over_time(run)}


def collect_anomalies(run: RunReader, script: object, progress: Progress) -> list[dict[str, Any]]:
    """Return the run's likely faults as plain data, each with the commands to go on with."""
    found = []
    for step, agent_id, name, _, text in find_anomalies(run, progress) if run.has_frames else ():
        commands = next_commands(run.path, step, run.names.as_option(agent_id), name, script)
        found.append(
            {"step": step, "agent": agent_id, "name": name, "text": text, "next": commands}
        )
    return found


def _path_and_size(path: str) -> dict[str, Any]:
    return {"path": path, "bytes": Path(path).stat().st_size}


def _activity_facts(run: RunReader) -> dict[str, Any]:
    """Return the run's number of trades, and the share of agent-steps with any activity."""
    trades = active = agents = 0.0
    for summaries in run.summaries(run.first_step + 1, run.last_step):
        trades += np.nansum(summaries.trade_count)
        active, agents = active + summaries.active.sum(), agents + summaries.agent_count.sum()
    known = math.isfinite(trades + agents) and 0 <= active <= agents and agents > 0
    trade_count = int(trades) if known and run.reports_trades else None
    return {"trades": trade_count, "active_share": float(active / agents)} if known else {}


def format_run_facts(facts: dict[str, Any]) -> str:
    """Format a run's facts one to a line, replacing control characters that came from its files."""
    lines = (f"{label:<10} {text}" for label, text in _fact_lines(facts) if text not in (None, ""))
    return "\n".join(_CONTROL_CHARACTERS.sub(" ", line) for line in lines)


def _fact_lines(facts: dict[str, Any]) -> Iterator[tuple[str, object]]:
    """Yield (label, text) for each line that `vmt info` prints about a run."""
    yield "Scenario", facts["title"] or facts["scenario_name"]
    yield "Seed", facts["seed"]
    if isinstance(script := facts["script"], dict):
        arguments = metadata_names(script, "arguments")
        command = format_command(script.get("name"), *arguments)
        yield "Script", f"{command} (vmt record --seed {script.get('seed')})"
    yield "Simulator", facts["host"]
    yield "Recorded", facts["created"]
    if facts["grid_width"] and facts["grid_height"]:
        yield "World", f"{facts['grid_width']} x {facts['grid_height']}"
    yield "Agents", facts["num_agents"]
    yield "Values", ", ".join(facts["agent_values"])
    if isinstance(facts["goods"], list):
        yield "Goods", ", ".join(map(str, facts["goods"]))
    if isinstance(parameters := facts["parameters"], dict):
        yield "Parameters", _shorten([f"{name} = {value}" for name, value in parameters.items()])
    if facts["last_step"] is not None:
        yield "Steps", f"{facts['first_step']:,} to {facts['last_step']:,}"
    if clock := facts["clock"]:
        yield "Clock", f"{clock['name']}, from {clock['first']} to {clock['last']}"
    if facts["active_share"] is not None:
        trades, suffix = facts["trades"], " recorded" if facts["omissions"] else ""
        yield "Trades", "not reported" if trades is None else f"{trades:,}{suffix}"
        share = facts["active_share"]
        yield "Activity", f"agents moved, changed or acted in {share:.1%} of their steps"
    yield "Phases", "; ".join(f"{p['name']} from step {p['step']:,}" for p in facts["phases"])
    yield "Changes", "; ".join(f"{c['name']} at step {c['step']:,}" for c in facts["changes"])
    forks = reversed(facts["forks"])
    parents = (f"{fork['parent_name']}, after step {fork['step']:,}" for fork in forks)
    yield "Fork of", "; itself of ".join(parents)
    yield "Metrics", _shorten(facts["metrics"])
    for index, (name, mean) in enumerate([*facts["means_over_time"].items()][:_MAX_LISTED]):
        yield "" if index else "Means", f"{name}: {mean:.6g} over time"
    yield from _recording_lines(facts)
    for anomaly in facts.get("anomalies", ()):
        yield "Warning", anomaly["text"]
        yield from (("", line) for line in anomaly["next"])


def _shorten(items: list[str]) -> str:
    more = f", and {len(items) - _MAX_LISTED:,} more in --json" if items[_MAX_LISTED:] else ""
    return ", ".join(items[:_MAX_LISTED]) + more


def _recording_lines(facts: dict[str, Any]) -> Iterator[tuple[str, object]]:
    """Yield (label, text) for the time spent recording, the two files, and what they lack."""
    if host := facts["host_seconds"]:
        recorder = facts["recorder_seconds"]
        share = f"{recorder / (host + recorder):.1%} of the total"
        yield "Time", f"{host:.2f} s simulating, {recorder:.2f} s recording ({share})"
    if file := facts["playback"]:
        state = "" if file["complete"] else ", not closed: still running, or crashed"
        size = format_file_size(file["bytes"])
        yield "Frames", f"{file['path']} ({size}, {file['frames']:,} frames{state})"
    if file := facts["debug"]:
        yield "Decisions", f"{file['path']} ({format_file_size(file['bytes'])}, {facts['level']})"
    for index, sentence in enumerate(facts["omissions"]):
        yield "" if index else "Omissions", sentence
