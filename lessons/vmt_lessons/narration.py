"""Narrating a lesson with a synthetic voice, and listing its sounds."""

import wave
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vmt_lessons.cache import Cache
from vmt_lessons.lesson import Lesson
from vmt_lessons.scenes import schedule_scenes
from vmt_lessons.sound import Sound, delay_sounds
from vmt_lessons.speech import split_sentences, to_plain_text, to_spoken_english
from vmt_lessons.voices import Voice
from vmt_recorder.progress import Progress

_LEAD_IN_SECONDS = 0.3
_BETWEEN_SENTENCES_SECONDS = 0.25


def narrate(lesson: Lesson, voice: Voice, folder: Path, cache: Cache, progress: Progress) -> Lesson:
    """Return the lesson with `voice` speaking in each scene that has no sound of its own."""
    texts = ["" if scene.sounds else scene.speech for scene in lesson.scenes]
    speeches = zip(lesson.scenes, speak_texts(texts, voice, folder, cache, progress), strict=True)
    scenes = (
        replace(scene, sounds=scene.sounds or delay_sounds(sounds, scene.words_start))
        for scene, sounds in speeches
    )
    return replace(lesson, scenes=schedule_scenes(scenes))


def speak_texts(
    texts: Sequence[str], voice: Voice, folder: Path, cache: Cache, progress: Progress
) -> list[tuple[Sound, ...]]:
    """Return the sounds of each text, spoken by `voice` and timed from the start of its scene.

    Each sentence gets its own file in `folder`, so that its subtitle can start with it.
    """
    split = [split_sentences(text) for text in texts]
    to_speech = to_spoken_english if voice.is_english else to_plain_text
    lines = {sentence: to_speech(sentence) for sentences in split for sentence in sentences}
    lines = {sentence: line for sentence, line in lines.items() if any(map(str.isalnum, line))}
    files = _speak([*dict.fromkeys(lines.values())], voice, folder, cache, progress)
    speeches = []
    for sentences in split:
        sounds, start = [], _LEAD_IN_SECONDS
        for sentence in sentences:
            if sentence in lines:
                file = files[lines[sentence]]
                sounds.append(Sound(file, _wav_seconds(file), sentence, start))
                start = sounds[-1].end + _BETWEEN_SENTENCES_SECONDS
        speeches.append(tuple(sounds))
    return speeches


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
    return [sound for scene in lesson.scenes for sound in delay_sounds(scene.sounds, scene.start)]
