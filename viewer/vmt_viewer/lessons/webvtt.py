"""A lesson's captions as a WebVTT file, for players, translators and screen readers."""

from collections.abc import Iterable
from html import escape

from vmt_viewer.lessons.scenes import Scene


def webvtt(scenes: Iterable[Scene]) -> str:
    """A cue for each caption and title card. Scenes in a row with the same words share one."""
    cues: list[tuple[float, float, str]] = []
    for scene in scenes:
        words = "\n".join(filter(None, scene.card)) if scene.card else scene.view.caption or ""
        start = cues.pop()[0] if cues and cues[-1][2] == words else scene.start
        cues.append((start, scene.end, words))
    blocks = [
        f"{_timestamp(start)} --> {_timestamp(end)}\n{escape(words, quote=False)}\n"
        for start, end, words in cues
        if words
    ]
    return "\n".join(["WEBVTT\n", *blocks])


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
