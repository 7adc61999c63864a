"""Filling in the numbers of a scene's texts and notes."""

from dataclasses import replace
from functools import partial

from vmt_lessons.numbers import LessonNumbers, Viewpoint
from vmt_lessons.parsing import LessonErrors
from vmt_lessons.placeholders import fill_maths, fill_text
from vmt_lessons.schema import NoteTable, SceneTable


def fill_scene(
    table: SceneTable, numbers: LessonNumbers, at: Viewpoint, errors: LessonErrors, scene: int
) -> SceneTable:
    """Return a scene's table with the numbers in its texts, apart from its notes.

    A question that has an answer is asked at the scene's first step, and takes its numbers there.
    """
    asked_at = replace(at, step=at.first_step) if table.answer else at
    asking, ending = (partial(numbers.text, at=each) for each in (asked_at, at))
    filled: dict[str, object] = {}
    for key in ("title", "subtitle", "caption", "question", "answer"):
        with errors.catch(key, scene):
            filled[key] = fill_text(getattr(table, key), ending if key == "answer" else asking)
    with errors.catch("equation", scene):
        filled["equation"] = fill_maths(table.equation, ending)
    with errors.catch("say", scene):
        filled["say"] = tuple(map(fill_text, table.say, (asking, ending)))
    return table.model_copy(update=filled)


def fill_note(note: NoteTable, numbers: LessonNumbers, at: Viewpoint) -> NoteTable:
    """Return a note with the numbers in its text and its point. A note's agent is their owner."""
    at = at if note.agent is None else replace(at, agents=(int(note.agent),))
    point = note.point and tuple(
        numbers.value(each, at) if isinstance(each, str) else each for each in note.point
    )
    text = fill_text(note.text, partial(numbers.text, at=at))
    return note.model_copy(update={"text": text, "point": point})
