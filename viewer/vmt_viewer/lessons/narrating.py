"""Giving a lesson its sound: a voice for each scene that has none, and one track of them all."""

from dataclasses import replace
from pathlib import Path

from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Progress
from vmt_viewer.lessons.lesson import Lesson
from vmt_viewer.lessons.scenes import in_sequence
from vmt_viewer.narration.speech import sentences_of, spoken, written
from vmt_viewer.narration.track import Sound, write_track
from vmt_viewer.narration.voices import Voice

_LEAD_SECONDS = 0.3
_BETWEEN_SENTENCES_SECONDS = 0.25


def voice_for(lesson: Lesson) -> Voice:
    """Fetched, if this is its first use. Raises `RecordingError`."""
    if lesson.narration:
        raise RecordingError(
            f"{lesson.path} has a narration of its own. Take that out, or leave out --voice."
        )
    return Voice.named(lesson.voice)


def voiced(lesson: Lesson, voice: Voice, folder: Path, progress: Progress) -> Lesson:
    """Each sentence is a file in `folder`, so that its subtitle can start with it."""
    texts = [[] if scene.sounds else sentences_of(scene.speech) for scene in lesson.scenes]
    aloud = spoken if voice.is_english else written
    said = {each: aloud(each) for some in texts for each in some}
    said = {each: words for each, words in said.items() if any(map(str.isalnum, words))}
    files = dict(zip(said, voice.say([*said.values()], folder, progress), strict=True))
    scenes = []
    for scene, sentences in zip(lesson.scenes, texts, strict=True):
        sounds, start = [*scene.sounds], _LEAD_SECONDS
        for sentence in filter(files.__contains__, sentences):
            sounds.append(replace(Sound.of(files[sentence], sentence), start=start))
            start = sounds[-1].end + _BETWEEN_SENTENCES_SECONDS
        scenes.append(replace(scene, sounds=tuple(sounds)))
    return replace(lesson, scenes=in_sequence(scenes))


def sounds_of(lesson: Lesson) -> list[Sound]:
    """In order, with their times from the lesson's start."""
    own = ((scene.start, sound) for scene in lesson.scenes for sound in scene.sounds)
    timed = [replace(sound, start=start + sound.start) for start, sound in own]
    return [lesson.narration] if lesson.narration else timed


def track_of(lesson: Lesson, folder: Path) -> Path | None:
    """One file with all the lesson's sound, if it has any."""
    sounds = sounds_of(lesson)
    return write_track(sounds, lesson.seconds, folder / "track.wav") if sounds else None
