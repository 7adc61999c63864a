"""Writing a lesson's words as WebVTT subtitles, for players, translators and screen readers."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple

from vmt_lessons.scenes import Scene
from vmt_lessons.speech import split_sentences
from vmt_lessons.subtitle_layout import display_width, to_subtitles


class _Passage(NamedTuple):
    """Words that are said or read from `start` to `said_by`, and stay up until `end` seconds."""

    words: str
    start: float
    said_by: float
    end: float


def format_webvtt(scenes: Iterable[Scene]) -> str:
    """Return the subtitles of these scenes. Words that stay for several scenes are given once."""
    passages: list[_Passage] = []
    for passage in (each for scene in scenes for each in _scene_passages(scene)):
        if passages and passages[-1].words == passage.words:
            passage = passage._replace(start=passages.pop().start)
        passages.append(passage)
    return "\n".join(["WEBVTT\n", *(cue for each in passages for cue in _format_cues(each))])


def _scene_passages(scene: Scene) -> list[_Passage]:
    """Return each sentence of a scene's speech, or else its caption or title."""
    spoken = [
        timed
        for sound in scene.sounds
        for timed in _share_time(
            split_sentences(sound.words), scene.start + sound.start, sound.seconds
        )
    ]
    spoken = spoken or [(scene.words, scene.start + scene.words_start, scene.end)]
    ends = [*(start for _, start, _ in spoken[1:]), scene.end]
    return [_Passage(*timed, end) for timed, end in zip(spoken, ends, strict=True)]


def _format_cues(passage: _Passage) -> Iterator[str]:
    """Yield the WebVTT cues that a passage needs. The last stays up until the passage ends."""
    seconds = min(passage.said_by, passage.end) - passage.start
    cues = _share_time(to_subtitles(passage.words), passage.start, seconds)
    for number, (text, start, end) in enumerate(cues, 1):
        end = passage.end if number == len(cues) else end
        yield f"{_timestamp(start)} --> {_timestamp(end)}\n{escape(text, quote=False)}\n"


def _share_time(texts: list[str], start: float, seconds: float) -> list[tuple[str, float, float]]:
    """Return each text with its start and end, sharing `seconds` in proportion to their lengths."""
    widths, timed = [max(display_width(text), 1) for text in texts], []
    for text, width in zip(texts, widths, strict=True):
        end = start + seconds * width / sum(widths)
        timed.append((text, start, end))
        start = end
    return timed


def _timestamp(seconds: float) -> str:
    """Format a time as `HH:MM:SS.mmm`."""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
