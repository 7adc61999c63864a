"""Narrating a lesson with a synthetic voice, and listing its sounds."""

import wave
from dataclasses import replace
from pathlib import Path

from vmt_lessons.cache import Cache
from vmt_lessons.lesson import Lesson
from vmt_lessons.scenes import schedule_scenes
from vmt_lessons.sound import Sound
from vmt_lessons.speech import split_sentences, to_plain_text, to_spoken_english
from vmt_lessons.voices import Voice
from vmt_recorder.progress import Progress

_LEAD_IN_SECONDS = 0.3
_BETWEEN_SENTENCES_SECONDS = 0.25


def narrate(lesson: Lesson, voice: Voice, folder: Path, cache: Cache, progress: Progress) -> Lesson:
    """Return the lesson with `voice` speaking in each scene that has no sound of its own.

    Each sentence gets its own file in `folder`, so that its subtitle can start with it.
    """
    texts = [[] if scene.sounds else split_sentences(scene.speech) for scene in lesson.scenes]
    to_speech = to_spoken_english if voice.is_english else to_plain_text
    lines = {sentence: to_speech(sentence) for sentences in texts for sentence in sentences}
    lines = {sentence: line for sentence, line in lines.items() if any(map(str.isalnum, line))}
    files = _speak([*dict.fromkeys(lines.values())], voice, folder, cache, progress)
    scenes = []
    for scene, sentences in zip(lesson.scenes, texts, strict=True):
        sounds, start = [*scene.sounds], _LEAD_IN_SECONDS
        for sentence in sentences:
            if sentence in lines:
                file = files[lines[sentence]]
                sounds.append(Sound(file, _wav_seconds(file), sentence, start))
                start = sounds[-1].end + _BETWEEN_SENTENCES_SECONDS
        scenes.append(replace(scene, sounds=tuple(sounds)))
    return replace(lesson, scenes=schedule_scenes(scenes))


def _speak(
    lines: list[str], voice: Voice, folder: Path, cache: Cache, progress: Progress
) -> dict[str, Path]:
    """Return a WAV file of each line of speech, synthesizing only those that are not cached."""
    files, missing = {}, {}
    for number, line in enumerate(lines):
        files[line] = folder / str(number) / "speech.wav"
        files[line].parent.mkdir()
        if not (entry := cache.entry(voice, Path(f"{voice.model}.json"), line)).restore(
            files[line].parent
        ):
            missing[line] = entry
    spoken = voice.say([*missing], folder, progress) if missing else []
    for (line, entry), file in zip(missing.items(), spoken, strict=True):
        entry.store(file.replace(files[line]).parent)
    return files


def _wav_seconds(path: Path) -> float:
    """Return a WAV file's length from its header, which is far quicker than starting ffmpeg."""
    with wave.open(str(path)) as file:
        return round(float(file.getnframes() / file.getframerate()), 3)


def lesson_sounds(lesson: Lesson) -> list[Sound]:
    """Return all of a lesson's sounds in order, timed from the start of the lesson."""
    if lesson.narration:
        return [lesson.narration]
    return [
        replace(sound, start=scene.start + sound.start)
        for scene in lesson.scenes
        for sound in scene.sounds
    ]
