"""What is recorded does not depend on which steps are worked on together."""

import random
import signal
from types import SimpleNamespace as Thing

import numpy as np
import pytest

from tests.formats.test_independent_reader import assert_agrees, read_by_index
from tests.runs import advance, debug_of, exactly, playback_of, simulation
from vmt_recorder import (
    ArrayAdapter,
    DebugRecorder,
    HostAdapter,
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackReader,
    PlaybackRecorder,
    SimulationObserver,
    record,
)
from vmt_recorder.formats import file_writer
from vmt_recorder.formats.vmtrec.rows import RowBuilder
from vmt_recorder.model.steps import StepTable
from vmt_recorder.run.reader import open_reader


class Village:
    """Agents are born, die, move, pair, swap and gather at random, and report none of it."""

    def __init__(self, seed):
        self.chance, self.born = random.Random(seed), 0
        self.executor, self.grid = Thing(agents=[]), Thing(resources=[])
        self.swaps = []

    def step(self):
        chance, agents = self.chance, self.executor.agents
        free = {agent.id: agent for agent in agents}
        self.swaps.append([])
        for agent in list(agents):
            if agent.id not in free:
                continue
            del free[agent.id]
            if (other := free.pop(agent.partner_id, None)) is not None:
                self._swap(agent, other)
            elif free and chance.random() < 0.2:
                other = free.pop(chance.choice(list(free)))
                agent.partner_id, other.partner_id = other.id, agent.id
            elif chance.random() < 0.1:
                agents.remove(agent)
            else:
                agent.x += chance.randrange(2)
                agent.carrying_inventory["tea"] += chance.randrange(2)
        for _ in range(chance.randrange(3)):
            self.born += 1
            held, id = {"tea": 9, "fish": 9}, self.born * 10**10
            agents.append(Thing(id=id, x=0, y=0, partner_id=None, carrying_inventory=held))

    def _swap(self, agent, other):
        if other.partner_id == agent.id:
            for who, amount in ((agent, 1), (other, -1)):
                who.carrying_inventory["tea"] += amount
                who.carrying_inventory["fish"] -= amount
            self.swaps[-1].append((agent.id, other.id))
        agent.partner_id = other.partner_id = None


class VillageAdapter(HostAdapter):
    def agents(self):
        return [
            PlaybackAgentState(
                a.id, a.x, a.y, attributes={"tea": tea} if tea % 3 else {}, states={"x": str(a.x)}
            )
            for a in self.host.executor.agents
            for tea in [a.carrying_inventory["tea"]]
        ]


def contents(stem, seed, adapter, *, together):
    village, edits = Village(seed), random.Random(seed)
    writers = DebugRecorder(debug_of(stem)), PlaybackRecorder(playback_of(stem))
    observer = SimulationObserver(village, *writers, adapter=adapter)
    for step in range(1, 41):
        if village.executor.agents and edits.random() < 0.2:
            edits.choice(village.executor.agents).y += 1
        village.step()
        for writer in writers if step % together == 0 else ():
            writer.flush()
    observer.recording_close()
    views = ("decisions", "events", "trades", "attributes", "agents")
    with open_reader(stem) as run:
        rows = {v: sorted(run.debug.query(f"SELECT * FROM {v}").rows, key=repr) for v in views}
        summaries = list(run.debug.step_summaries()), list(run.step_summaries(0, 40))
        return village, list(run.playback), rows, summaries


@pytest.mark.parametrize("adapter", [None, VillageAdapter])
@pytest.mark.parametrize("seed", range(3))
def test_steps_give_the_same_files_singly_and_in_blocks(tmp_path, seed, adapter):
    village, *singly = contents(tmp_path / "singly", seed, adapter, together=1)
    _, frames, rows, summaries = contents(tmp_path / "blocks", seed, adapter, together=100)
    assert singly == [frames, rows, summaries]
    assert {"birth", "death", "edit"} <= {row[2] for row in rows["events"]}
    if adapter is None:
        assert any(village.swaps)
        found = [[(t.agent1_id, t.agent2_id) for t in frame.trades] for frame in frames[1:]]
        assert found == village.swaps


class Diary(HostAdapter):
    """One agent, with a long new text at every step."""

    def agents(self):
        text = random.Random(self.host.steps).randbytes(40).hex()
        return [PlaybackAgentState(1, self.host.steps, 0, states={"entry": text})]


def record_diary(stem, steps, *, debug=True):
    host = Thing(steps=0)
    host.step = lambda: setattr(host, "steps", host.steps + 1)
    recorder = DebugRecorder(debug_of(stem)) if debug else None
    playback = PlaybackRecorder(playback_of(stem))
    return advance(SimulationObserver(host, recorder, playback, adapter=Diary), steps), playback


@pytest.fixture
def no_timed_flush(monkeypatch):
    monkeypatch.setattr(file_writer, "FLUSH_SECONDS", 1e6)


def test_both_files_are_written_from_one_table_of_each_batch(tmp_path, monkeypatch, no_timed_flush):
    sizes = []
    monkeypatch.setattr(file_writer, "StepTable", lambda c: sizes.append(len(c)) or StepTable(c))
    record_diary(tmp_path / "run", 300)[0].recording_close()
    assert sizes == [1, 128, 128, 44]
    with open_reader(tmp_path / "run") as run:
        assert [frame.agents[0].x for frame in run.playback] == list(range(301))
        assert [d.position[0] for d in run.debug.agent_history(1)] == list(range(1, 301))


def test_a_block_sliced_from_a_batch_holds_only_its_own_text(tmp_path, no_timed_flush):
    for name in ("paired", "alone"):
        record_diary(tmp_path / name, 256, debug=name == "paired")[0].recording_close()
    paired, alone = playback_of(tmp_path / "paired"), playback_of(tmp_path / "alone")
    with PlaybackReader(paired) as one, PlaybackReader(alone) as other:
        assert list(one) == list(other)
    assert paired.stat().st_size < 1.05 * alone.stat().st_size


def test_a_frame_given_by_hand_during_a_run_goes_to_the_playback_file_only(tmp_path):
    observer, playback = record_diary(tmp_path / "run", 3)
    playback.record_frame(9, PlaybackFrame(9, [PlaybackAgentState(1, 9, 9)], []))
    observer.recording_close()
    with open_reader(tmp_path / "run") as run:
        assert ([frame.step for frame in run.playback], run.debug.last_step) == ([0, 1, 2, 3, 9], 3)


def test_ctrl_c_during_a_flush_repeats_no_trade(tmp_path, monkeypatch):
    def interrupting(*arguments, **options):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)
        RowBuilder.add_steps(*arguments, **options)

    recorder = DebugRecorder(debug_of(tmp_path / "run"))
    observer = advance(SimulationObserver(simulation("edgeworth"), recorder), 30)
    monkeypatch.setattr(RowBuilder, "add_steps", interrupting)
    with pytest.raises(KeyboardInterrupt):
        recorder.flush()
    observer.recording_close()
    with open_reader(tmp_path / "run") as run:
        assert run.debug.query("SELECT count(*) FROM trades").rows == [(17,)]


class Cloud(ArrayAdapter):
    def arrays(self):
        return dict(zip(("x", "y", "z"), self.host.seen[-1], strict=True))


def bytes_a_value(stem, draw):
    """Records 2,000 agents with new values at each step, and checks that they read back."""
    chance = np.random.default_rng(0)
    host = Thing(seen=[draw(chance, (3, 2_000))])
    host.step = lambda: host.seen.append(draw(chance, (3, 2_000)))
    with record(host, stem, adapter=Cloud):
        advance(host, 5)
    with open_reader(stem) as run:
        for step, values in enumerate(host.seen):
            agents = run.playback.get_columns(step).agents
            found = [agents.x.tolist(), agents.y.tolist(), agents.attributes["z"].tolist()]
            assert exactly(found) == exactly(values.tolist())
    assert_agrees(playback_of(stem), read_by_index)
    return playback_of(stem).stat().st_size / np.size(host.seen)


def with_oddities(chance, shape):
    values = chance.normal(size=shape)
    values[0, :5] = np.nan, np.inf, -0.0, 2.0**53, 0.5
    values[2] = values[2].round(1)
    return values


@pytest.mark.parametrize(
    ("draw", "most"),
    [
        (lambda chance, shape: chance.uniform(0, 100, shape), 7.8),
        (lambda chance, shape: chance.choice(np.sqrt(np.arange(500)), shape), 2.5),
        (lambda chance, shape: np.tile(chance.uniform(0, 100, shape[1]), (3, 1)), 4.6),
        (lambda chance, shape: chance.integers(0, 256, shape).astype(float), 1.5),
        (with_oddities, 6),
    ],
)
def test_noise_is_stored_exactly_and_repeats_among_it_still_shrink(tmp_path, draw, most):
    assert bytes_a_value(tmp_path / "run", draw) < most
