"""A lesson's scenes, with every name looked up, every file found and every gap filled in."""

from collections.abc import Iterator
from dataclasses import replace

from vmt_view.formulas import FORMULA
from vmt_view.reveal import Reveal
from vmt_view.state.clock import STEPS_PER_SECOND
from vmt_view.state.staging import Staging
from vmt_view.state.view import ViewState
from vmt_viewer.lessons.directing import Director
from vmt_viewer.lessons.folder import LessonFolder
from vmt_viewer.lessons.reading import Faults, LessonScript
from vmt_viewer.lessons.recordings import Recordings
from vmt_viewer.lessons.scenes import PAUSE_SECONDS, Scene, TitleCard, in_sequence
from vmt_viewer.lessons.script import SceneScript
from vmt_viewer.lessons.slides import image_at
from vmt_viewer.narration.track import Sound
from vmt_viewer.paint.fonts import missing_letters

_CHARACTERS_READ_A_SECOND = 15
_SHORTEST_UNASKED_SECONDS, _LONGEST_UNASKED_SECONDS = 3, 20


def resolve_scenes(
    folder: LessonFolder,
    script: LessonScript,
    recordings: Recordings,
    look: ViewState,
    faults: Faults,
) -> list[Scene]:
    """`look` is what the first scene starts from. If there are faults, the scenes are of no use."""
    director, scenes = Director(recordings, look, faults), list[Scene]()
    captioned = any(each.caption or each.question for each in script.scenes)
    for number, each in enumerate(script.scenes, 1):
        director.take(number, each)
        _check_letters(each, look.font, number, faults)
        view = replace(director.view, caption="" if captioned else None)
        card = TitleCard(each.title, each.subtitle) if each.title else None
        scene = Scene(number, 0, 0, *director.ends, director.runs, view, card)
        with faults.at("image", number):
            image = None if each.image is None else image_at(folder.media_file(each.image))
            scene = replace(scene, image=image, callouts=director.callouts)
        for rank, part in enumerate(_parts(each, scene)):
            part = replace(part, speech=(*each.say[rank:], part.words)[0])
            with faults.at("audio", number):
                for name in each.audio[rank : rank + 1]:
                    if script.heading.narration:
                        raise ValueError("the lesson has a narration already; keep one of them.")
                    said = "".join(each.say[rank : rank + 1])
                    part = replace(part, sounds=(Sound.of(folder.media_file(name), said),))
            scenes.append(part)
    return in_sequence(scenes)


def _parts(script: SceneScript, scene: Scene) -> Iterator[Scene]:
    """A question waits at the first step, and keeps back all that is new until its answer."""
    staging = scene.view.staging or Staging()
    asked = "\n".join(filter(None, (script.caption, script.question)))
    if script.answer:
        reveal = Reveal(staging.reveal.shown).without(staging.reveal.entering)
        waiting = Staging(staging.diagram_alone, reveal, equation=staging.equation, asks=True)
        question = replace(scene, last=scene.first, callouts=())
        yield _timed(question, asked, waiting, None)
        yield _timed(scene, script.answer, staging, script.seconds)
    else:
        yield _timed(scene, asked, replace(staging, asks=bool(script.question)), script.seconds)


def _timed(scene: Scene, caption: str, staging: Staging, seconds: float | None) -> Scene:
    """Unless `seconds` says, long enough to read all its words and to play its steps at 1×."""
    view = replace(scene.view, staging=staging)
    scene = replace(scene, view=view if view.caption is None else replace(view, caption=caption))
    texts = [*(scene.card or ()), caption, *(callout.note.text for callout in scene.callouts)]
    reading = 1 + sum(map(len, texts)) / _CHARACTERS_READ_A_SECOND
    reading += PAUSE_SECONDS * staging.asks + 2 * bool(staging.equation)
    playing = min(abs(scene.last - scene.first) / STEPS_PER_SECOND, _LONGEST_UNASKED_SECONDS)
    natural = round(max(reading, playing, _SHORTEST_UNASKED_SECONDS), 1)
    return replace(scene, end=seconds or natural)


def _check_letters(script: SceneScript, font: str | None, number: int, faults: Faults) -> None:
    keys = "title", "subtitle", "caption", "question", "answer"
    texts = {key: getattr(script, key) for key in keys}
    texts |= {f"note {rank}": note.text for rank, note in enumerate(script.notes, 1)}
    for key, text in texts.items():
        if letters := missing_letters(FORMULA.sub("", text), font):
            faults.add(
                f"{key}: no installed font has {letters[0]!r}; name one that has, with "
                'font = "file.ttf" above the first [[scenes]].',
                number,
            )
