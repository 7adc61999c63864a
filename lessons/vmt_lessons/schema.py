"""The tables and keys of a lesson file, and the validation of each value."""

import re
from collections.abc import Iterator, Mapping
from keyword import iskeyword
from typing import Annotated, Any, ClassVar, Literal, Self
from unicodedata import normalize

from pydantic import AfterValidator, BeforeValidator, Field, StrictFloat, model_validator

from vmt_assets.checked_toml import TomlTable, choice_parser, lowercase_keys
from vmt_assets.themes import THEMES
from vmt_lessons.placeholders import fill_maths, fill_text
from vmt_lessons.voices import DEFAULT_VOICE, parse_voice_name
from vmt_view.catalogue import DIAGRAMS
from vmt_view.formulas import FORMULA, check_formula
from vmt_view.side_panel import panel_names
from vmt_view.state.view import OVERLAYS, TEXT_SIZES

MAIN_RUN = "main"
"""The name of the run that is given at the top of the file."""
MAX_ZOOM = 250
_MAX_TEXT_LENGTH, _MAX_TEMPLATE_LENGTH = 200, 1000
_MAX_CAPTION_LINES = 3


def normalize_name(name: str) -> str:
    """Return a name in lower case, with single spaces between its words."""
    return " ".join(name.split()).casefold()


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _parse_step(value: object) -> int | str:
    if type(value) is int or (isinstance(value, str) and len(value) <= _MAX_TEXT_LENGTH):
        return value
    raise ValueError('should be a step or a name, such as 150 or "first trade".')


def _parse_agent(value: object) -> object:
    if type(value) not in (int, str):
        raise ValueError("should be an agent’s id or label.")
    return value


def _parse_selection(value: object) -> object:
    """Parse a scene's `select` key into a tuple of up to two ids or labels, or "traders"."""
    if isinstance(value, str) and (word := normalize_name(value)) in ("traders", "none"):
        return () if word == "none" else word
    ids = _as_list(value)
    if (
        len(ids) > 2
        or any(type(each) not in (int, str) for each in ids)
        or len(set(ids)) < len(ids)
    ):
        raise ValueError(
            'should be an agent’s id or label, two such as [3, 8], "traders" or "none".'
        )
    return tuple(ids)


def _parse_point(value: object, expected: str = "two numbers, such as [12, 7]") -> object:
    pair = value if isinstance(value, list) else []
    if len(pair) != 2 or any(type(n) not in (int, float) or not abs(n) < 1e300 for n in pair):
        raise ValueError(f"should be {expected}.")
    return tuple(pair)


def _parse_chart_point(value: object) -> object:
    """Parse a note's `point`. Each coordinate is a number, or an expression to evaluate later."""
    pair = value if isinstance(value, list) else []
    is_text = [isinstance(each, str) and len(each) <= _MAX_TEXT_LENGTH for each in pair]
    expected = 'two numbers, such as [8, 119] or [8, "buyers_price"]'
    _parse_point([0 if text else each for each, text in zip(pair, is_text, strict=True)], expected)
    return tuple(_without_braces(each) if isinstance(each, str) else each for each in pair)


def _without_braces(expression: str) -> str:
    return expression.strip().removeprefix("{{").removesuffix("}}")


def _parse_numbers(table: object) -> object:
    """Parse the `numbers` table into an expression for each name, in lower case."""
    if not isinstance(table := lowercase_keys(table), dict):
        return table
    for name, value in table.items():
        if not name.isidentifier() or iskeyword(name):
            raise ValueError(f"{name!r} cannot name a number; use letters, digits and _.")
        if type(value) not in (int, float, str):
            raise ValueError(f'{name} should be a number or a sum, such as "tax * units_sold".')
    return {name: _without_braces(str(value)) for name, value in table.items()}


def _parse_look_at(value: object) -> object:
    """Parse where a scene's camera points: an (x, y) place, or "selection"."""
    if isinstance(value, str) and normalize_name(value) == "selection":
        return "selection"
    return _parse_point(value, 'a place such as [12, 7], or "selection"')


def _parse_overlays(value: object) -> frozenset[str]:
    return frozenset(map(choice_parser("overlay", (*OVERLAYS, "none")), _as_list(value))) - {"none"}


def _parse_panel(value: object) -> str:
    hints = {each.title.casefold(): f"that tab is {name!r}" for name, each in DIAGRAMS.items()}
    return choice_parser("panel", panel_names(), hints)(value)


def _parse_highlight(value: object) -> object:
    """Parse a scene's `highlight` key into a list of agent ids and layer or group names."""
    if any(type(each) not in (int, str) for each in _as_list(value)):
        raise ValueError("should be a layer, a group or an agent’s id, or a list of those.")
    return _as_list(value)


def _to_one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", normalize("NFC", text)).strip()


def _tidy_caption_lines(text: str) -> str:
    """Return a caption without blank lines, joined into one line if it has over three."""
    lines = list(filter(None, map(_to_one_line, text.split("\n"))))
    return ("\n" if len(lines) <= _MAX_CAPTION_LINES else " ").join(lines)


def _check_formula(source: str) -> None:
    check_formula(fill_maths(source, lambda expression: "0"))


def _validate_words(text: str) -> str:
    """Check a text's formulas, and its length with each number counted as one character."""
    if len(text) > _MAX_TEMPLATE_LENGTH or len(fill_text(text, lambda _: "0")) > _MAX_TEXT_LENGTH:
        raise ValueError(f"has over {_MAX_TEXT_LENGTH} characters; shorten it.")
    for source in FORMULA.findall(text):
        _check_formula(source)
    return text


def _parse_equation(value: object) -> object:
    """Strip any LaTeX delimiters from an equation, and check that it can be typeset."""
    if not isinstance(value, str) or len(value) > _MAX_TEXT_LENGTH:
        return value
    # A line break at its start may be the beginning of "\neq" in double quotes.
    source = value.rstrip("\n").strip(" ")
    if wrapped := re.fullmatch(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$+([^$]*)\$+", source, re.S):
        source = "".join(filter(None, wrapped.groups())).strip(" ")
    if source:
        _check_formula(source)
    return source


def _flatten_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """Turn nested tables into dotted keys, such as `auction.day`, which a scenario expects."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": each for inner, each in _flatten_keys(value).items()}
        else:
            flat[key] = value
    return flat


_OneOrMore = BeforeValidator(_as_list)
_Text = Annotated[str, Field(max_length=_MAX_TEXT_LENGTH)]
_Name = Annotated[_Text, Field(min_length=1), AfterValidator(normalize_name)]
_PlainLine = Annotated[_Text, AfterValidator(_to_one_line)]
_Title = Annotated[str, AfterValidator(_validate_words), AfterValidator(_to_one_line)]
_Caption = Annotated[str, AfterValidator(_validate_words), AfterValidator(_tidy_caption_lines)]
_Speech = Annotated[str, Field(max_length=2000), AfterValidator(_to_one_line)]
_FileName = Annotated[str, Field(min_length=1, max_length=1000)]
_Step = Annotated[int | str, BeforeValidator(_parse_step)]
_Point = Annotated[tuple[float, float], BeforeValidator(lambda value: _parse_point(value))]
_ChartPoint = Annotated[tuple[float | str, float | str], BeforeValidator(_parse_chart_point)]
_Selection = Annotated[
    tuple[int | str, ...] | Literal["traders"], BeforeValidator(_parse_selection)
]
_LookAt = Annotated[tuple[float, float] | Literal["selection"], BeforeValidator(_parse_look_at)]
_Layout = Annotated[str, BeforeValidator(choice_parser("layout", ("both", "diagram", "world")))]
_Highlight = Annotated[
    tuple[int | str, ...], Field(max_length=200), BeforeValidator(_parse_highlight)
]


class NoteTable(TomlTable):
    """One of a scene's `notes`: a label, and the one thing that its arrow points at."""

    text: Annotated[_Caption, Field(min_length=1)]
    agent: Annotated[int | str, BeforeValidator(_parse_agent)] | None = None
    place: _Point | None = None
    layer: _Name | None = None
    point: _ChartPoint | None = None
    run: _Name | None = None

    @model_validator(mode="after")
    def _require_one_target(self) -> Self:
        if [self.agent, self.place, self.layer, self.point].count(None) != 3:
            raise ValueError("give one of agent, place, layer and point, for the arrow.")
        return self


class SceneTable(TomlTable):
    """One `[[scenes]]` table of a lesson file."""

    key_hints: ClassVar = {"duration": "write seconds", "text": "write caption", "step": "write at"}

    title: _Title = ""
    subtitle: _Title = ""
    caption: _Caption = ""
    question: _Caption = ""
    answer: _Caption = ""
    equation: Annotated[_Text, BeforeValidator(_parse_equation)] = ""
    image: _FileName | None = None
    say: Annotated[tuple[_Speech, ...], Field(max_length=2), _OneOrMore] = ()
    audio: Annotated[tuple[_FileName, ...], Field(max_length=2), _OneOrMore] = ()
    seconds: Annotated[StrictFloat, Field(ge=0.1, le=3600)] | None = None
    speed: Annotated[StrictFloat, Field(ge=0.01, le=10_000)] | None = None
    run: _Name | None = None
    compare: _Name | None = None
    at: _Step | None = None
    from_: _Step | None = Field(None, alias="from")
    to: _Step | None = None
    select: _Selection | None = None
    zoom: Annotated[StrictFloat, Field(ge=1, le=MAX_ZOOM)] | None = None
    look_at: _LookAt | None = None
    overlays: Annotated[frozenset[str], BeforeValidator(_parse_overlays)] | None = None
    color_by: _PlainLine | None = None
    size_by: _PlainLine | None = None
    x: _PlainLine | None = None
    y: _PlainLine | None = None
    panel: Annotated[str, BeforeValidator(_parse_panel)] | None = None
    layout: _Layout | None = None
    show: Annotated[tuple[_Name, ...], Field(max_length=50), _OneOrMore] | None = None
    highlight: _Highlight = ()
    zoom_to: _Name | None = None
    notes: Annotated[tuple[NoteTable, ...], Field(max_length=8), _OneOrMore] = ()

    @classmethod
    def describe_location(cls, location: list[str | int]) -> list[str]:
        """Return the labels that start an error message, such as "note 2", for a path of keys."""
        if location[:1] == ["notes"] and location[1:] and isinstance(location[1], int):
            return [f"note {location[1] + 1}", *map(str, location[2:])]
        return [each for each in location if isinstance(each, str)]

    @property
    def is_slide(self) -> bool:
        return bool(self.title or self.image)

    def find_conflicts(self) -> Iterator[str]:
        """Yield an error for each combination of keys that is not allowed."""
        yield from self._find_timing_conflicts()
        if self.subtitle and not self.title:
            yield "subtitle needs a title; for words under the world, write caption."
        if self.title and self.caption:
            yield "a title card has no caption; write subtitle, or add another scene."
        if self.title and (self.question or self.image):
            yield "a title card has no question or image; put that in another scene."
        if self.is_slide and (self.notes or self.highlight or self.zoom_to):
            yield "a title card or an image has no notes or highlight; put those in another scene."
        if self.answer and not self.question:
            yield "answer needs a question; for other words, write caption."
        if (self.say[1:] or self.audio[1:]) and not self.answer:
            yield "say and audio list two things only for a question and its answer."
        if self.layout == "diagram" and self.panel == "none":
            yield 'layout = "diagram" needs a diagram, but panel is "none".'

    def _find_timing_conflicts(self) -> Iterator[str]:
        if self.at is not None and (self.from_, self.to) != (None, None):
            yield "at holds one step, and from and to play a range; keep one kind."
        elif self.from_ is not None and self.to is None:
            yield "from needs a to; to hold one step, write at."
        if self.speed and self.to is None:
            yield "speed is for a scene that plays; add to."
        if self.speed and self.seconds:
            yield "seconds and speed both set how fast the scene plays; keep one."


class RunSourceTable(TomlTable):
    """The keys that say which recording or scenario a run comes from."""

    recording: _FileName | None = None
    scenario: _FileName | None = None
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**63)] | None = None
    set: Annotated[dict[str, Any], AfterValidator(_flatten_keys)] = Field(default_factory=dict)

    def find_conflicts(self) -> Iterator[str]:
        """Yield an error for each combination of keys that is not allowed."""
        is_recording = self.recording is not None and self.scenario is None
        if is_recording and self.seed is not None:
            yield "seed goes with a scenario, not with a recording; take it out."
        if is_recording and self.set:
            yield "set cannot change a recording; fork it, with at in a [runs.NAME] table."
        if self.seed is not None and "seed" in map(normalize_name, self.set):
            yield "seed is given twice; take it out of set."


class RunTable(RunSourceTable):
    """One `[runs.NAME]` table of a lesson file: a recording, a scenario or a fork to show."""

    title: _PlainLine = ""
    at: _Step | None = None
    give: Annotated[tuple[dict[str, Any], ...], Field(max_length=100), _OneOrMore] = ()

    def find_conflicts(self) -> Iterator[str]:
        """Yield an error for each combination of keys that is not allowed."""
        yield from super().find_conflicts()
        if [self.recording, self.scenario, self.at].count(None) != 2:
            yield "give one of recording, scenario and at, the step after which it forks."
        elif self.at is None and self.give:
            yield "give is for a fork; write at in place of its recording or scenario."
        elif self.at is not None and not (self.set or self.give):
            yield "a fork needs a change, such as set = { tax = 40 }, or give."
        elif self.at is not None and self.seed is not None:
            yield "a fork keeps the main run’s seed; take it out."


class TopLevelTable(RunSourceTable):
    """The keys at the top of a lesson file, above its first table."""

    theme: Annotated[str, BeforeValidator(choice_parser("theme", THEMES))] = "dark"
    text_size: Annotated[StrictFloat, Field(ge=TEXT_SIZES[0], le=TEXT_SIZES[1])] = 1
    font: _FileName | None = None
    narration: _FileName | None = None
    voice: Annotated[_FileName, BeforeValidator(parse_voice_name)] = DEFAULT_VOICE
    numbers: Annotated[dict[str, _Text], Field(max_length=50), BeforeValidator(_parse_numbers)] = (
        Field(default_factory=dict)
    )
    runs: Annotated[dict[str, dict[str, Any]], Field(max_length=20)] = Field(default_factory=dict)
    scenes: Annotated[list[dict[str, Any]], Field(min_length=1, max_length=500)] | None = None

    def find_conflicts(self) -> Iterator[str]:
        """Yield an error for each missing key, and each combination that is not allowed."""
        yield from super().find_conflicts()
        if (self.recording is None) == (self.scenario is None):
            yield "name either a recording or a scenario, above the first [[scenes]]."
        if self.scenes is None:
            yield "scenes: is missing; add it."
