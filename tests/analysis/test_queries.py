import math
from collections import Counter
from statistics import fmean

import pytest

from tests.analysis.planting import record_with
from tests.runs import advance, exactly, simulation
from vmt_recorder import PlaybackReader, RecordingError, SimulationRecording
from vmt_recorder.formats.vmtrec import pages
from vmt_recorder.run.rebuilt_frames import RebuiltFrames


@pytest.fixture
def recording(market, monkeypatch):
    monkeypatch.setattr(pages, "_PAGE_ROWS", 110)
    monkeypatch.setattr(pages, "_PAGE_STEPS", 7)
    with SimulationRecording(f"{market}.vmtrec") as opened:
        yield opened


@pytest.fixture(scope="module")
def lived():
    """The trades and the utilities of steps 5 to 40, straight from the simulation."""
    sim = advance(simulation("market"), 4)
    return {
        step: (advance(sim, 1).executor.get_trades_this_step(), [a.utility for a in sim.agents])
        for step in range(5, 41)
    }


def test_the_trade_network_counts_each_pairs_trades_in_the_range(recording, lived):
    made = [(step, t.agent1_id, t.agent2_id) for step, (trades, _) in lived.items() for t in trades]
    links = recording.trade_network(5, 40)
    assert {(k.agent1_id, k.agent2_id): k.trades for k in links} == Counter(m[1:] for m in made)
    assert links[0].trades == max(link.trades for link in links)
    for link in links:
        steps = [m[0] for m in made if m[1:] == (link.agent1_id, link.agent2_id)]
        assert (link.first_step, link.last_step) == (steps[0], steps[-1])


def test_prices_and_welfare_are_those_of_the_simulation(recording, lived):
    def total(good, trades):
        sides = ((t.good_from_agent1 == good, t) for t in trades)
        return sum(
            t.quantity_from_agent1 if first else t.quantity_from_agent2 for first, t in sides
        )

    prices = {s: total("fish", ts) / total("apples", ts) for s, (ts, _) in lived.items() if ts}
    assert dict(recording.price_series(5, 40)) == pytest.approx(prices)
    welfare = {step: fmean(utilities) for step, (_, utilities) in lived.items()}
    assert dict(recording.welfare_series(5, 40)) == pytest.approx(welfare)


def test_frames_rebuilt_from_decisions_are_the_recorded_frames(recording, market):
    with PlaybackReader(f"{market}.vmtplay") as reader:
        rebuilt = [RebuiltFrames(recording).frame(step) for step in (0, 1, 17, 51, 99, 100, 150)]
        rebuilt += RebuiltFrames(recording).frames(9, 30)
        assert len(rebuilt) == 29
        for frame in rebuilt:
            assert exactly(frame.to_frame()) == exactly(reader.get_frame(frame.step))


@pytest.mark.parametrize(("step", "snapshot"), [(20, 0), (80, 100), (120, 100)])
def test_a_rebuilt_frame_has_the_resources_of_the_nearest_snapshot(sound, step, snapshot):
    with SimulationRecording(f"{sound}.vmtrec") as rows, PlaybackReader(f"{sound}.vmtplay") as play:
        rebuilt = RebuiltFrames(rows).frame(step).to_frame()
        assert rebuilt.resources == play.get_frame(snapshot).resources
        assert rebuilt.agents == play.get_frame(step).agents


def test_a_frame_that_cannot_be_rebuilt_says_why(recording, tmp_path):
    with pytest.raises(RecordingError, match=r"no step 151\. Its steps run from 0 to 150"):
        RebuiltFrames(recording).frame(151)
    run = record_with(tmp_path / "run", {}, steps=2, level="SUMMARY")
    with SimulationRecording(f"{run}.vmtrec") as summary:
        assert math.isfinite(summary.welfare_series()[-1][1])
        with pytest.raises(RecordingError, match="SUMMARY"):
            RebuiltFrames(summary).frame(1)
