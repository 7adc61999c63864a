"""What a lesson file may say. A table's `conflicts` are among keys that are sound alone."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, StrictFloat, StrictInt, model_validator

from vmt_assets.checked_toml import TomlTable, choice_parser
from vmt_assets.themes import THEMES
from vmt_view.state.view import TEXT_SIZES
from vmt_viewer.lessons import values
from vmt_viewer.lessons.values import Caption, FileName, Name, Place, Title, Words
from vmt_viewer.narration.voices import DEFAULT_VOICE, voice_named

MAIN = "main"
"""The name of the run that is given at the top of the file."""
USUAL = "auto"
"""As `color_by` or `size_by`, it gives up an earlier scene's choice."""
ALL = "all"
BOTH, DIAGRAM, WORLD = LAYOUTS = "both", "diagram", "world"


class Note(TomlTable):
    """A label, and the one thing that its arrow points at. Of two runs, that is in `run`."""

    text: Annotated[Caption, Field(min_length=1)]
    agent: StrictInt | None = None
    place: values.Coordinates | None = None
    layer: Name | None = None
    point: values.Coordinates | None = None
    run: Name | None = None

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if [self.agent, self.place, self.layer, self.point].count(None) != 3:
            raise ValueError("give one of agent, place, layer and point, for the arrow.")
        return self


class SceneScript(TomlTable):
    """One `[[scenes]]` table."""

    key_hints: ClassVar = {"duration": "write seconds", "text": "write caption", "step": "write at"}

    title: Title = ""
    subtitle: Title = ""
    caption: Caption = ""
    question: Caption = ""
    answer: Caption = ""
    equation: values.Equation = ""
    image: FileName | None = None
    say: values.Speeches = ()
    audio: values.FileNames = ()
    seconds: Annotated[StrictFloat, Field(ge=0.1, le=3600)] | None = None
    run: Name | None = None
    compare: Name | None = None
    at: Place | None = None
    from_: Place | None = Field(None, alias="from")
    to: Place | None = None
    select: values.Agents | None = None
    zoom: Annotated[StrictFloat, Field(ge=1, le=250)] | None = None
    look_at: values.Spot | None = None
    overlays: values.Overlays | None = None
    color_by: Words | None = None
    size_by: Words | None = None
    panel: values.PanelName | None = None
    layout: Annotated[str, BeforeValidator(choice_parser("layout", LAYOUTS))] | None = None
    show: values.Layers | None = None
    highlight: values.Lit = ()
    notes: Annotated[tuple[Note, ...], Field(max_length=8), values.OneOrMore] = ()

    @classmethod
    def describe_location(cls, place: list[str | int]) -> list[str]:
        if place[:1] == ["notes"] and place[1:] and isinstance(place[1], int):
            return [f"note {place[1] + 1}", *map(str, place[2:])]
        return [each for each in place if isinstance(each, str)]

    def conflicts(self) -> Iterator[str]:
        is_slide = self.title or self.image
        rules = {
            "at holds one step, and from and to play a range; keep one kind.": (
                self.at is not None and (self.from_, self.to) != (None, None)
            ),
            "from needs a to; to hold one step, write at.": (
                self.from_ is not None and self.to is None and self.at is None
            ),
            "subtitle needs a title; for words under the world, write caption.": (
                self.subtitle and not self.title
            ),
            "a title card has no caption; write subtitle, or add another scene.": (
                self.title and self.caption
            ),
            "a title card has no question or image; put that in another scene.": (
                self.title and (self.question or self.image)
            ),
            "a title card or an image has no notes or highlight; put those in another scene.": (
                is_slide and (self.notes or self.highlight)
            ),
            "answer needs a question; for other words, write caption.": (
                self.answer and not self.question
            ),
            "say and audio list two things only for a question and its answer.": (
                (self.say[1:] or self.audio[1:]) and not self.answer
            ),
            'layout = "diagram" needs a diagram, but panel is "none".': (
                self.layout == DIAGRAM and self.panel == values.NONE
            ),
        }
        return (message for message, is_broken in rules.items() if is_broken)


class _Source(TomlTable):
    recording: FileName | None = None
    scenario: FileName | None = None
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**63)] | None = None
    set: values.Settings = Field(default_factory=dict)

    def conflicts(self) -> Iterator[str]:
        if self.recording is not None and self.scenario is None and self.seed is not None:
            yield "seed goes with a scenario, not with a recording; take it out."
        if self.recording is not None and self.scenario is None and self.set:
            yield "set cannot change a recording; fork it, with at in a [runs.NAME] table."
        if self.seed is not None and "seed" in map(values.folded, self.set):
            yield "seed is given twice; take it out of set."


class RunScript(_Source):
    """One `[runs.NAME]` table."""

    title: Words = ""
    at: Place | None = None
    give: Annotated[tuple[dict[str, Any], ...], Field(max_length=100), values.OneOrMore] = ()

    def conflicts(self) -> Iterator[str]:
        yield from super().conflicts()
        if [self.recording, self.scenario, self.at].count(None) != 2:
            yield "give one of recording, scenario and at, the step after which it forks."
        elif self.at is None and self.give:
            yield "give is for a fork; write at in place of its recording or scenario."
        elif self.at is not None and not (self.set or self.give):
            yield "a fork needs a change, such as set = { tax = 40 }, or give."
        elif self.at is not None and self.seed is not None:
            yield "a fork keeps the main run’s seed; take it out."


class Heading(_Source):
    """The keys above the first table."""

    theme: Annotated[str, BeforeValidator(choice_parser("theme", THEMES))] = "dark"
    text_size: Annotated[StrictFloat, Field(ge=TEXT_SIZES[0], le=TEXT_SIZES[1])] = 1
    font: FileName | None = None
    narration: FileName | None = None
    voice: Annotated[FileName, BeforeValidator(voice_named)] = DEFAULT_VOICE
    runs: Annotated[dict[str, dict[str, Any]], Field(max_length=20)] = Field(default_factory=dict)
    scenes: Annotated[list[dict[str, Any]], Field(min_length=1, max_length=500)] | None = None

    def conflicts(self) -> Iterator[str]:
        yield from super().conflicts()
        if (self.recording is None) == (self.scenario is None):
            yield "name either a recording or a scenario, above the first [[scenes]]."
        if self.scenes is None:
            yield "scenes: is missing; add it."
