"""An author's tools: copies, several runs, parts, storyboards, and every error at once."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.runs import record_scenario
from tests.video.films import (
    SMALL,
    decoded,
    opened,
    painted,
    pictured,
    shot_at,
    video,
    write_lesson,
)
from vmt_cli.terminal import BadInputError
from vmt_recorder import RecordingError
from vmt_sim import load_scenario

RUNS = """recording = "demo"
[runs.Main]
title = "Free"
[runs.taxed]
at = "Trade opens - 1"
set = { tax = 0.5 }
[runs.given]
title = "A gift"
at = 10
give = { to = 3, good = "fish", units = 50 }
[runs.small]
scenario = "baseline"
seed = 4
set = { steps = 20, width = 9 }
"""


@pytest.mark.system
def test_a_copy_is_the_shipped_scenario_and_a_lesson_that_uses_it(vmt):
    status, out, _ = vmt("copy", "TAX", "-o", "week 3/subsidy")
    scenario, lesson = Path("week 3/subsidy.toml"), Path("week 3/subsidy-lesson.toml")
    assert (status, str(scenario) in out, str(lesson) in out) == (0, True, True)
    assert load_scenario(scenario).changes == load_scenario("tax").changes
    scenario.write_text(scenario.read_text("utf-8").replace("Who pays a tax?", "Mine"), "utf-8")
    with opened(lesson) as copied:
        assert copied.runs.main.title == "Mine"


def test_a_copy_replaces_nothing_unasked_and_says_if_there_is_no_lesson(vmt):
    Path("tax-lesson.toml").write_text("mine")
    status, _, said = vmt("copy", "tax")
    assert (status, "tax-lesson.toml already exists" in said) == (2, True)
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
    assert vmt("copy", "tax", "--force")[0] == 0
    assert "It has no lesson" in vmt("copy", "baseline")[2]
    assert "did you mean 'commons'" in vmt("copy", "comons")[2]


@pytest.mark.system
def test_scenes_show_forks_and_other_runs_and_keep_the_step_between_them(demo):
    scenes = (
        'at = 180\ncompare = "taxed"',
        'run = "given"\ncompare = "none"',
        'run = "small"\ncompare = "main"',
    )
    with opened(write_lesson(*scenes, top=RUNS)) as lesson:
        taxed, given, small = (scene.run for scene in lesson.scenes)
        runs = lesson.scenes[0].runs
        words = [dict(pictured(shot_at(lesson, s.end - 0.1)).canvas.labels) for s in lesson.scenes]
        assert (runs.fork_comparison.fork_step, runs.compared.policy(150).tax) == (149, 0.5)
        fish = [run.frame(11).agents.state_of(3).home_inventory["fish"] for run in (taxed, given)]
        assert fish[1] - fish[0] == 50
        assert (small.metadata["seed"], small.world.width) == (4, 9)
        assert [scene.run.step_at(scene.last) for scene in lesson.scenes] == [180, 180, 20]
        folders = [path.parent for path in (runs.compared.path, given.path, small.path)]
    wanted = {"Free", "Tax 0.5"}, {"A gift"}, {"small", "Free"}
    assert all(names <= set(said) for names, said in zip(wanted, words, strict=True))
    assert not any("better off" in text or "differ" in text for said in words for text in said)
    assert not any(folder.exists() for folder in folders)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("[runs.a]", "runs.a: give one of recording, scenario and at"),
        ("[runs.a]\nat = 5", "runs.a: a fork needs a change"),
        ("[runs.a]\nat = 500\nset = { tax = 1 }", "runs.a: the run has no step 500"),
        ("[runs.a]\nat = 5\nset = { tacks = 1 }", "runs.a: tacks: does not apply"),
        ('[runs.a]\nrecording = "demo"\nset = { tax = 1 }', "runs.a: set cannot change a rec"),
        ('[runs.a]\nrecording = "gone"', "runs.a: recording: .*gone"),
        ('[runs.a]\nscenario = "tax"\nset = { width = 0 }', "runs.a: scenario: .*width"),
        ("[runs.main]\nat = 5", "runs.main: the run at the top of the file takes only a title"),
        ('[runs.None]\nrecording = "demo"', "runs.None: that name is taken"),
        ('[[scenes]]\nrun = "mian"', "scene 1: run: unknown run 'mian'; did you mean 'main'"),
        ('[[scenes]]\ncompare = "main"', "scene 1: compare: the scene shows main already"),
    ],
)
def test_what_is_wrong_with_a_run_is_named(demo, table, message):
    with pytest.raises(RecordingError, match=f"^lesson.toml: {message}[^\n]*$"):
        video(write_lesson("", top=f'recording = "demo"\n{table}'), "-o", "a.mp4")


def test_all_errors_are_listed_at_once_in_order_and_none_twice(demo):
    scenes = 'at = 999\nzoom = 0\ncaptoin = "a"', "", 'panel = "curves"', "", "select = 99"
    with pytest.raises(RecordingError) as error:
        video(write_lesson(*scenes, top='recording = "demo"\ntheme = "blue"'), "-o", "a.mp4")
    places = [line.split(": ")[1:3] for line in str(error.value).splitlines()]
    assert [[place[0], place[1][:7]] for place in places] == [
        ["theme", "unknown"],
        *(["scene 1", key] for key in ("zoom", "unknown", "at")),
        ["scene 3", "panel"],
        ["scene 5", "select"],
    ]


def test_each_wrong_layer_is_listed(demo):
    with pytest.raises(RecordingError, match=r"'trade'.*\n.*'phase'[^\n]*$"):
        video(write_lesson('panel = "price"\nshow = ["trade", "phase"]'), "-o", "a.mp4")


@pytest.mark.system
def test_a_setting_that_the_scenario_later_undoes_is_pointed_out(demo):
    top = 'scenario = "tax"\nset = { tax = -40, steps = 170 }\n[runs.a]\nat = 160\nset.tax = 5'
    write_lesson("", top=top)
    said = video("lesson", "--storyboard", "-o", "a.png")
    assert "The run main has tax = -40 only until step 160" in said
    assert said.count("only until") == 1


@pytest.mark.system
def test_a_note_is_about_the_scenes_own_run_unless_it_names_the_other(demo):
    scene = (
        'run = "taxed"\ncompare = "main"\nat = 170\npanel = "supply-demand"\nlayout = "diagram"\n'
        'notes = [{ layer = "demand", text = "A" }, { layer = "demand", text = "B", run = "main" }]'
    )
    with opened(write_lesson(scene, top=RUNS[: RUNS.index("[runs.given]")])) as lesson:
        labels = dict(pictured(shot_at(lesson, lesson.seconds)).canvas.labels)
    assert labels["Free"].left < labels["B"].right < labels["Tax 0.5"].left < labels["A"].left


def test_a_long_list_of_errors_is_cut_short(demo):
    with pytest.raises(RecordingError, match=r"scene 30: [^\n]*\nAnd 70 more errors\.$"):
        video(write_lesson(*["zoom = 0"] * 100), "-o", "a.mp4")


@pytest.mark.system
def test_a_part_has_just_its_scenes_as_the_whole_lesson_has_them(demo):
    scenes = "at = 50\nzoom = 3", 'caption = "Two"\nseconds = 0.5', "to = 60\nseconds = 0.5", ""
    path = write_lesson(*scenes)
    video(path, "-o", "a.mp4", "--scene", "2..3", *SMALL)
    frames = decoded("a.mp4")
    with opened(path) as lesson:
        wanted = painted(shot_at(lesson, lesson.scenes[2].end - 1e-6), (320, 180))[0]
    assert len(frames) == 30
    assert abs(frames[-1] - wanted.astype(int)).mean() < 3
    assert Path("a.vtt").read_text() == "WEBVTT\n\n00:00:00.000 --> 00:00:00.500\nTwo\n"


def test_a_storyboard_has_each_scenes_last_picture_in_order(demo):
    colors = ["red", "lime", "blue", "yellow"]
    for color in colors:
        Image.new("RGB", (16, 9), color).save(f"{color}.png")
    lesson = write_lesson(*(f'image = "{color}.png"' for color in colors))
    assert "Storyboard saved: sheet.png" in video(lesson, "--storyboard", "-o", "sheet.png")
    sheet = np.asarray(Image.open("sheet.png").convert("RGB")).astype(int)
    spots = [
        np.argwhere(abs(sheet - Image.new("RGB", (1, 1), c).getpixel((0, 0))).sum(2) < 15)
        for c in colors
    ]
    assert [len(spot) / (1024 * 576) for spot in spots] == pytest.approx([1] * 4, abs=0.01)
    corners = [tuple(spot.min(axis=0)) for spot in spots]
    assert corners == sorted(corners)
    with pytest.raises(BadInputError, match=r"red\.png is a file that the lesson uses"):
        video(lesson, "--storyboard", "-o", "red.png", "--force")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lesson.toml -o a.mp4 --scene 3", "has no scene 3. Choose from 1 to 2"),
        ("lesson.toml -o a.mp4 --scene 2..1", "--scene takes a number, or a range"),
        ("lesson.toml -o a.mp4 --storyboard", r"End the name a\.mp4 in \.png"),
        ("lesson.toml -o a.png --storyboard --voice", "--voice is for a video"),
        ("lesson.toml -o taken.png --storyboard", "already exists"),
        ("demo -o a.png --storyboard", "--storyboard is for a lesson"),
        ("demo -o a.mp4 --voice", "--voice is for a lesson"),
    ],
)
def test_options_that_make_no_sense_are_refused(demo, arguments, message):
    write_lesson("", "")
    Path("taken.png").write_text("mine")
    with pytest.raises((BadInputError, RecordingError), match=message):
        video(*arguments.split())


def test_a_fork_of_a_model_that_cannot_be_rebuilt_is_refused(demo):
    record_scenario("baseline", "short", steps=0)
    top = 'recording = "short"\n[runs.a]\nat = 0\nset = { tax = 1 }'
    with pytest.raises(RecordingError, match=r"runs\.a: .* no future to change"):
        video(write_lesson("", top=top), "-o", "a.mp4")
