"""Building a lesson's scenes: adding words, images, sounds and a duration to each view."""

import math
from dataclasses import replace

from vmt_lessons.folder import LessonFolder
from vmt_lessons.fonts import missing_letters
from vmt_lessons.images import SlideImage, check_image
from vmt_lessons.numbers import LessonNumbers
from vmt_lessons.parsing import LessonErrors, ParsedLesson
from vmt_lessons.recordings import LessonRecordings
from vmt_lessons.scene_views import SceneViewBuilder
from vmt_lessons.scenes import QUESTION_PAUSE_SECONDS, Scene, TitleCard, schedule_scenes
from vmt_lessons.schema import SceneTable
from vmt_lessons.sound import Sound
from vmt_view.formulas import FORMULA
from vmt_view.reveal import Reveal
from vmt_view.state.clock import STEPS_PER_SECOND
from vmt_view.state.staging import Staging
from vmt_view.state.view import ViewState

_CHARACTERS_READ_PER_SECOND = 15
_EQUATION_READING_SECONDS = 2
_MIN_PLAYING_SECONDS = 1.5
_MIN_DEFAULT_SECONDS, _MAX_DEFAULT_PLAYING_SECONDS = 3, 20


def build_scenes(
    lesson: ParsedLesson,
    folder: LessonFolder,
    recordings: LessonRecordings,
    first_view: ViewState,
    errors: LessonErrors,
) -> list[Scene]:
    """Return a lesson's scenes in order. They are usable only if nothing was added to `errors`."""
    # If any scene has a caption, all leave room for one, so that the picture does not jump.
    has_captions = any(table.caption or table.question for table in lesson.scenes)
    first_view = replace(first_view, caption="" if has_captions else None)
    numbers = LessonNumbers(recordings, lesson.top.numbers)
    builder, scenes = SceneViewBuilder(recordings, numbers, first_view, errors), list[Scene]()
    for scene, table in map(builder.build_next, lesson.scenes):
        _check_letters(table, scene, errors)
        if table.title:
            scene = replace(scene, card=TitleCard(table.title, table.subtitle))
        if table.image:
            with errors.catch("image", scene.number):
                path = folder.media_file(table.image)
                scene = replace(scene, image=check_image(SlideImage(path, path.stat().st_mtime_ns)))
        previous = scenes[-1] if scenes else None
        for index, part in enumerate(_split_question_and_answer(table, scene, previous)):
            say = table.say[index] if index < len(table.say) else None
            part = replace(part, speech=part.words if say is None else say)
            if index < len(table.audio):
                with errors.catch("audio", scene.number):
                    if lesson.top.narration:
                        raise ValueError("the lesson has a narration already; keep one of them.")
                    sound = Sound.from_file(folder.media_file(table.audio[index]), say or "")
                    part = replace(part, sounds=(replace(sound, start=part.words_start),))
            scenes.append(part)
    return schedule_scenes(scenes)


def _split_question_and_answer(
    table: SceneTable, scene: Scene, previous: Scene | None
) -> list[Scene]:
    """Return the captioned scene or, if it has an answer, one scene to ask and one to answer."""
    staging, caption = scene.staging, "\n".join(filter(None, (table.caption, table.question)))
    if not table.answer:
        staging = replace(staging, asks=bool(table.question))
        return [_with_duration(_with_caption(scene, caption, staging), table.seconds, table.speed)]
    question = _picture_to_ask_over(scene, previous)
    question = _with_caption(question, caption, replace(question.staging, asks=True))
    answer = _with_caption(scene, table.answer, staging)
    is_drawn_first = staging.reveal.entering or scene.first != scene.last
    answer = replace(answer, question=caption) if is_drawn_first and not table.seconds else answer
    return [_with_duration(question), _with_duration(answer, table.seconds, table.speed)]


def _picture_to_ask_over(scene: Scene, previous: Scene | None) -> Scene:
    """Return a scene held at its first step, without the layers, highlights and notes that are new.

    If that would leave empty axes, the picture of the `previous` scene stays.
    """
    reveal = scene.view.reveal
    old_layers = Reveal(reveal.shown).without(reveal.entering)
    if reveal.entering and not old_layers.shown and previous and not previous.is_slide:
        kept = replace(previous.staging, reveal=previous.view.reveal.completed())
        view = replace(previous.view, staging=kept)
        return Scene(scene.number, previous.runs, view, previous.last, previous.last)
    # A highlight of the selected agents says whom the question is about, and gives nothing away.
    if reveal.agents == frozenset(scene.view.selection):
        old_layers = replace(old_layers, agents=reveal.agents)
    staging = Staging(scene.staging.diagram_alone, old_layers, equation=scene.staging.equation)
    notes = tuple(each for each in scene.callouts if previous and each in previous.callouts)
    view = replace(scene.view, staging=staging)
    return replace(scene, view=view, last=scene.first, callouts=notes)


def _with_caption(scene: Scene, caption: str, staging: Staging) -> Scene:
    view = replace(scene.view, staging=staging, caption=caption or scene.view.caption)
    return replace(scene, view=view)


def _with_duration(scene: Scene, seconds: float | None = None, speed: float | None = None) -> Scene:
    """Return the scene with its length: `seconds`, or long enough to watch it and to read it.

    A scene that ends on notes or an answer finishes its steps first, and then holds still.
    """
    if seconds:
        return replace(scene, end=seconds)
    playing = abs(scene.last - scene.first) / STEPS_PER_SECOND / (speed or 1)
    playing = playing if speed else min(playing, _MAX_DEFAULT_PLAYING_SECONDS)
    if playing and (speed or scene.callouts or scene.question):
        scene = replace(scene, play_seconds=round(max(playing, _MIN_PLAYING_SECONDS), 1))
    scene = replace(scene, end=math.inf)
    words = _reading_seconds([*(scene.card or ()), scene.view.caption or ""])
    notes = _reading_seconds([callout.note.text for callout in scene.callouts])
    words += _EQUATION_READING_SECONDS if scene.staging.equation else 0
    reading = 1 + max(scene.words_start + words, scene.notes_start if notes else 0) + notes
    reading += QUESTION_PAUSE_SECONDS if scene.staging.asks else 0
    # New layers get at most half of a scene, and those of an answer must not be hurried.
    drawing = 2 * scene.layer_times[1] if scene.question else 0
    watching = max(playing, scene.play_seconds or 0, drawing)
    return replace(scene, end=round(max(reading, watching, _MIN_DEFAULT_SECONDS), 1))


def _reading_seconds(texts: list[str]) -> float:
    return sum(map(len, texts)) / _CHARACTERS_READ_PER_SECOND


def _check_letters(table: SceneTable, scene: Scene, errors: LessonErrors) -> None:
    """Add an error for each of a scene's texts that has a letter which no font can draw."""
    keys = "title", "subtitle", "caption", "question", "answer"
    texts = {key: getattr(table, key) for key in keys}
    texts |= {f"note {number}": note.text for number, note in enumerate(table.notes, 1)}
    for key, text in texts.items():
        if letters := missing_letters(FORMULA.sub("", text), scene.view.font):
            errors.add(
                f"{key}: no installed font has {letters[0]!r}; name one that has, with "
                'font = "file.ttf" above the first [[scenes]].',
                scene.number,
            )
