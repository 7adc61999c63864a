"""The other ways to record the same run. Each stores positions, holdings, partners and utility.

None stores targets, actions, intents, preference parameters or trades in its frames, as we do.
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

from vmt_recorder import PlaybackAgentState, PlaybackFrame, PlaybackResourceState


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


def full_frame_dict(sim: Any) -> dict[str, Any]:
    """With everything else that a frame of ours holds."""
    frame = frame_dict(sim)
    for fields, a in zip(frame["agents"], sim.agents, strict=True):
        fields |= {
            "utility_parameters": asdict(a.utility_function),
            "kind": a.kind,
            "sight": a.sight,
        }
        if d := a.last_decision:
            fields |= {"target": d.target_position, "action": d.action_type, "intent": d.intent}
    return frame | {"trades": [asdict(trade) for trade in sim.executor.get_trades_this_step()]}


def drawable(packed: bytes) -> PlaybackFrame:
    frame = msgpack.unpackb(packed)
    agents = [PlaybackAgentState(**agent) for agent in frame["agents"]]
    resources = [PlaybackResourceState(**resource) for resource in frame["resources"]]
    return PlaybackFrame(frame["step"], agents, resources)


class PlainFrames:
    """A zlib-compressed dict a frame, with the offset of each."""

    def __init__(self, path: Path, to_dict: Any = frame_dict) -> None:
        self.path, self._file, self._offsets = path, path.open("wb"), [0]
        self._to_dict = to_dict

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
    """One wide SQLite row a decision, indexed by step and by agent, committed once a second."""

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
    """The same dicts as MCAP messages, in zstd chunks of its default size."""

    def __init__(self, path: Path) -> None:
        from mcap.writer import CompressionType, Writer

        self.path, self._file = path, path.open("wb")
        self._writer = Writer(self._file, compression=CompressionType.ZSTD)
        self._writer.start()
        self._channel = self._writer.register_channel("frames", "msgpack", 0)

    def write(self, sim: Any) -> None:
        self._writer.add_message(
            self._channel, sim.steps, msgpack.packb(frame_dict(sim)), sim.steps
        )

    def close(self) -> None:
        self._writer.finish()
        self._file.close()


class RerunFrames:
    """Two point clouds a step with their values as columns, and what never changes logged once."""

    def __init__(self, path: Path) -> None:
        import rerun

        self.path, self._rerun = path, rerun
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

    def close(self) -> None:
        self._stream.flush()
        self._stream.disconnect()


class Floor:
    """Merely reads the attributes of a frame off the agents and resources, and keeps nothing."""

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
