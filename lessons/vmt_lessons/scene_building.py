"""Building a lesson's scenes: adding words, images, sounds and a duration to each view."""

from dataclasses import replace

from vmt_lessons.folder import LessonFolder
from vmt_lessons.fonts import missing_letters
from vmt_lessons.images import SlideImage, check_image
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
    builder, scenes = SceneViewBuilder(recordings, first_view, errors), []
    for table in lesson.scenes:
        scene = builder.build_next(table)
        _check_letters(table, scene, errors)
        if table.title:
            scene = replace(scene, card=TitleCard(table.title, table.subtitle))
        if table.image:
            with errors.catch("image", scene.number):
                path = folder.media_file(table.image)
                scene = replace(scene, image=check_image(SlideImage(path, path.stat().st_mtime_ns)))
        for index, part in enumerate(_split_question_and_answer(table, scene)):
            say = table.say[index] if index < len(table.say) else None
            part = replace(part, speech=part.words if say is None else say)
            if index < len(table.audio):
                with errors.catch("audio", scene.number):
                    if lesson.top.narration:
                        raise ValueError("the lesson has a narration already; keep one of them.")
                    sound = Sound.from_file(folder.media_file(table.audio[index]), say or "")
                    part = replace(part, sounds=(sound,))
            scenes.append(part)
    return schedule_scenes(scenes)


def _split_question_and_answer(table: SceneTable, scene: Scene) -> list[Scene]:
    """Return the captioned scene or, if it has an answer, one scene to ask and one to answer."""
    staging, caption = scene.staging, "\n".join(filter(None, (table.caption, table.question)))
    if not table.answer:
        staging = replace(staging, asks=bool(table.question))
        return [_with_caption_and_duration(scene, caption, staging, table.seconds)]
    # The question waits at the first step, and hides the new layers, highlights and notes.
    old_layers = Reveal(staging.reveal.shown).without(staging.reveal.entering)
    asking = Staging(staging.diagram_alone, old_layers, equation=staging.equation, asks=True)
    question = replace(scene, last=scene.first, callouts=())
    return [
        _with_caption_and_duration(question, caption, asking, None),
        _with_caption_and_duration(scene, table.answer, staging, table.seconds),
    ]


def _with_caption_and_duration(
    scene: Scene, caption: str, staging: Staging, seconds: float | None
) -> Scene:
    """Return the scene with a caption, a layout and highlights (`staging`), and a duration.

    Without `seconds`, it lasts long enough to read, and to play its steps at normal speed.
    """
    texts = [*(scene.card or ()), caption, *(callout.note.text for callout in scene.callouts)]
    reading = 1 + sum(map(len, texts)) / _CHARACTERS_READ_PER_SECOND
    if staging.asks:
        reading += QUESTION_PAUSE_SECONDS
    if staging.equation:
        reading += _EQUATION_READING_SECONDS
    playing = min(abs(scene.last - scene.first) / STEPS_PER_SECOND, _MAX_DEFAULT_PLAYING_SECONDS)
    default_seconds = round(max(reading, playing, _MIN_DEFAULT_SECONDS), 1)
    view = replace(scene.view, staging=staging, caption=caption or scene.view.caption)
    return replace(scene, view=view, end=seconds or default_seconds)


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
