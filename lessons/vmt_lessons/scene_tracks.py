"""A sound file for each scene of a lesson, for a live talk or a page, which wait between scenes."""

import math
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vmt_lessons.cache import Cache
from vmt_lessons.lesson import Lesson
from vmt_lessons.narration import speak_texts
from vmt_lessons.scenes import Scene
from vmt_lessons.sound import Sound, delay_sounds, write_track
from vmt_lessons.voices import Voice
from vmt_recorder.progress import Progress


@dataclass(frozen=True, slots=True)
class SceneScript:
    """What is heard in a scene: the author's own `sounds`, or `speech` in a synthetic `voice`.

    A script starts when the scene's words appear. Equal scripts sound the same.
    """

    sounds: tuple[Sound, ...] = ()
    speech: str = ""
    voice: str = ""
    modified_ns: tuple[int, ...] = ()
    """When the file of each sound was saved."""


def has_own_sound(lesson: Lesson) -> bool:
    """Return whether a lesson names any sound file."""
    return bool(lesson.narration) or any(scene.sounds for scene in lesson.scenes)


def scene_scripts(lesson: Lesson, *, voice: bool) -> list[SceneScript | None]:
    """Return each scene's script, or None if it is silent. A `voice` speaks where no file does."""
    scripts: list[SceneScript | None] = []
    for scene in lesson.scenes:
        if sounds := _own_sounds(lesson, scene):
            scripts.append(SceneScript(sounds, modified_ns=tuple(_modified_times(sounds))))
        elif voice and scene.speech and not lesson.narration:
            scripts.append(SceneScript(speech=scene.speech, voice=lesson.voice))
        else:
            scripts.append(None)
    return scripts


def write_scene_tracks(
    scripts: Iterable[SceneScript], folder: Path, cache: Cache, progress: Progress
) -> Iterator[tuple[SceneScript, Path]]:
    """Write a WAV file inside `folder` for each of one lesson's scripts that is not silent.

    The author's own sounds come first, as they need no voice. Raises `RecordingError`.
    """
    distinct = [*dict.fromkeys(scripts)]
    for script in distinct:
        if script.sounds:
            yield script, _write_wav(script.sounds, folder)
    if spoken := [script for script in distinct if script.speech]:
        (sentences := folder / secrets.token_hex(8)).mkdir()
        texts, voice = [script.speech for script in spoken], Voice.load(spoken[0].voice)
        speeches = speak_texts(texts, voice, sentences, cache, progress)
        for script, sounds in zip(spoken, speeches, strict=True):
            if sounds:
                yield script, _write_wav(sounds, folder)


def _own_sounds(lesson: Lesson, scene: Scene) -> tuple[Sound, ...]:
    """Return a scene's own sounds, or the part of the lesson's narration that a video gives it."""
    if lesson.narration is None:
        return delay_sounds(scene.sounds, -scene.words_start)
    seconds = math.inf if scene is lesson.scenes[-1] else scene.seconds
    part = lesson.narration.excerpt(scene.start, seconds)
    return (part,) if part else ()


def _modified_times(sounds: Iterable[Sound]) -> Iterator[int]:
    for sound in sounds:
        with suppress(OSError):
            yield sound.path.stat().st_mtime_ns


def _write_wav(sounds: tuple[Sound, ...], folder: Path) -> Path:
    return write_track(sounds, sounds[-1].end, folder / f"{secrets.token_hex(8)}.wav")
