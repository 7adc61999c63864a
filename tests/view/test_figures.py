import re
import struct
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

import vmt_playback
from tests.recorder.test_changes import Script, ScriptAdapter
from tests.runs import ROOT, advance, debug_of, record_scenario, run_program
from tests.viewer.windows import walker, write_run
from vmt_recorder import PlaybackAgentState, PlaybackFrame, PlaybackReader, SimulationRecording
from vmt_recorder.run import open_reader
from vmt_view.axes import Axis
from vmt_view.catalogue import DIAGRAMS
from vmt_view.looks import Looks

ECONOMIC = ("economy", "utility", "price", "inspector", "curves", "edgeworth", "world")


def words_in(svg):
    return [text.text for text in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def drawn(axes, layer):
    return np.concatenate([line.get_xydata() for line in axes.lines if line.get_gid() == layer])


@pytest.mark.parametrize("name", ECONOMIC)
def test_a_figure_is_all_vectors_and_its_text_is_inside_it(vmt, tmp_path, recorded_pair, name):
    for file in ("f.svg", "f.pdf"):
        assert vmt("figure", recorded_pair, name, "--agent", 2, "--step", 170, "-o", file)[0] == 0
    assert "<image" not in (tmp_path / "f.svg").read_text("utf-8")
    assert any("step 170" in words for words in words_in(tmp_path / "f.svg"))
    assert not re.search(rb"/Subtype /(Image|Type3)", (tmp_path / "f.pdf").read_bytes())
    figure = vmt_playback.figure(recorded_pair, name, agents=[2], step=170, size=(480, 400))
    figure.draw_without_rendering()
    left, bottom, right, top = figure.get_tightbbox().extents * figure.dpi
    assert (min(left, bottom, 480 - right, 400 - top)) > -1


def test_a_title_says_whether_later_steps_are_drawn(recorded_pair):
    for name, when in (("economy", "faded after"), ("utility", "up to")):
        figure = vmt_playback.figure(recorded_pair, name, step=170)
        titles = figure.get_suptitle() + figure.axes[0].get_title()
        assert f", {when} step 170" in titles


def test_the_price_figure_has_a_point_for_each_trade_so_far(recorded_pair):
    with SimulationRecording(debug_of(recorded_pair)) as debug:
        trades = list(debug.trades(0, 180))
    prices = [
        (t.step, (t.quantity_from_agent2 / t.quantity_from_agent1) ** direction)
        for t in trades
        for direction in [1 if t.good_from_agent1 == "apples" else -1]
    ]
    [axes] = vmt_playback.figure(recorded_pair, "price", step=180).axes
    assert len(prices) > 20
    assert drawn(axes, "trades") == pytest.approx(np.array(prices))
    assert axes.get_ylabel() == "Price, in fish for 1 apple (log scale)"


def test_the_box_is_as_large_as_what_the_two_hold(recorded_pair):
    with PlaybackReader(f"{recorded_pair}.vmtplay") as reader:
        agents = {agent.id: agent for agent in reader.get_frame(170).agents}
    one, other = (
        [a.carrying_inventory.get(g, 0) + a.home_inventory.get(g, 0) for g in ("apples", "fish")]
        for a in (agents[2], agents[0])
    )
    axes = vmt_playback.figure(recorded_pair, "edgeworth", step=170, agents=(2, 0)).axes[0]
    assert drawn(axes, "allocation").tolist() == [one]
    assert [axes.get_xlim()[1], axes.get_ylim()[1]] == np.add(one, other).tolist()


def test_compared_runs_share_their_scales(recorded_pair, tmp_path):
    record_scenario("market", tmp_path / "other", steps=30)
    ours, theirs = vmt_playback.figure(recorded_pair, "utility", compare=tmp_path / "other").axes
    assert (ours.get_xlim(), ours.get_ylim()) == ((0, 200), theirs.get_ylim())
    assert drawn(ours, "now")[0, 0] == drawn(theirs, "now")[0, 0] == 30


def test_a_gap_in_a_run_is_a_gap_in_its_line(vmt, tmp_path):
    frames = [PlaybackFrame(step, walker(step), []) for step in (0, 1, 2, 7, 8)]
    path = write_run(tmp_path / "r.vmtplay", frames)
    steps = drawn(vmt_playback.figure(path, "inspector", agents=[1]).axes[0], "utility")[:, 0]
    assert np.nan_to_num(steps, nan=-1).tolist() == [0, 1, 2, -1, 7, 8, -1]
    assert (
        "Step 4 of r is not recorded" in vmt("figure", path, "world", "--step", 4, "-o", "a.svg")[2]
    )


def test_a_users_words_stay_as_they_were_typed(vmt, tmp_path):
    kinds = ["$5 or $\\frac{", "_hidden <b>&"]
    agents = [PlaybackAgentState(n, n, 1, kind=kind) for n, kind in enumerate(kinds)]
    path = write_run(tmp_path / "r.vmtplay", [agents])
    assert vmt("figure", path, "world", "-o", "w.svg")[0] == 0
    assert set(kinds) <= set(words_in(tmp_path / "w.svg"))


def test_a_letter_that_no_font_has_is_named(vmt, tmp_path):
    path = write_run(tmp_path / "r.vmtplay", [[PlaybackAgentState(1, 1, 1, kind="a\U00018b00")]])
    status, _, said = vmt("figure", path, "world", "-o", "w.png")
    assert (status, said.count("No installed font has \U00018b00")) == (0, 1)


@pytest.mark.parametrize("size", [(1920, 1080), (803, 601)])
def test_a_png_has_the_pixels_that_were_asked_for(vmt, tmp_path, recorded_pair, size):
    vmt("figure", recorded_pair, "utility", "--size", "{}x{}".format(*size), "-o", "u.png")
    assert struct.unpack(">II", (tmp_path / "u.png").read_bytes()[16:24]) == size


@pytest.mark.parametrize("name", ["f.svg", "f.pdf"])
def test_a_file_is_replaced_only_by_force_and_comes_out_the_same(
    vmt, tmp_path, recorded_pair, name
):
    vmt("figure", recorded_pair, "price", "-o", name)
    first = (tmp_path / name).read_bytes()
    (tmp_path / name).write_text("mine")
    assert vmt("figure", recorded_pair, "price", "-o", name)[0] == 2
    assert (tmp_path / name).read_text() == "mine"
    assert vmt("figure", recorded_pair, "price", "-o", name, "--force")[0] == 0
    assert (tmp_path / name).read_bytes() == first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("prise -o f.svg", "price"),
        ("price -o f.jpg", ".svg, .pdf or .png"),
        ("price -o f.svg --step 201", "0 to 200"),
        ("price -o f.svg --theme pink", "light"),
        ("price -o f.svg --size 10x10", "out of range"),
        ("curves -o f.svg", "needs an agent"),
        ("curves -o f.svg --agent 99", "no agent 99"),
        ("edgeworth -o f.svg", "needs two agents"),
        ("edgeworth -o f.svg --agent 1 --agent 2 --agent 3", "up to 2 agents"),
    ],
)
def test_bad_input_is_named_and_leaves_no_file(vmt, tmp_path, recorded_pair, arguments, message):
    status, _, said = vmt("figure", recorded_pair, *arguments.split())
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert message in said


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (Axis.covering(0.401, 0.873), "0.4 0.5 0.6 0.7 0.8 0.9"),
        (Axis.covering(0, 2, whole=True), "0 1 2"),
        (Axis.covering(0.3, 4, log=True), "0.2 0.5 1 2 5"),
        (Axis.covering(-15_000, 38_000), "−20k 0 20k 40k"),
    ],
)
def test_ticks_are_round(axis, labels):
    assert [text for _, text in axis.ticks(6)] == labels.split()


def test_the_manual_lists_every_diagram():
    rows = re.findall(
        r"^\| `([a-z][\w-]*)` \|", (ROOT / "docs/figures.md").read_text("utf-8"), re.M
    )
    assert rows == [*DIAGRAMS, "world"]


@pytest.mark.system
def test_a_figure_needs_neither_pygame_nor_pyplot_and_the_package_loads_lazily(recorded_pair):
    script = (
        "import sys, vmt_playback as vmt; assert 'numpy' not in sys.modules;"
        f"vmt.figure({str(recorded_pair)!r}, 'world');"
        "assert not {'pygame', 'matplotlib.pyplot', 'pandas'} & set(sys.modules)"
    )
    result = run_program("python", "-c", script)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("suffix", ["svg", "pdf", "png"])
def test_savefig_gives_the_file_that_the_command_does(vmt, tmp_path, recorded_pair, suffix):
    assert vmt("figure", recorded_pair, "lorenz", "-o", f"command.{suffix}")[0] == 0
    with matplotlib.rc_context({"svg.fonttype": "path", "savefig.bbox": "tight"}):
        before = dict(matplotlib.rcParams.items())
        vmt_playback.figure(recorded_pair, "lorenz").savefig(f"python.{suffix}")
        assert dict(matplotlib.rcParams.items()) == before
    assert len({path.read_bytes() for path in tmp_path.glob(f"*.{suffix}")}) == 1


def test_savefig_still_takes_its_own_arguments(tmp_path, recorded_pair):
    figure = vmt_playback.figure(recorded_pair, "lorenz", size=(480, 400))
    figure.savefig(tmp_path / "f.png", dpi=48)
    assert struct.unpack(">II", (tmp_path / "f.png").read_bytes()[16:24]) == (240, 200)
    figure.savefig(tmp_path / "f", format="pdf", metadata={"Author": "Ann"})
    assert b"/Author (Ann)" in (tmp_path / "f").read_bytes()


def test_control_characters_in_any_text_of_a_run_leave_its_svg_readable(tmp_path):
    def odd(word):
        return f"{word}\x0b\x1b\x00\uffff"

    def agents(step):
        for n in range(3):
            held = {odd("tea"): 1 + n + step, odd("cash"): 5 - n}
            details = {"states": {odd("job"): odd(f"$job{n * step % 3}$")}, "kind": odd(f"k{n}")}
            details |= {"attributes": {odd("age"): n + step}, "label": odd(f"Ann{n}")}
            yield PlaybackAgentState(n, n, step, held, utility_function=max, **details)

    class Adapter(ScriptAdapter):
        def metadata(self):
            return {"title": odd("Town"), "goods": [odd("tea"), odd("cash")]}

    with vmt_playback.record(
        Script([list(agents(step)) for step in range(3)]), tmp_path / "run", adapter=Adapter
    ) as script:
        script.register_metric(odd("metric"), lambda host: host.steps)
        advance(script, 2)
    with open_reader(tmp_path / "run") as run:
        job, age = (name for name in Looks(run).features if name.startswith(("job", "age")))
    by_job = [(name, job) for name in ("distribution", "inspector", "series", "world")]
    for name, color in [*by_job, ("world", age), ("edgeworth", None), ("lorenz", age)]:
        ids = [0, 1][: {"inspector": 1, "world": 2, "edgeworth": 2}.get(name, 0)]
        figure = vmt_playback.figure(tmp_path / "run", name, color_by=color, agents=ids)
        figure.text(0, 0, odd("mine"))
        figure.savefig(tmp_path / "f.svg")
        words = " ".join(filter(None, words_in(tmp_path / "f.svg")))
        assert "mine" in words
        assert color != job or "$job0$" in words
