"""Tables as NetLogo, Agents.jl, R and Mesa write them."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from tests.tables.cells import cells
from tests.windows import contents
from vmt_playback import RecordingError, open_run, record_table
from vmt_recorder import PlaybackReader, PlaybackRecorder

R = """"","step","id","x","y","sick","group","net.worth"
"1",2,"cy",3,1,TRUE,"poor",NA
"2",1,"ann",1,1,FALSE,"rich",10.5
"3",1,"bo",2,2,NA,NA,0
"4",2,"ann",1,2,TRUE,"rich",1e+05
"""
NETLOGO = """ticks,who,xcor,ycor,heading,breed
0,0,-16,3.25,90,wolves
0,1,15.5,-16,0,sheep
10,1,14.5,-15,180,sheep
20,1,13.5,-14,180,sheep
"""
AGENTS_JL = """time,id,pos,mood
0,1,"(1, 20)",false
0,2,"(5, 1)",true
1,1,"(2, 20)",true
"""


def read(text):
    return pd.read_csv(io.StringIO(text))


def walk(**columns):
    rows = {"step": [0, 0, 1, 1], "id": [1, 2, 1, 2], "x": [0, 5, 1, 4], "y": [2, 2, 3, 3]}
    return pd.DataFrame(rows | columns)


@pytest.fixture
def recorded(tmp_path):
    runs = []

    def record(table, **options):
        runs.append(open_run(record_table(table, tmp_path / f"run{len(runs)}", **options)))
        return runs[-1]

    yield record
    for run in runs:
        run.close()


def test_r_has_unsorted_rows_text_ids_and_missing_values(recorded, capsys):
    table = read(R).astype({"group": "category"})
    untouched = table.copy()
    run = recorded(table)
    assert cells(run.agents(), "step", "id", "label", "x", "sick", "group", "net.worth") == [
        [1, 0, "ann", 1, 0, "rich", 10.5],
        [1, 1, "bo", 2, None, None, 0],
        [2, 0, "ann", 1, 1, "rich", 100_000],
        [2, 2, "cy", 3, 1, "poor", None],
    ]
    assert (run.first_step, run.omissions) == (1, ())
    assert run.steps().trade_count.isna().all()
    assert "Unnamed: 0" not in run.agents()
    assert re.search("kept as labels.*row numbers", capsys.readouterr().err, re.DOTALL)
    pd.testing.assert_frame_equal(table, untouched)


def test_netlogo_has_its_own_names_a_centred_world_and_every_tenth_tick(recorded, capsys):
    run = recorded(read(NETLOGO))
    world = run._reader.world
    assert cells(run.agents(20), "id", "x", "y", "heading", "breed") == [
        [1, 13.5, -14, 180, "sheep"]
    ]
    assert (world.continuous, world.y_up) == (True, True)
    assert -17 < world.x_min < -16 < 15.5 < world.x_min + world.width < 17
    assert list(run.steps().step) == [0, 10, 20]
    assert run._reader.is_complete
    assert "skips" in run.omissions[0]
    said = " ".join(capsys.readouterr().err.split())
    assert "Step: ticks Agent id: who Kind: breed Position: xcor, ycor" in said
    # NetLogo's headings run clockwise from north, so they must not turn the agents.
    assert {agent.heading for agent in run.frame(0).agents} == {None}


def test_agents_jl_has_positions_as_text_on_a_grid_from_one(recorded):
    run = recorded(read(AGENTS_JL))
    world = run._reader.world
    assert cells(run.agents(), "x", "y", "mood") == [[1, 20, 0], [5, 1, 1], [2, 20, 1]]
    assert (world.x_min, world.width, world.height, world.continuous) == (1, 5, 20, False)


def test_a_data_collector_has_an_index_and_python_objects(recorded):
    mesa = pytest.importorskip("mesa")
    model = mesa.Model()
    agent = mesa.Agent(model)
    collector = mesa.DataCollector(agent_reporters={n: n for n in ("pos", "stock", "friends")})
    for pos in ((1, 2), None, (3, 4)):
        model.step()
        agent.pos, agent.stock, agent.friends = pos, {"fish": model.steps}, {1, 2}
        collector.collect(model)
    run = recorded(collector.get_agent_vars_dataframe())
    assert cells(run.agents(), "step", "x", "y", "stock.fish") == [
        [1, 1, 2, 1],
        [2, None, None, 2],
        [3, 3, 4, 3],
    ]
    assert re.search("'friends'.*left out.*missing in 1 row", " ".join(run.omissions))


def test_a_table_without_positions_is_given_none(recorded):
    lives = [(step, n) for step in range(9) for n in range(step, 2 * step + 3)]
    run = recorded(pd.DataFrame(lives, columns=["step", "id"]))
    agents = run.agents()
    assert len(agents) == len(lives)
    assert agents[["x", "y"]].isna().all().all()


@pytest.mark.parametrize(
    ("given", "ids"),
    [
        ([7.0, -2.0], [7, -2]),
        (["10", "9"], [10, 9]),
        (pd.Categorical([10, 9]), [10, 9]),
        ([2**62 + 1, 2**62], [2**62 + 1, 2**62]),
        (["07", "7"], [0, 1]),
        (["w10", "w2"], [1, 0]),
        ([1, "2"], [1, 2]),
        ([1.5, 1.25], [1, 0]),
        ([2**64 - 1, 1], [1, 0]),
    ],
)
def test_ids_are_kept_where_they_are_integers_and_never_merged(recorded, given, ids):
    agents = recorded(pd.DataFrame({"step": 0, "id": given, "row": [0, 1]})).agents()
    assert list(agents.sort_values("row").id) == ids


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "boolean", "int64[pyarrow]", object])
def test_a_missing_number_of_any_type_is_unknown(tmp_path, dtype):
    table = walk(wealth=pd.array([1, None, 0, None], dtype))
    with PlaybackReader(record_table(table, tmp_path / "run")) as reader:
        assert [a.attributes for a in reader.get_frame(1).agents] == [{"wealth": 0}, {}]


@pytest.mark.parametrize(
    ("steps", "times"),
    [
        ([0.5, 0.5, 0.25, 0.25], [0.25, 0.5]),
        ([0, 0, -1, -1], [-1, 0]),
        (pd.to_datetime(["2021", "2021", "2020", "2020"]), pd.to_datetime(["2020", "2021"])),
        (["2021-05-10"] * 2 + ["2021-05-09"] * 2, pd.to_datetime(["2021-05-09", "2021-05-10"])),
        (
            pd.PeriodIndex(["2021Q1"] * 2 + ["2020Q4"] * 2, freq="Q"),
            pd.to_datetime(["2020-10", "2021-01"]),
        ),
        (pd.to_timedelta([1.5, 1.5, 1, 1], "s"), [1, 1.5]),
    ],
)
def test_times_and_dates_are_put_in_order_and_become_the_clock(recorded, steps, times):
    run = recorded(walk(step=steps))
    assert cells(run.agents(), "step", "x") == [[0, 1], [0, 4], [1, 0], [1, 5]]
    assert list(run.steps().time) == list(times)


def test_dates_from_just_now_are_a_clock_and_not_a_stopwatch(recorded):
    times = pd.Timestamp.now("UTC").floor("s") + pd.to_timedelta([0, 3, 4, 11, 13], "s")
    run = recorded(pd.DataFrame({"time": times, "id": 1}))
    assert list(run.steps().time) == list(times)


def test_steps_that_are_numbered_words_follow_their_numbers(recorded):
    run = recorded(walk(step=["t10", "t10", "t2", "t2"]))
    assert cells(run.agents(), "step", "x") == [[2, 1], [2, 4], [10, 0], [10, 5]]


def test_keywords_override_how_the_columns_are_read(recorded):
    table = pd.concat([walk(trial=1, tax=0.1), walk(trial=2, tax=0.3, x=[7, 8, 9, 6])])
    table = table.rename(columns={"id": "cow", "step": "when"}).assign(secret="s", tag="a")
    options = {"step": "when", "id": "cow", "x": "y", "y": "x", "keep": "tax", "drop": ["secret"]}
    run = recorded(table, run="trial=2", **options)
    assert cells(run.agents(), "x", "y", "tax") == [
        [2, 7, 0.3],
        [2, 8, 0.3],
        [3, 9, 0.3],
        [3, 6, 0.3],
    ]
    assert run.metadata["parameters"] == {"tag": "a"}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pd.concat([walk(), walk(x=9)]), r"Row 4 .* same agent and step as row 0 .*step 0, id 1"),
        (pd.concat([walk(RunId=0), walk(RunId=1)]), r"""2 runs .*'RunId': 0, 1\..*run="0\""""),
        (walk(id=[1, None, 1, 2]).set_index("id"), "Row 1 .* nothing in the column 'id'"),
        (walk(step=[0, 0, None, 1]), "Row 2 .* nothing in the column 'step'"),
        (walk(step=[0, 0, np.inf, 1]), "Row 2 .* 'inf' in the column 'step'"),
        (walk(x=["0.5", "5", "far", "4"]), "Row 2 .* 'far' in the column 'x'"),
        (read(AGENTS_JL.replace('"(5, 1)"', "far")), "'far' in the column 'pos'"),
        (walk(y=[0, np.inf, 1, 1]), "'inf' in the column 'y'"),
        (walk().rename(columns={"id": "cow"}), 'no agents .* step, cow, x, y.*id="COLUMN"'),
        (walk().rename(columns={"step": "when"}), 'no column for the step.*step="COLUMN"'),
        (pd.concat([walk(), walk().x], axis=1), "two columns named 'x'"),
        (walk(**{f"v{n}": [(1, 2, 3, 4)] * 4 for n in range(501)}), "2,004 columns"),
        (walk()[:0], "no rows"),
        ("agents.csv", "vmt import"),
        (pd.DataFrame(np.zeros((1, 2001))), "2,001 columns"),
        (pd.DataFrame({"step": 0, "id": range(1_000_001)}), "1,000,001 agents"),
    ],
)
def test_what_cannot_be_a_run_is_refused_and_nothing_is_written(recorded, tmp_path, table, cause):
    with pytest.raises(RecordingError, match=cause):
        recorded(table)
    assert not list(tmp_path.iterdir())


def test_words_among_numbers_are_missing_or_are_kept_beside_them(recorded, capsys):
    run = recorded(walk(wealth=["1", "missing", "2.5", "0"], age=["3", "old", "4", "5"]))
    agents = run.frame(0).agents
    assert [each.attributes for each in agents] == [{"wealth": 1, "age": 3}, {}]
    assert [each.states for each in agents] == [{}, {"age": "old"}]
    assert "Row 1 of the table has 'old' in the column 'age'" in capsys.readouterr().err


def test_a_run_is_replaced_only_when_asked_and_only_by_a_whole_one(tmp_path, monkeypatch):
    path = record_table(walk(), tmp_path / "run")
    before = contents(tmp_path)
    with pytest.raises(RecordingError, match='mode="overwrite"'):
        record_table(walk(), tmp_path / "run")

    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(PlaybackRecorder, "record_capture", fill_the_disk)
        with pytest.raises(RecordingError, match="No space left"):
            record_table(walk(), tmp_path / "run", mode="overwrite")
    assert contents(tmp_path) == before
    record_table(walk(x=9), tmp_path / "run", mode="overwrite")
    with open_run(path) as run:
        assert set(run.agents().x) == {9}


def test_the_commands_take_a_recorded_table(vmt, tmp_path):
    rows = [(s, n, min(s, 40) + n, n, n * n) for s in range(1, 200) for n in range(5)]
    record_table(pd.DataFrame(rows, columns=["step", "id", "x", "y", "wealth"]), tmp_path / "run")
    assert vmt("verify", "run")[0] == 0
    assert "acted in 19.7% of their steps" in vmt("info", "run")[1]
    assert re.search(r"\b4[01]\b.*199", vmt("freeze", "run")[1])
    assert vmt("figure", "run", "distribution", "--color-by", "wealth", "-o", "d.svg")[0] == 0
    assert "wealth" in (tmp_path / "d.svg").read_text("utf-8")
