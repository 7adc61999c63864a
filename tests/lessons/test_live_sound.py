"""Sound while a lesson is presented. SDL's dummy device plays it, and a stand-in voice speaks."""

import wave
from functools import partial
from pathlib import Path

import pygame
import pytest

from tests.lessons.test_sound import VOICED
from tests.lessons.test_sound import piper as piper
from tests.runs import run_program
from tests.video.films import SMALL, video, write_lesson, write_tone
from tests.video.test_presenting import edit
from tests.viewer.windows import Window
from vmt_cli.live import BundledScenarios
from vmt_viewer.window.app import App

pytestmark = pytest.mark.system


class Speaker:
    """Notes the length of each file that is played, and whether it has been stopped since."""

    def __init__(self):
        self.played, self.is_playing = [], False

    def load(self, path):
        with wave.open(str(path)) as file:
            self.played.append(round(file.getnframes() / file.getframerate(), 1))

    def play(self):
        self.is_playing = True

    def stop(self):
        self.is_playing = False


@pytest.fixture
def speaker(monkeypatch):
    monkeypatch.setattr(pygame.mixer, "music", speaker := Speaker())
    return speaker


@pytest.fixture
def present(demo, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    write_tone("one.wav", 1)
    write_tone("two.wav", 2)
    windows = []

    def present(*scenes, voice=False, **options):
        monkeypatch.setattr("tests.viewer.windows.App", partial(App, voice=voice))
        path = write_lesson(*scenes, **options)
        windows.append(window := Window(path, scenarios=BundledScenarios(), size=(480, 320)))
        window.until(lambda: window.app.lesson)
        return window

    yield present
    for window in windows:
        window.app.close()


def test_sound_waits_to_be_asked_for_and_then_follows_the_scenes(present, speaker):
    talk = present('audio = "one.wav"', 'caption = "Silent"', 'audio = "two.wav"')
    assert (speaker.played, pygame.mixer.get_init()) == ([], None)
    talk.press("U")
    talk.until(lambda: speaker.is_playing)
    talk.press("Space")
    assert not speaker.is_playing
    talk.press("Space")
    talk.until(lambda: speaker.is_playing)
    talk.press("U", "Home")
    assert (speaker.played, speaker.is_playing, talk.app.lesson.exploring) == ([1, 2], False, False)


def test_an_interruption_stops_the_sound_until_the_next_scene(present, speaker):
    interruptions = [("B", "B"), ("Esc", "Enter"), ("V", "Esc"), ("?", "Esc"), ("Shift+S", "Esc")]
    talk = present(*['audio = "one.wav"'] * (len(interruptions) + 1), voice=True)
    for interrupt, resume in interruptions:
        talk.until(lambda: speaker.is_playing)
        talk.press(interrupt)
        assert not speaker.is_playing, interrupt
        talk.press(resume)
        assert not speaker.is_playing, resume
        talk.press("Space")


def test_each_scene_plays_its_part_of_a_narration_and_the_last_plays_the_rest(present, speaker):
    top = 'recording = "demo"\nnarration = "two.wav"'
    talk = present("seconds = 0.5", "seconds = 0.2", top=top, voice=True)
    talk.until(lambda: speaker.is_playing)
    talk.press("Space")
    talk.until(lambda: speaker.is_playing)
    assert speaker.played == [0.5, 1.5]


def test_the_voice_shares_the_videos_cache_and_says_an_edit_anew(piper, present, speaker):
    video(
        write_lesson('caption = "One two"\nseconds = 0.1', top=VOICED),
        "-o",
        "a.mp4",
        "--voice",
        *SMALL,
    )
    Path("said.txt").unlink()
    talk = present('caption = "One two"', top=VOICED, voice=True)
    talk.until(lambda: speaker.is_playing)
    assert not Path("said.txt").exists()
    edit(talk, "lesson.toml", "One two", "One two three four")
    talk.until(lambda: speaker.played[1:])
    assert speaker.played == [0.5, 0.7]


def test_a_voice_that_fails_is_reported_and_own_sounds_still_play(piper, present, speaker):
    talk = present('caption = "A cough"', 'audio = "two.wav"', top=VOICED, voice=True)
    talk.until(lambda: "sore throat" in talk.text)
    talk.press("Space")
    talk.until(lambda: speaker.played == [2])


def test_the_mixer_plays_a_scenes_file(present):
    write_tone("long.wav", 60)
    talk = present('audio = "long.wav"', voice=True)
    talk.until(lambda: pygame.mixer.get_init() and pygame.mixer.music.get_busy())
    talk.press("B")
    assert not pygame.mixer.music.get_busy()


def test_without_a_device_the_lesson_says_so_once_and_goes_on(present, monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none")
    talk = present('audio = "one.wav"', 'audio = "two.wav"', voice=True)
    assert "No audio device" in talk.text
    talk.press("Space")
    assert ("2 / 2" in talk.text, talk.app.message) == (True, None)


@pytest.mark.parametrize("program", ["vmt-playback", "vmt share -o page.html"])
def test_a_run_has_no_voice(demo, program):
    result = run_program(*program.split(), "demo", "--voice")
    assert (result.returncode, "lesson" in result.stderr) == (2, True)
