import re
import shutil
from itertools import pairwise, product
from pathlib import Path

import matplotlib
import numpy as np
import pytest

from tests.runs import ROOT
from tests.video.films import (
    SMALL,
    decoded,
    facts,
    ffmpeg,
    opened,
    painted,
    shot_at,
    video,
    write_lesson,
    write_tone,
)
from vmt_cli.terminal import BadInputError
from vmt_lessons.course import find_lesson
from vmt_lessons.parsing import LessonErrors, parse_lesson
from vmt_lessons.schema import RunTable, SceneTable, TopLevelTable
from vmt_recorder import RecordingError, SimulationRecording
from vmt_view.text import text_width, wrap_evenly
from vmt_viewer.paint.fonts import Face

MANUAL = (ROOT / "docs" / "lessons.md").read_text(encoding="utf-8")


def ranges(*scenes):
    with opened(write_lesson(*scenes)) as lesson:
        return [(scene.first, scene.last) for scene in lesson.scenes]


def test_scenes_point_at_steps_phases_bookmarks_and_events(demo):
    Path("demo.bookmarks.txt").write_text("42 Round 2 - 1\n")
    with SimulationRecording("demo.vmtrec") as recording:
        steps = [trade.step for trade in recording.trades()]
    first, last = min(steps), max(steps)
    assert ranges(
        "at = 7",
        'to = "trade OPENS"',
        "",
        'from = "round 2 - 1"\nto = "first trade - 2"',
        'from = "last trade"\nto = "start+1"',
        'at = "end"',
    ) == [(7, 7), (7, 150), (150, 150), (42, first - 2), (last, 1), (200, 200)]


def test_a_scene_keeps_the_look_of_the_one_before_but_not_its_caption(demo):
    first = 'at = "first trade"\nselect = "traders"\nzoom = 3\npanel = "edgeworth"\ncaption = "Hi"'
    with opened(write_lesson(first, 'overlays = "ids"')) as lesson:
        view = lesson.scenes[1].view
    assert (view.selection, view.camera.zoom, view.panel) == ((2, 15), 3, "edgeworth")
    assert (view.overlays, view.caption) == ({"ids"}, "")


def test_colour_and_size_last_from_scene_to_scene_until_they_are_automatic(demo):
    scenes = 'color_by = "Fish"', 'size_by = "utility"', 'color_by = "auto"'
    with opened(write_lesson(*scenes)) as lesson:
        chosen = [(scene.view.color_by, scene.view.size_by) for scene in lesson.scenes]
    assert chosen == [("fish", None), ("fish", "utility"), (None, "utility")]
    with pytest.raises(RecordingError, match=r"scene 2: size_by: .*this run has: utility, apples"):
        ranges("", 'size_by = "kind"')


def test_a_new_selection_takes_the_camera_from_a_fixed_place(demo):
    with opened(write_lesson("look_at = [1, 1]\nselect = 3", "zoom = 2", "select = 4")) as lesson:
        assert [scene.view.camera.follow for scene in lesson.scenes] == [False, False, True]


def test_the_camera_eases_to_the_place_that_is_named(demo):
    with opened(write_lesson("seconds = 1", "zoom = 4\nlook_at = [17.5, 3]")) as lesson:
        cameras = [shot_at(lesson, 1 + n / 10).view.camera for n in range(17)]
    moves = -np.diff([1 / camera.zoom for camera in cameras])
    assert cameras[0].zoom == 1
    assert (moves >= 0).all()
    assert max(moves[0], moves[-2]) < moves[7] / 4
    assert (cameras[-1].x, cameras[-1].y, cameras[-1].zoom) == (0.75, 0.25, 4)


def test_a_cut_dissolves_from_the_picture_before_it(demo):
    with opened(write_lesson('title = "One"\nseconds = 1', "at = 100")) as lesson:
        card, start, middle, end = (painted(shot_at(lesson, t))[0] for t in (0.5, 1, 1.2, 2))
    assert np.array_equal(start, card)
    assert abs(middle - (card / 2 + end / 2)).max() < 4


@pytest.mark.parametrize("size", [(1280, 720), (480, 480)])
@pytest.mark.parametrize("key", ["caption", "title"])
@pytest.mark.parametrize("words", [" ".join(["Wide words"] * 18), "W" * 200])
def test_the_longest_words_are_wrapped_and_shown_whole(demo, size, key, words):
    with opened(write_lesson(f'{key} = "{words}"')) as lesson:
        canvas = painted(shot_at(lesson, 0), size)[1]
    lines = [(text, rect) for text, rect in canvas.labels if text in words and len(text) > 3]
    assert "".join(text for text, _ in lines).replace(" ", "") == words.replace(" ", "")
    assert all(canvas.rect.contains(rect) for _, rect in lines)
    assert all(one[1].centery < other[1].top for one, other in pairwise(lines))


def test_lines_are_balanced_and_break_between_sentences_words_or_chinese_letters():
    def lines(text, share):
        face = Face(None, 20)
        return wrap_evenly(text, face, round(text_width(text, face) * share))

    assert lines("one two six ten one two", 0.9) == ("one two six", "ten one two")
    assert lines("One two six ten. One two", 0.9) == ("One two six ten.", "One two")
    assert lines("an extraordinarily long", 0.9) == ("an extraordinarily", "long")
    first, second = lines("1 " + "鱼" * 20, 0.9)
    assert abs(len(first) - len(second)) < 5


def test_letters_that_our_font_lacks_come_from_a_named_one_or_an_installed_one(demo):
    shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSerif.ttf"), "other.ttf")
    pictures = []
    for letter, font in product("აბ", ("", 'font = "other.ttf"')):
        top = f'recording = "demo"\n{font}'
        with opened(write_lesson(f'caption = "Step {letter}"', top=top)) as lesson:
            pictures.append(painted(shot_at(lesson, 0))[0].tobytes())
    assert len(set(pictures)) == 4
    with pytest.raises(
        RecordingError, match="scene 1: caption: no installed font has '\U00016b00'"
    ):
        ranges('caption = "Step \U00016b00"')


def test_a_lesson_as_windows_saves_it_reads_the_same(demo):
    clean = write_lesson('caption = "A\\né"\npanel = "none"\nto = 5')
    Path("other.toml").write_bytes(
        '\ufeffRecording = "demo"\r\n\r\n[[Scenes]]\r\nCAPTION = """A\r\n  e\u0301 """\r\n'
        'Panel = "None"\r\nTo = 5\r\n'.encode()
    )
    ours, theirs = (parse_lesson(path, LessonErrors(path)) for path in (clean, Path("other.toml")))
    assert (ours.runs, ours.scenes) == (theirs.runs, theirs.scenes)
    assert theirs.scenes[0].caption == "A\né"


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ('captoin = "x"', "unknown key 'captoin'; did you mean 'caption'"),
        ("to = 1\nTO = 2", "the key 'to' is given twice"),
        ("caption = 3", "caption: should be text in quotes, not 3"),
        (f'caption = "{"x" * 201}"', "caption: has over 200 characters"),
        ("seconds = true", "seconds: should be a number"),
        ("seconds = 0", "seconds: should be greater than or equal to 0.1"),
        ("zoom = nan", "zoom: should be"),
        ("at = 1.5", "at: should be a step or a name"),
        ("at = 201", "at: the run has no step 201"),
        ('to = "trade opns"', "to: .* did you mean 'trade opens'"),
        ("at = 1\nto = 2", "at holds one step"),
        ("from = 1", "from needs a to"),
        ("select = [1, 2, 3]", "select: should be an agent’s id"),
        ("select = 99", "select: demo has no agent 99"),
        ('select = "traders"', "select: there are no traders in step 0"),
        ("look_at = [30, 3]", r"look_at: \[30, 3\] is outside the world"),
        ('overlays = ["trials"]', "overlays: unknown overlay 'trials'"),
        ('panel = "inspector"', "panel: inspector needs an agent"),
        ('panel = "edgeworth"', "panel: edgeworth needs two agents"),
        ('title = "a"\ncaption = "b"', "a title card has no caption"),
    ],
)
def test_an_error_names_the_scene_and_the_key_before_anything_is_written(demo, scene, message):
    with pytest.raises(RecordingError, match=f"^lesson.toml: scene 2: {message}"):
        video(write_lesson("", scene), "-o", "out/a.mp4")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("", "name either a recording or a scenario"),
        ('recording = "demo"\nseed = 1', "seed goes with a scenario"),
        ('recording = "gone"', "recording: .*gone"),
        ('scenario = "markte"', "scenario: .*market"),
        ('scenario = "gone.toml"', "scenario: there is no file gone.toml"),
        ('recording = "demo"\nfont = "lesson.toml"', "font: Cannot use lesson.toml as a font"),
        ('recording = "demo"\nnarration = "lesson.toml"', "narration: .* holds no sound"),
        ("recording = demo", "is not valid TOML.*line 1"),
        ("width = 3\nheight = 3", "is a scenario, not a lesson"),
        ("#" * 1_000_001, "over 1,000,000 bytes"),
    ],
    ids=range(10),
)
def test_what_is_wrong_above_the_scenes_is_named_too(demo, top, message):
    with pytest.raises(RecordingError, match=f"^lesson.toml.*{message}"):
        video(write_lesson("", top=top), "-o", "a.mp4")


def test_a_lesson_refuses_the_options_of_a_run(demo):
    with pytest.raises(BadInputError, match="--start is for a run"):
        video("market", "-o", "a.mp4", "--start", 0)


def test_a_file_wins_over_the_shipped_lesson_of_its_name(demo, capsys):
    assert find_lesson(Path("Market")).name == "market.toml"
    with pytest.raises(RecordingError, match="Did you mean the lesson market"):
        find_lesson(Path("markets"))
    Path("demo.vmtplay").rename("market.vmtplay")
    assert find_lesson(Path("market")) is None
    assert "Using the recording market.vmtplay" in capsys.readouterr().err


@pytest.mark.system
def test_a_lesson_becomes_a_video_with_its_narration_and_captions(demo):
    Path("week 1").mkdir()
    Path("week 1/tiny.toml").write_text("width = 5\nheight = 5\nagents = 3\nsteps = 4")
    write_tone("week 1/-my 'voice'.wav", 2)
    lesson = write_lesson(
        'title = "Barter"\nsubtitle = "Week 1"\nseconds = 0.5',
        "seconds = 0.25",
        'caption = "a <b> & c --> %{d}"\nseconds = 0.25',
        'caption = "a <b> & c --> %{d}"\nto = "end"\nseconds = 0.25',
        top="scenario = 'tiny.toml'\nseed = 9\nnarration = \"-my 'voice'.wav\"",
        name="week 1/lesson.toml",
    )
    assert "outlasts the scenes by 0.8 s" in video(lesson, "-o", "a.mp4", *SMALL)
    assert len(decoded("a.mp4")) == 60
    assert "Audio: aac" in facts("a.mp4")
    sound = np.frombuffer(
        ffmpeg("-i", "a.mp4", *["-ac", "1", "-ar", "8000", "-f", "s16le", "-"]).stdout, "<i2"
    )
    assert abs(sound[15_000:15_800]).max() > 4000
    assert Path("a.vtt").read_text() == (
        "WEBVTT\n\n00:00:00.000 --> 00:00:00.500\nBarter\nWeek 1\n\n"
        "00:00:00.750 --> 00:00:01.250\na &lt;b&gt; &amp; c --&gt; %{d}\n"
    )


@pytest.mark.system
def test_a_short_narration_does_not_cut_the_video_short(demo):
    write_tone("voice.wav", 0.25)
    top = 'recording = "demo"\nnarration = "voice.wav"'
    video(write_lesson("seconds = 1", top=top), "-o", "a.webm", *SMALL)
    assert len(decoded("a.webm")) == 30
    assert "Audio: opus" in facts("a.webm")


@pytest.mark.system
def test_the_manuals_example_is_a_lesson_of_the_seed_that_it_names(tmp_path):
    path = tmp_path / "example.toml"
    path.write_text(re.search("```toml\n(.*?)```", MANUAL, re.DOTALL)[1], encoding="utf-8")
    with opened(path) as lesson:
        assert lesson.runs.main.metadata["seed"] == 7
        recording = lesson.runs.main.path
    assert not recording.parent.exists()


@pytest.mark.system
def test_the_manuals_caption_with_numbers_reads_as_the_manual_says(tmp_path):
    example = re.search(r"```toml\n(\[numbers\].*?)```", MANUAL, re.DOTALL)[1]
    (path := tmp_path / "example.toml").write_text(f'scenario = "tax"\n{example}', encoding="utf-8")
    with opened(path) as lesson:
        assert f'this reads "{lesson.scenes[0].words}"' in MANUAL


def test_the_manual_lists_every_key():
    fields = (TopLevelTable.model_fields | RunTable.model_fields | SceneTable.model_fields).items()
    keys = {field.alias or name for name, field in fields}
    assert keys <= set(re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\|.*?\|", MANUAL))))
