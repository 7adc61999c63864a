import pytest

import vmt_playback as vmt
from tests.promises.surface import documented
from tests.runs import ROOT, copy_pair, debug_of, playback_of, record_scenario, simulation
from vmt_recorder import RecordingComparator, analyze_freeze
from vmt_recorder.testing import assert_goods_conserved


class Flock:
    """Sheep 1 walks east. Sheep 2 leaves after step 2."""

    def __init__(self):
        self.steps = 0

    def step(self):
        self.steps += 1


class FlockAdapter(vmt.HostAdapter):
    def agents(self):
        steps = self.host.steps
        sheep = [vmt.PlaybackAgentState(1, steps, 0, attributes={"wool": 2 * steps})]
        return sheep + ([vmt.PlaybackAgentState(2, 0, 1)] if steps <= 2 else [])

    def reasons(self):
        return {1: "The grass is greener there"}


@pytest.fixture
def flock(tmp_path):
    with vmt.record(Flock(), tmp_path / "flock", adapter=FlockAdapter) as recorded:
        for _ in range(5):
            recorded.step()
    with vmt.open_run(tmp_path / "flock") as run:
        yield run


@pytest.fixture(scope="module")
def taxed(tmp_path_factory):
    stem = tmp_path_factory.mktemp("taxed") / "taxed"
    return stem, record_scenario("market", stem, steps=30, tax=0.2)


def test_a_run_shows_exactly_the_members_that_the_manual_lists(flock):
    public = {name for name in dir(flock) if not name.startswith("_")}
    assert public == set(documented()["vmt_playback"]["Run"])


def test_a_runs_repr_gives_its_file_its_steps_and_a_missing_file(flock, tmp_path):
    assert repr(flock).endswith("flock.vmtplay': 'flock', steps 0 to 5, level ECONOMIC>")
    alone = copy_pair(tmp_path / "flock", tmp_path / "alone")
    flock.close()
    for stem in (alone, tmp_path / "flock"):
        debug_of(stem).unlink()
    with vmt.open_run(alone) as run:
        assert repr(run).endswith("steps 0 to 5, no .vmtrec>")


def test_a_frame_holds_the_agents_as_they_were(flock):
    assert [(agent.id, agent.x) for agent in flock.frame(2).agents] == [(1, 2), (2, 0)]
    assert [agent.attributes for agent in flock.frame(4).agents] == [{"wool": 8}]


def test_changing_the_metadata_does_not_change_the_run(taxed):
    with vmt.open_run(taxed[0]) as run:
        run.metadata["goods"].clear()
        assert run.metadata["goods"] == list(taxed[1].config.goods)


def test_explain_says_what_an_agent_did_and_why(flock):
    explanation = flock.explain(3, agent=1)
    assert explanation.what == "Moved to (3, 0). Its wool went from 4 to 6."
    assert explanation.why == "The grass is greener there."
    lines = str(explanation).splitlines()
    assert lines[:3] == ["Agent 1, step 3", f"  {explanation.what}", f"  {explanation.why}"]
    assert "    wool: 4 → 6" in lines


def test_explain_says_when_an_absent_agent_died(flock):
    assert flock.explain(5, agent=2).what == "Agent 2 died at step 3."


@pytest.mark.parametrize(
    ("step", "agent", "message"),
    [
        (3, 7, "has no agent 7"),
        (3, "Dolly", "has no agent 'Dolly'"),
        (3, 1.0, "its id or its label"),
        (6, 1, "from 0 to 5"),
        (2.5, 1, "not recorded"),
        ("3", 1, "A step is a number"),
    ],
)
def test_explain_refuses_a_step_or_an_agent_that_the_run_lacks(flock, step, agent, message):
    with pytest.raises(vmt.RecordingError, match=message):
        flock.explain(step, agent=agent)


def test_decisions_are_those_that_the_simulation_made(taxed):
    sim, expected = simulation("market", tax=0.2), []
    good = sim.config.goods[0]
    for step in range(1, 6):
        sim.step()
        expected += [
            (step, agent.id, agent.last_decision.reason, agent.carrying_inventory[good])
            for agent in sim.agents
        ]
    with vmt.open_run(taxed[0]) as run:
        table = run.decisions(first_step=2, last_step=5)
    rows = table[["step", "agent_id", "reason", f"carrying.{good}"]].itertuples(index=False)
    assert list(map(tuple, rows)) == [row for row in expected if row[0] >= 2]


def test_transfers_add_up_to_the_tax_that_the_simulation_collected(taxed, tmp_path):
    stem, sim = taxed
    collected = sim.executor.ledger.tax_collected
    assert collected > 0
    alone = copy_pair(stem, tmp_path / "alone")
    playback_of(alone).unlink()
    for path in (stem, alone):
        with vmt.open_run(path) as run:
            table = run.transfers()
        assert table.quantity.sum() == pytest.approx(collected)
        assert set(table.kind) == {"tax"}
        assert table.receiver_id.isna().all()


def test_no_transfers_is_known_only_if_the_simulation_reports_them(flock, tmp_path, recwarn):
    record_scenario("edgeworth", tmp_path / "untaxed", steps=3)
    with vmt.open_run(tmp_path / "untaxed") as run:
        assert run.transfers().empty
    assert not recwarn
    with pytest.warns(UserWarning, match="does not report its transfers"):
        assert flock.transfers().empty


def test_the_first_releases_transfers_are_unknown():
    stored = next((ROOT / "tests/promises/version_1").glob("*.vmtplay"))
    with vmt.open_run(stored) as run, pytest.warns(UserWarning, match="does not report"):
        run.transfers()


def test_a_query_gives_a_table_and_cannot_write(flock):
    table = flock.query("SELECT step, position_x FROM decisions WHERE agent_id = ?", [1])
    assert table.to_dict("list") == {"step": [1, 2, 3, 4, 5], "position_x": [1, 2, 3, 4, 5]}
    with pytest.raises(vmt.RecordingError, match="can only be read"):
        flock.query("DELETE FROM steps")


def test_a_query_with_too_many_rows_is_refused_rather_than_cut_short(flock):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT i FROM n"
    with pytest.raises(vmt.RecordingError, match="too large"):
        flock.query(endless)


def test_decisions_and_queries_say_that_they_need_the_vmtrec(taxed, tmp_path):
    alone = copy_pair(taxed[0], tmp_path / "alone")
    debug_of(alone).unlink()
    with vmt.open_run(alone) as run:
        for read in (run.decisions, lambda: run.query("SELECT 1")):
            with pytest.raises(vmt.RecordingError, match=r"need.* \.vmtrec"):
                read()


def test_the_analyses_take_an_open_run_and_leave_it_open(taxed):
    with vmt.open_run(taxed[0]) as run:
        assert_goods_conserved(run)
        assert analyze_freeze(run, 1, 10).trade_activity.stalled is False
        assert RecordingComparator.compare(run, taxed[0]).identical
        assert len(run.frame(30).agents) == 50
