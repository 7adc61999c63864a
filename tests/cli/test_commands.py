import json
import re

import pytest

from tests.runs import copy_pair, debug_of, playback_of, run_program
from vmt_recorder.run.reader import open_reader
from vmt_sim import scenario_names


def test_run_records_the_scenario_as_its_options_change_it(vmt):
    options = "--steps 4 --seed 9 --agents 6 --grid 12X7 --level full_debug --output out/a.b"
    status, out, _ = vmt("run", "hdl", *options.split())
    assert (status, out.count("Recording saved")) == (0, 2)
    with open_reader("out/a.b") as run:
        assert (len(run.playback), len(run.playback.get_frame(4).agents)) == (5, 6)
        assert (run.playback.world.width, run.playback.world.height) == (12, 7)
        assert (run.metadata["seed"], run.debug.level.name) == (9, "FULL_DEBUG")


def test_run_replaces_a_recording_only_with_force(vmt):
    vmt("run", "sparse", "--steps", 1, "-o", "run")
    before = playback_of("run").read_bytes()
    status, _, err = vmt("run", "sparse", "--steps", 2, "-o", "run")
    assert (status, "--force" in err, playback_of("run").read_bytes()) == (2, True, before)
    assert vmt("run", "sparse", "--steps", 2, "-o", "run", "--force")[0] == 0
    assert playback_of("run").read_bytes() != before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run basline", "baseline"),
        ("run baseline --agents -3", "agents"),
        ("run baseline --grid big", "--grid"),
        ("run baseline --level all", "ECONOMIC"),
        ("run baseline -o file/run", "Cannot write"),
        ("info nowhere", "no recording at nowhere"),
        ("info file", "not a VMT recording"),
        ("verify .", "not a file"),
        ("repair file -o out", "not a VMT recording"),
    ],
)
def test_bad_input_exits_2_with_its_cause(vmt, tmp_path, arguments, cause):
    (tmp_path / "file").write_text("just some text")
    status, out, err = vmt(*arguments.split())
    assert (status, out) == (2, "")
    assert cause in err


def test_scenarios_lists_every_one(vmt):
    assert [line.split()[0] for line in vmt("scenarios")[1].splitlines()[1:]] == scenario_names()


@pytest.mark.parametrize("missing", [None, playback_of, debug_of])
def test_info_tells_the_same_from_either_file(vmt, recorded_pair, tmp_path, missing):
    with open_reader(recorded_pair) as run:
        trades = sum(len(frame.trades) for frame in run.playback)
    stem = copy_pair(recorded_pair, tmp_path / "run")
    if missing:
        missing(stem).unlink()
    _, out, err = vmt("info", stem, "--json")
    facts = json.loads(out)
    assert (facts["last_step"], facts["trades"], len(facts["phases"])) == (200, trades, 2)
    assert ("missing" in err) == bool(missing)
    assert ("s recording" in vmt("info", stem)[1]) == (missing is not debug_of)


def test_verify_exits_1_on_damage_and_its_advice_mends_it(vmt, recorded_pair, tmp_path):
    path = playback_of(copy_pair(recorded_pair, tmp_path / "run"))
    debug_of("run").unlink()
    assert vmt("verify", "run")[0] == 0
    path.write_bytes(path.read_bytes()[:-3000])
    status, out, _ = vmt("verify", "run")
    assert status == 1
    assert vmt(*re.search(r"`vmt (.*)`", out)[1].split())[0] == 0
    assert vmt("verify", "run-repaired")[0] == 0


@pytest.mark.system
@pytest.mark.parametrize("program", ["vmt", "vmt-playback", "vmt-explorer"])
def test_help_answers_from_any_folder_without_loading_the_heavy_parts(
    program, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = run_program(program, "--help", cwd=tmp_path)
    assert (result.returncode, "Usage" in result.stdout, "typer" in result.stderr) == (
        0,
        True,
        True,
    )
    assert not re.search(r"\b(numpy|pygame|pydantic|fastapi)\b", result.stderr)


def test_set_changes_any_key_of_a_scenario(vmt):
    settings = "--set", "Auction.Traders = zero intelligence", "--set", "changes.0.set.tax=-8"
    assert vmt("run", "tax", *settings, "-o", "run")[0] == 0
    assert "Subsidy 8 at step 161" in vmt("info", "run")[1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["--set", "tax"], "--set takes KEY=VALUE"),
        (["--set", "seed=2", "--seed", "3"], "seed is given twice"),
        (["--set", "value_shift=2"], "does not apply to an economy with an auctioneer"),
        (["--set", "changes.0.give.units=60"], "should give 60 bread, and holds only 58.8"),
    ],
)
def test_a_bad_setting_or_gift_is_an_error_without_a_traceback(vmt, settings, message):
    status, _, said = vmt("run", "second-welfare-theorem", *settings, "-o", "run")
    assert (status, message in " ".join(said.split())) == (2, True), said
