"""A scene's own sound, and the voice. Only one test needs a real voice, and none a network."""

import json
import os
import re
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from tests.runs import run_program
from tests.video.films import SMALL, ffmpeg, video, write_lesson, write_tone
from vmt_cli.terminal import BadInputError
from vmt_lessons.speech import to_spoken_english
from vmt_lessons.voices import _REVISIONS, Voice
from vmt_recorder import RecordingError

# It hums for a tenth of a second a word, and keeps what it was asked to say.
PIPER = """
import os, shutil, sys, time
from pathlib import Path
from tests.video.films import write_tone
given = dict(zip(sys.argv[1::2], sys.argv[2::2]))
shutil.copy(given["--input-file"], "said.txt")
Path("telemetry.txt").write_text(os.environ.get("ORT_DISABLE_TELEMETRY", ""))
for rank, line in enumerate(Path(given["--input-file"]).read_text("utf-8").splitlines(), 8):
    if "cough" in line:
        sys.exit("It has a sore throat.")
    write_tone(f"{given['--output-dir']}/{rank}.wav", len(line.split()) / 10)
"""
CONFIG = json.dumps({"espeak": {"voice": "en-us"}})
VOICED = 'recording = "demo"\nvoice = "my voice.onnx"'


@pytest.fixture
def piper(demo, monkeypatch, pytestconfig):
    Path("modules").mkdir()
    Path("modules/piper.py").write_text(PIPER)
    folders = Path("modules").absolute(), pytestconfig.rootpath
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)))
    Path("my voice.onnx").write_bytes(b"")
    Path("my voice.onnx.json").write_text(CONFIG)


def sounds_of(text):
    """The phonemes that Piper reads a text as, without stresses, word breaks or glides."""
    phonemizer = pytest.importorskip("piper.phonemize_espeak").EspeakPhonemizer()
    phonemes = (each for sentence in phonemizer.phonemize("en-us", text) for each in sentence)
    return "".join(each for each in phonemes if each not in " \u02c8\u02cc\u02b2")


def heard(path):
    """When each stretch of sound starts and ends, and how long the track is."""
    raw = ffmpeg("-i", Path(path).absolute(), "-ac", "1", "-ar", "8000", "-f", "s16le", "-").stdout
    samples = np.frombuffer(raw, "<i2")
    loud = abs(samples[: len(samples) // 80 * 80]).reshape(-1, 80).max(axis=1) > 1500
    edges = np.flatnonzero(np.diff(np.r_[0, loud, 0])) / 100
    return edges.reshape(-1, 2), len(samples) / 8000


def cues(path):
    found = re.findall(r"00:00:(\S+) --> 00:00:(\S+)\n(.*)", Path(path).read_text("utf-8"))
    return [(float(start), float(end), words) for start, end, words in found]


@pytest.mark.parametrize(
    ("text", "aloud"),
    [
        ("$5, $1 or $1.50", "5 dollars, 1 dollar or 1 dollar 50"),
        ("£0.05 of €2.5 million", "5 pence of 2.5 million euros"),
        ("$1.5 trillion, $3bn, £2m", "1.5 trillion dollars, 3 billion dollars, 2 million pounds"),
        ("$50K or $1.2 tn", "50 thousand dollars or 1.2 trillion dollars"),
        ("$5–$10 or £2-3 million", "5 to 10 dollars or 2 to 3 million pounds"),
        ("$500m–$1bn, $1.50-$2", "500 million to 1 billion dollars, 1 dollar 50 to 2 dollars"),
        ("€1.20, $1.05, $.50", "1 euro 20, 1 dollar 5 cents, 50 cents"),
        ("US$5 is ¥750", "five U S dollars is 750 yen"),
        ("$5 more, $2/kilo, -$3", "5 dollars more, 2 dollars per kilo, minus 3 dollars"),
        ("q = 10-2p", "q equals 10 minus 2 p"),
        ("P = 100-Q and 7 - 2 = 5", "P equals 100 minus Q and 7 minus 2 equals 5"),
        ("Demand is 10-2p", "Demand is 10 minus 2 p"),
        ("well-being = 3-1", "well-being equals 3 minus 1"),
        ("5-10% in 1990-95", "5 to 10 percent in 1990 to 95"),
        ("approx. 3 in Fig. 2", "approximately 3 in figure 2"),
        (r"\(x\ge0 \iff \bar y\le1\)", "x is at least 0 if and only if y bar is at most 1"),
        (r"\(2\frac12\), \(\frac12 x\)", "2 and 1 over 2, 1 over 2, times x"),
        (r"\(\frac{x+y}{2}\)", "x plus y, all over 2"),
        (r"\(\sqrt[3]{x}+\lvert y\rvert\)", "the cube root of x, plus the absolute value of y"),
        (r"\(\$1.50\)", "1 dollar 50"),
        ("3% of 1,782, at 118–124", "3 percent of 1,782, at 118 to 124"),
        ("from -3 to −2.5, well-being", "from minus 3 to minus 2.5, well-being"),
        ("x ≻ y ⇒ xᴮ ∈ S²", "x is preferred to y implies x B is in S squared"),
        ("e.g. p* = 3/4 coins/day", "for example p star equals 3 over 4 coins per day"),
        (
            r"\(\phi + \epsilon\), αx & 2×3 ± ¾",
            "phi plus epsilon, alpha x and 2 times 3 plus or minus three quarters",
        ),
        ("The MRS is α.", "The M R S is alpha."),
        (r"So \(MRS_B = \frac{p_x}{p_y}\).", "So M R S B equals p x over p y."),
        (r"\(u(x) \le x^{1-\beta}\).", "u of x is at most x to the power 1 minus beta."),
        (r"\(p^* \cdot q^2 \text{ at most}\)", "p star times q squared at most"),
    ],
)
def test_signs_and_formulas_are_read_as_a_lecturer_would(text, aloud):
    assert sounds_of(to_spoken_english(text)) == sounds_of(aloud)


@pytest.mark.system
def test_a_scene_has_its_own_sound_and_lasts_at_least_as_long(demo):
    write_tone("long.wav", 2)
    write_tone("short.wav", 0.5)
    scenes = (
        "seconds = 1",
        'audio = "long.wav"\nseconds = 0.2\ncaption = "Shown"\nsay = "Yes. No!!"',
        'audio = "short.wav"\nseconds = 2\ncaption = "Only shown"',
    )
    video(write_lesson(*scenes), "-o", "a.mp4", *SMALL)
    sounds, seconds = heard("a.mp4")
    assert sounds == pytest.approx(np.array([(1, 3), (3.5, 4)]), abs=0.03)
    assert seconds == pytest.approx(5.5, abs=0.05)
    assert cues("a.vtt") == [(1, 2, "Yes."), (2, 3.5, "No!!"), (3.5, 5.5, "Only shown")]


@pytest.mark.system
def test_a_part_of_a_lesson_has_its_part_of_the_narration(demo):
    write_tone("all.wav", 1.5)
    top = 'recording = "demo"\nnarration = "all.wav"'
    lesson = write_lesson("seconds = 1", 'seconds = 1\ncaption = "Two"', "seconds = 9", top=top)
    video(lesson, "-o", "a.mp4", "--scene", 2, *SMALL)
    assert heard("a.mp4")[0] == pytest.approx(np.array([(0, 0.5)]), abs=0.03)
    assert cues("a.vtt") == [(0, 1, "Two")]


@pytest.mark.system
def test_the_voice_says_each_scene_which_grows_to_fit_and_the_subtitles_follow(piper):
    write_tone("own.wav", 0.4)
    scenes = (
        'title = "One two three"\nsubtitle = "It is $5"\nseconds = 0.2',
        'caption = "Shown"\nsay = "Said in its place."\nseconds = 2',
        'caption = "Mute"\nsay = ""\nseconds = 0.5',
        'caption = "My own"\naudio = "own.wav"\nseconds = 1',
        'question = "Why not?"\nanswer = "Just so."\nseconds = 0.1',
    )
    video(write_lesson(*scenes, top=VOICED), "-o", "a.webm", "--voice", *SMALL)
    said = ["One two three", "It is 5 dollars", "Said in its place.", "Why not?", "Just so."]
    assert Path("said.txt").read_text().splitlines() == said
    audible, (sounds, seconds) = [c for c in cues("a.vtt") if c[2] != "Mute"], heard("a.webm")
    assert [words for *_, words in audible] == [said[0], "It is $5", said[2], "My own", *said[3:]]
    assert sounds[:, 0] == pytest.approx([start for start, *_ in audible], abs=0.03)
    assert np.diff(sounds).ravel() == pytest.approx([0.3, 0.4, 0.4, 0.4, 0.2, 0.2], abs=0.04)
    assert all(end < cue[1] for (_, end), cue in zip(sounds, audible, strict=True))
    assert sounds[-1, 0] - sounds[-2, 1] > 4
    assert seconds == pytest.approx(audible[-1][1], abs=0.05)


@pytest.mark.system
def test_after_an_edit_the_voice_says_only_the_new_sentence(piper):
    def narrate(caption):
        Path("said.txt").write_text("")
        scenes = f'caption = "One. {caption}"\nseconds = 0.1', 'caption = "Last"\nseconds = 0.1'
        video(write_lesson(*scenes, top=VOICED), "-o", "a.mp4", "--voice", "--force", *SMALL)
        return Path("said.txt").read_text().splitlines(), Path("a.mp4").read_bytes()

    narrate("Two.")
    said, reused = narrate("Two and a half.")
    assert said == ["Two and a half."]
    Path("my voice.onnx").write_bytes(b"retrained")
    assert narrate("Two and a half.") == (["One.", "Two and a half.", "Last"], reused)


@pytest.mark.parametrize(
    ("top", "scene", "message"),
    [
        (VOICED, 'say = "A cough"', "could not speak: It has a sore throat"),
        ('recording = "demo"\nvoice = "gone.onnx"', "", "There is no voice at gone.onnx"),
        ('recording = "demo"\nvoice = "jon"', "", "voice: unknown voice 'jon'; did you mean"),
        (VOICED + '\nnarration = "own.wav"', "", "has a narration of its own"),
        (VOICED + '\nnarration = "own.wav"', 'audio = "own.wav"', "a narration already"),
        (VOICED, 'audio = "lesson.toml"', "scene 1: audio: lesson.toml holds no sound"),
    ],
)
def test_what_keeps_the_voice_from_speaking_is_said_before_drawing(piper, top, scene, message):
    write_tone("own.wav", 0.1)
    with pytest.raises(RecordingError, match=message):
        video(write_lesson(scene, top=top), "-o", "out/a.mp4", "--voice")
    assert not Path("out").exists()


def test_a_missing_extra_or_a_silent_format_is_named(demo, monkeypatch):
    with pytest.raises(BadInputError, match=r"a\.gif cannot hold a voice"):
        video(write_lesson(""), "-o", "a.gif", "--voice")
    monkeypatch.setitem(sys.modules, "piper", None)
    with pytest.raises(RecordingError, match=r'pip install "\.\[voice\]"'):
        video(write_lesson(""), "-o", "a.mp4", "--voice")


def test_piper_runs_with_onnxruntimes_telemetry_off(piper, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    Voice(Path("my voice.onnx"), is_english=True).say(["Hi"], Path(), lambda done, total: None)
    assert Path("telemetry.txt").read_text() == "1"


class Hub(BaseHTTPRequestHandler):
    """It has the voice john, and the voice new that was added to its main branch later."""

    def do_HEAD(self):
        body = CONFIG.encode() if self.path.endswith(".json") else b"model"
        self.server.requests.append((self.path, dict(self.headers)))
        revision = self.path.partition("/resolve/")[2].partition("/")[0]
        has = "/en/en_US/john/medium/en_US-john-" in self.path or "main/en/en_US/new/" in self.path
        self.send_response(200 if has else 404)
        commit = "a" * 40 if revision == "main" else revision
        headers = {"ETag": f'"{len(body)}"', "X-Repo-Commit": commit, "Content-Length": len(body)}
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        """Quiet."""


@pytest.mark.system
def test_a_voice_is_fetched_once_and_then_needs_no_network(piper):
    def narrate(voice):
        lesson = write_lesson('say = "Hi"\nseconds = 0.1', top=f'recording = "demo"\n{voice}')
        options = "-o", "a.mp4", "--voice", "--force", *SMALL
        return run_program("vmt", "video", lesson, *options, env=environment)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        environment = {name: value for name, value in os.environ.items() if "HF_" not in name}
        environment |= {"HF_HOME": "cache", "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        environment["HF_TOKEN"], hub.requests = "hf_private", []
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        first, misspelt = narrate('voice = "John"'), narrate('voice = "en_US-jon-medium"')
        added = narrate('voice = "en_US-new-low"')
        hub.shutdown()
    assert added.returncode == 0
    for path, headers in hub.requests:
        assert "john" not in path or re.search(r"/resolve/[0-9a-f]{40}/", path)
        assert not re.search("hf_private|torch|agent/", str(headers))
    assert (first.returncode, "Fetching the voice en_US-john-medium" in first.stderr) == (0, True)
    assert (misspelt.returncode, "has no voice of that name" in misspelt.stderr) == (2, True)
    for voice in ("john", "en_US-new-low"):
        again = narrate(f'voice = "{voice}"')
        assert (again.returncode, again.stderr) == (0, "")
    other = narrate("")
    assert (other.returncode, other.stderr.count("\n")) == (2, 2)
    assert "cannot be reached" in other.stderr


@pytest.mark.system
def test_the_real_voice_speaks_the_same_each_time(demo, cache_folder):
    hub = pytest.importorskip("huggingface_hub")
    model = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    cached = (
        hub.try_to_load_from_cache("rhasspy/piper-voices", model, revision=r) for r in _REVISIONS
    )
    if not any(isinstance(path, str) for path in cached):
        pytest.skip("needs the default voice, which `vmt video LESSON --voice` fetches")
    for name in ("a.mp4", "b.mp4"):
        shutil.rmtree(cache_folder, ignore_errors=True)
        video(
            write_lesson('say = "Supply meets demand."\nseconds = 0.1'),
            "-o",
            name,
            "--voice",
            *SMALL,
        )
    sounds, _ = heard("a.mp4")
    assert 0.8 < sounds[-1, 1] - sounds[0, 0] < 2.5
    assert Path("a.mp4").read_bytes() == Path("b.mp4").read_bytes()
