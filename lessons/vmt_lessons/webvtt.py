"""Writing a lesson's words as WebVTT subtitles, for players, translators and screen readers."""

from collections.abc import Iterable, Iterator
from html import escape

from vmt_lessons.scenes import Scene
from vmt_lessons.speech import split_sentences, to_plain_text

_Cue = tuple[float, float, str]


def format_webvtt(scenes: Iterable[Scene]) -> str:
    """Return the subtitles of these scenes. Consecutive cues with the same words are merged."""
    cues: list[_Cue] = []
    for start, end, words in (cue for scene in scenes for cue in _scene_cues(scene)):
        start = cues.pop()[0] if cues and cues[-1][2] == words else start
        cues.append((start, end, words))
    blocks = [
        f"{_timestamp(start)} --> {_timestamp(end)}\n{escape(to_plain_text(words), quote=False)}\n"
        for start, end, words in cues
        if words
    ]
    return "\n".join(["WEBVTT\n", *blocks])


def _scene_cues(scene: Scene) -> Iterator[_Cue]:
    """Return (start, end, text) subtitles for a scene's speech, or else its caption or title."""
    starts = []
    for sound in scene.sounds:
        start, sentences = scene.start + sound.start, split_sentences(sound.words)
        # The sentences of one sound file share its time in proportion to their lengths.
        for sentence in sentences:
            starts.append((start, sentence))
            start += sound.seconds * len(sentence) / sum(map(len, sentences))
    starts = starts or [(scene.start, scene.words)]
    ends = [*(start for start, _ in starts[1:]), scene.end]
    return ((start, end, words) for (start, words), end in zip(starts, ends, strict=True))


def _timestamp(seconds: float) -> str:
    """Format a time as `HH:MM:SS.mmm`."""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
