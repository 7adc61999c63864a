"""A lesson's words as a WebVTT file, for players, translators and screen readers."""

from collections.abc import Iterable, Iterator
from html import escape

from vmt_viewer.lessons.scenes import Scene
from vmt_viewer.narration.speech import sentences_of, written

Cue = tuple[float, float, str]


def webvtt(scenes: Iterable[Scene]) -> str:
    """Cues in a row that have the same words become one."""
    cues: list[Cue] = []
    for start, end, words in (cue for scene in scenes for cue in _cues(scene)):
        start = cues.pop()[0] if cues and cues[-1][2] == words else start
        cues.append((start, end, words))
    blocks = [
        f"{_timestamp(start)} --> {_timestamp(end)}\n{escape(written(words), quote=False)}\n"
        for start, end, words in cues
        if words
    ]
    return "\n".join(["WEBVTT\n", *blocks])


def _cues(scene: Scene) -> Iterator[Cue]:
    """One for each sentence that is known to be said, and else one for the caption or the card.

    The sentences of one sound file share its time by their lengths.
    """
    starts = []
    for sound in scene.sounds:
        at, sentences = scene.start + sound.start, sentences_of(sound.words)
        for sentence in sentences:
            starts.append((at, sentence))
            at += sound.seconds * len(sentence) / sum(map(len, sentences))
    starts = starts or [(scene.start, scene.words)]
    ends = [*(start for start, _ in starts[1:]), scene.end]
    return ((start, end, words) for (start, words), end in zip(starts, ends, strict=True))


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
