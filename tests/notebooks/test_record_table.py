"""Tables as NetLogo, Agents.jl, R and Mesa write them."""

import io
import re

import numpy as np
import pandas as pd
import pytest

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


def cells(table, *names):
    chosen = table[list(names)].astype(object)
    return chosen.where(chosen.notna(), None).to_numpy().tolist()


@pytest.fixture
def recorded(tmp_path):
    runs = []

    def record(table):
        runs.append(open_run(record_table(table, tmp_path / f"run{len(runs)}")))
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
    assert re.search("row numbers.*kept as labels", capsys.readouterr().err, re.DOTALL)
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
    assert "'ticks' as step, 'who' as id, 'xcor' as x, 'ycor' as y" in capsys.readouterr().err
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
    assert re.search("missing in 1 row.*'friends'.*left out", " ".join(run.omissions))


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


def mended(table, message):
    """The table after the line of pandas in a message."""
    names = {"table": table, "pd": pd}
    exec(re.search("`(table = .*?)`", message)[1], names)
    return names["table"]


@pytest.mark.parametrize(
    ("table", "cause", "rows"),
    [
        (pd.concat([walk(), walk()]), r"in 4 rows, such as \(0, 1\), \(0, 2\)", 4),
        (pd.concat([walk(RunId=0), walk(RunId=1)]), "'RunId' tells them apart", 4),
        (pd.concat([walk(), walk()]).set_index(["step", "id"]), "comes again", 4),
        (walk(id=[1, None, 1, 2]).set_index("id"), "'id' is empty in 1 row", 3),
        (walk(step=[0.5, 0.5, 1, 1]), "holds 0.5", 4),
        (walk(step=[-1, -1, 0, 0]), "holds -1", 4),
        (walk(step=pd.to_datetime(["2020", "2020", "2021", "2021"])), "holds Timestamp", 4),
        (walk(step=["t2", "t2", "t10", "t10"]), "holds 't2'", 4),
        (walk(step=["0", "0", "step", "1"]), "holds 'step'", 3),
        (walk(step=[0, 0, 1.5, 1.5]).rename(columns={"step": "[step]"}), "holds 1.5", 4),
        (walk(x=["0.5", "5", "missing", "4"]), "'x' holds the text 'missing'", 4),
        (read(AGENTS_JL.replace('"(5, 1)"', "missing")), "positions, and also 'missing'", 3),
        (walk(y=[0, np.inf, 1, 1]), "'y' holds inf", 4),
        (walk(time=0).rename(columns={"step": "tick"}), "'tick' and 'time' could be step", 4),
        (walk().set_index(["step", "id"]).rename_axis([None, None]), "no column step or id", 4),
        (pd.concat([walk(), walk().x], axis=1), "two columns named 'x'", 4),
        (walk().groupby(["step", "id"]).agg(["min"]).reset_index(), "rows of headings", 4),
    ],
)
def test_a_refusal_names_the_cause_and_a_line_that_mends_it(recorded, tmp_path, table, cause, rows):
    with pytest.raises(RecordingError, match=cause) as refusal:
        recorded(table)
    assert not list(tmp_path.iterdir())
    assert len(recorded(mended(table, str(refusal.value))).agents()) == rows


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (walk().rename(columns={"id": "cow"}), "no column id, .* 'step', 'cow', 'x', 'y'"),
        (read("step;id\n0;1\n"), "sep=';'"),
        (pd.DataFrame([1]), "no column step or id"),
        (walk(x=["0,5", "5", "1", "4"]), "'0,5'.*decimal=','"),
        (walk(**{f"v{n}": [(1, 2, 3, 4)] * 4 for n in range(501)}), "2,004 columns"),
        (walk()[:0], "no rows"),
        ("agents.csv", "pd.read_csv"),
        (pd.DataFrame(np.zeros((1, 2001))), "2,001 columns"),
        (pd.DataFrame({"step": 0, "id": range(1_000_001)}), "1,000,001 agents"),
    ],
)
def test_what_cannot_be_a_run_is_refused(recorded, table, cause):
    with pytest.raises(RecordingError, match=cause):
        recorded(table)


def test_numbers_that_one_word_made_text_are_pointed_out(recorded, capsys):
    table = walk(wealth=["1", "missing", "2.5", "0"])
    recorded(table)
    said = capsys.readouterr().err
    assert "'wealth' is kept as text, since it holds 'missing'" in said
    assert cells(recorded(mended(table, said)).agents(), "wealth") == [[1], [None], [2.5], [0]]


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
