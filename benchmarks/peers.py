"""The other ways to record the same run, each lean or whole.

Lean, it stores positions, holdings, homes, partners, utility and resources. Whole, it also stores
targets, actions, intents, preference parameters, kinds, sight and trades, as our frames do.
"""

import json
import sqlite3
import time
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from vmt_recorder import FrameColumns, TradeRecord
from vmt_recorder.model.columns import STATE_FIELDS, AgentColumns, ResourceColumns, build_column
from vmt_recorder.model.values import number_column, text_column

_parameters: dict[int, tuple[Any, dict[str, float]]] = {}


def parameters_of(agent: Any) -> dict[str, float]:
    """Return an agent's utility parameters, cached because its utility function cannot change."""
    function = agent.utility_function
    if id(function) not in _parameters:
        _parameters[id(function)] = function, asdict(function)
    return _parameters[id(function)][1]


def trade_dicts(sim: Any) -> list[dict[str, Any]]:
    return [asdict(trade) for trade in sim.executor.get_trades_this_step()]


def frame_dict(sim: Any) -> dict[str, Any]:
    agents = [
        {
            "id": a.id,
            "x": a.x,
            "y": a.y,
            "carrying_inventory": a.carrying_inventory,
            "home_inventory": a.home_inventory,
            "home_x": a.home_x,
            "home_y": a.home_y,
            "partner_id": a.partner_id,
            "utility": a.utility,
            "utility_function_type": type(a.utility_function).__name__,
        }
        for a in sim.agents
    ]
    resources = [
        {
            "x": r.x,
            "y": r.y,
            "resource_type": r.resource_type,
            "remaining_quantity": r.remaining_quantity,
        }
        for r in sim.grid.resources
    ]
    return {"step": sim.steps, "agents": agents, "resources": resources}


def whole_frame_dict(sim: Any) -> dict[str, Any]:
    frame = frame_dict(sim)
    for fields, a in zip(frame["agents"], sim.agents, strict=True):
        fields["utility_parameters"] = parameters_of(a)
        fields["kind"], fields["sight"] = a.kind, a.sight
        d = a.last_decision
        fields["target_x"], fields["target_y"] = (d and d.target_position) or (None, None)
        fields["action"], fields["intent"] = d and d.action_type, d and d.intent
    frame["trades"] = trade_dicts(sim)
    return frame


def as_columns(packed: bytes) -> FrameColumns:
    """Decode another recorder's frame into the columns that the viewer draws."""
    frame = msgpack.unpackb(packed)
    agents, resources = frame["agents"], frame["resources"]
    keys = STATE_FIELDS | {"target_x": "target_x", "target_y": "target_y"}
    fields = {f: build_column(f, [a[k] for a in agents]) for f, k in keys.items() if k in agents[0]}
    x, y, quantity = (
        number_column([r[key] for r in resources]) for key in ("x", "y", "remaining_quantity")
    )
    kinds = text_column([r["resource_type"] for r in resources])
    trades = [TradeRecord(frame["step"], **trade) for trade in frame.get("trades", ())]
    tables = AgentColumns.from_columns(**fields), ResourceColumns(x, y, kinds, quantity)
    return FrameColumns(frame["step"], *tables, trades)


class PlainFrames:
    """Writes each frame as a zlib-compressed dict, and remembers its file offset."""

    def __init__(self, path: Path, *, whole: bool = False) -> None:
        self.path, self._file, self._offsets = path, path.open("wb"), [0]
        self._to_dict = whole_frame_dict if whole else frame_dict

    def write(self, sim: Any) -> None:
        self._file.write(zlib.compress(msgpack.packb(self._to_dict(sim))))
        self._offsets.append(self._file.tell())

    def close(self) -> None:
        self._file.write(msgpack.packb(self._offsets))
        self._file.close()

    def packed(self, file: Any, step: int) -> bytes:
        file.seek(self._offsets[step])
        return zlib.decompress(file.read(self._offsets[step + 1] - self._offsets[step]))


class PlainTables:
    """Writes one SQLite row per decision, indexed by step and agent, committed once a second."""

    def __init__(self, path: Path) -> None:
        self.path, self._connection, self._committed = path, sqlite3.connect(path), time.monotonic()
        self._connection.executescript("""
            PRAGMA synchronous = NORMAL;
            CREATE TABLE snapshots (step INTEGER PRIMARY KEY, data, timestamp);
            CREATE TABLE decisions (id INTEGER PRIMARY KEY AUTOINCREMENT, step, agent_id, x, y,
                carrying, home, utility REAL, type, target_x, target_y, resource, partner, give,
                receive, expected REAL, gain REAL, alternatives);
            CREATE TABLE trades (id INTEGER PRIMARY KEY AUTOINCREMENT, step, agent1, agent2,
                good1, good2, before1 REAL, after1 REAL, before2 REAL, after2 REAL);
            CREATE INDEX by_step ON decisions (step, agent_id);
            CREATE INDEX by_agent ON decisions (agent_id);
            CREATE INDEX trades_by_step ON trades (step);
        """)
        self._utilities: dict[int, float] = {}

    def write(self, sim: Any) -> None:
        step, insert = sim.steps, self._connection.executemany
        if step % 100 == 0:
            insert(
                "INSERT INTO snapshots VALUES (?, ?, ?)",
                [(step, msgpack.packb(frame_dict(sim)), time.ctime())],
            )
        if step:
            insert(
                f"INSERT INTO decisions VALUES (NULL{', ?' * 17})",
                [self._row(step, a) for a in sim.agents],
            )
            trades = [
                (
                    step,
                    t.agent1_id,
                    t.agent2_id,
                    t.good_from_agent1,
                    t.good_from_agent2,
                    t.agent1_utility_before,
                    t.agent1_utility_after,
                    t.agent2_utility_before,
                    t.agent2_utility_after,
                )
                for t in sim.executor.get_trades_this_step()
            ]
            insert(f"INSERT INTO trades VALUES (NULL{', ?' * 9})", trades)
        self._utilities = {agent.id: agent.utility for agent in sim.agents}
        if time.monotonic() - self._committed >= 1:
            self._connection.commit()
            self._committed = time.monotonic()

    def _row(self, step: int, a: Any) -> tuple[Any, ...]:
        d = a.last_decision
        state = a.x, a.y, json.dumps(a.carrying_inventory), json.dumps(a.home_inventory), a.utility
        aim = *(d.target_position or (None, None)), d.target_resource, d.partner_id, None, None
        value = d.expected_utility, a.utility - self._utilities[a.id], d.alternatives_considered
        return step, a.id, *state, d.action_type, *aim, *value

    def close(self) -> None:
        self._connection.commit()
        self._connection.close()


class McapFrames:
    """Writes each frame's dict as an MCAP message, in zstd chunks of the default size."""

    def __init__(self, path: Path, *, whole: bool = False) -> None:
        from mcap.writer import CompressionType, Writer

        self.path, self._file = path, path.open("wb")
        self._writer = Writer(self._file, compression=CompressionType.ZSTD)
        self._to_dict = whole_frame_dict if whole else frame_dict
        self._writer.start()
        self._channel = self._writer.register_channel("frames", "msgpack", 0)

    def write(self, sim: Any) -> None:
        self._writer.add_message(
            self._channel, sim.steps, msgpack.packb(self._to_dict(sim)), sim.steps
        )

    def close(self) -> None:
        self._writer.finish()
        self._file.close()


class RerunFrames:
    """Logs agents and resources to Rerun as two point clouds per step, and constants once."""

    def __init__(self, path: Path, *, whole: bool = False) -> None:
        import rerun

        self.path, self._rerun, self._whole = path, rerun, whole
        self._stream = rerun.RecordingStream("benchmark")
        self._stream.save(path)

    def write(self, sim: Any) -> None:
        rr, stream, agents, resources = self._rerun, self._stream, sim.agents, sim.grid.resources
        goods = sim.config.goods
        if sim.steps == 0:
            families = [type(a.utility_function).__name__ for a in agents]
            stream.log(
                "agents", rr.AnyValues(id=[a.id for a in agents], family=families), static=True
            )
            stream.log("homes", rr.Points2D([(a.home_x, a.home_y) for a in agents]), static=True)
        values = {
            "utility": np.array([a.utility for a in agents]),
            "partner": np.array(
                [-1 if a.partner_id is None else a.partner_id for a in agents], "i4"
            ),
            **{
                f"load {g}": np.array([a.carrying_inventory[g] for a in agents], "i4")
                for g in goods
            },
            **{f"store {g}": np.array([a.home_inventory[g] for a in agents], "i4") for g in goods},
        }
        kinds = np.array([r.resource_type == goods[1] for r in resources], "u2")
        amounts = np.array([r.remaining_quantity for r in resources], "i4")
        stream.set_time("step", sequence=sim.steps)
        stream.log(
            "agents",
            rr.Points2D(np.array([(a.x, a.y) for a in agents], "f4")),
            rr.AnyValues(**values),
        )
        cells = rr.Points2D(np.array([(r.x, r.y) for r in resources], "f4"), class_ids=kinds)
        stream.log("resources", cells, rr.AnyValues(quantity=amounts))
        if self._whole:
            self._write_the_rest(sim)

    def _write_the_rest(self, sim: Any) -> None:
        rr, agents = self._rerun, sim.agents
        if sim.steps == 0:
            given = list(map(parameters_of, agents))
            fixed = {
                name: [each.get(name, np.nan) for each in given] for name in set().union(*given)
            }
            fixed |= {"kind": [a.kind for a in agents], "sight": [a.sight for a in agents]}
            self._stream.log("agents", rr.AnyValues(**fixed), static=True)
            return
        decided = [a.last_decision for a in agents]
        targets = np.array([d.target_position or (np.nan, np.nan) for d in decided], "f4")
        words = {"action": [d.action_type for d in decided], "intent": [d.intent for d in decided]}
        self._stream.log("targets", rr.Points2D(targets), rr.AnyValues(**words))
        if trades := trade_dicts(sim):
            columns = {key: [trade[key] for trade in trades] for key in trades[0]}
            self._stream.log("trades", rr.AnyValues(**columns))

    def close(self) -> None:
        self._stream.flush()
        self._stream.disconnect()


class ParquetFrames:
    """A zstd Parquet file each for agents, resources and trades, written whole at the end.

    That is its smallest, but cannot be watched or recovered before then. Only its size counts.
    """

    def __init__(self, path: Path, *, whole: bool = False) -> None:
        self.path, self._to_dict = path, whole_frame_dict if whole else frame_dict
        self._tables: dict[str, list[dict[str, Any]]] = {}

    def write(self, sim: Any) -> None:
        frame = msgpack.unpackb(msgpack.packb(self._to_dict(sim)))
        step = frame.pop("step")
        for name, rows in frame.items():
            self._tables.setdefault(name, []).extend({"step": step, **row} for row in rows)

    def close(self) -> None:
        import pyarrow
        from pyarrow import parquet

        with self.path.open("wb") as file:
            for rows in self._tables.values():
                packed = pyarrow.BufferOutputStream()
                parquet.write_table(pyarrow.Table.from_pylist(rows), packed, compression="zstd")
                file.write(packed.getvalue())


class Floor:
    """A baseline that only reads the agents' and resources' attributes, and stores nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, sim: Any) -> object:
        agents = [
            (
                a.id,
                a.x,
                a.y,
                *a.carrying_inventory.values(),
                *a.home_inventory.values(),
                a.home_x,
                a.home_y,
                a.partner_id,
                a.utility,
                a.utility_function,
                a.kind,
                a.sight,
                (d := a.last_decision) and (d.action_type, d.intent, d.target_position),
            )
            for a in sim.agents
        ]
        return agents, [
            (r.x, r.y, r.resource_type, r.remaining_quantity) for r in sim.grid.resources
        ]

    def close(self) -> None:
        self.path.touch()
