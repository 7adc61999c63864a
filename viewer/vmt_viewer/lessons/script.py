"""What a lesson file may say."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictFloat, model_validator

from vmt_assets.checked_toml import Table, among, blaming, read_toml
from vmt_assets.themes import THEMES
from vmt_recorder.errors import RecordingError
from vmt_viewer.panels.tabs import panel_names
from vmt_viewer.state.view import OVERLAYS

TRADERS = "traders"
SELECTION = "selection"
USUAL = "auto"
"""As `color_by` or `size_by`, it gives up an earlier scene's choice."""

at_fault = partial(blaming, kind=RecordingError)
"""Starts the message of whatever is wrong inside with its place in the lesson."""


def _step_or_name(value: object) -> int | str:
    if type(value) is int or (isinstance(value, str) and len(value) <= 200):
        return value
    raise ValueError('should be a step or a name, such as 150 or "first trade".')


def _agents(value: object) -> object:
    if isinstance(value, str):
        return () if among("selection", (TRADERS, "none"))(value) == "none" else TRADERS
    ids = value if isinstance(value, list) else [value]
    if len(ids) > 2 or any(type(each) is not int for each in ids) or len(set(ids)) < len(ids):
        raise ValueError('should be an agent’s id, two ids such as [3, 8], "traders" or "none".')
    return tuple(ids)


def _spot(value: object) -> object:
    if isinstance(value, str) and value.strip().lower() == SELECTION:
        return SELECTION
    pair = value if isinstance(value, list) else []
    if len(pair) != 2 or any(type(n) not in (int, float) or not abs(n) < 1e300 for n in pair):
        raise ValueError('should be a place such as [12, 7], or "selection".')
    return tuple(pair)


def _overlays(value: object) -> frozenset[str]:
    names = map(
        among("overlay", (*OVERLAYS, "none")), value if isinstance(value, list) else [value]
    )
    return frozenset(names) - {"none"}


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()


Place = Annotated[int | str, BeforeValidator(_step_or_name)]
Words = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]
FileName = Annotated[str, Field(min_length=1, max_length=1000)]
Agents = Annotated[tuple[int, ...] | Literal["traders"], BeforeValidator(_agents)]
Spot = Annotated[tuple[float, float] | Literal["selection"], BeforeValidator(_spot)]
Overlays = Annotated[frozenset[str], BeforeValidator(_overlays)]
PanelName = Annotated[str, BeforeValidator(lambda name: among("panel", panel_names())(name))]


class SceneScript(Table):
    """One `[[scenes]]` table. What it leaves out stays as the scene before had it."""

    title: Words = ""
    subtitle: Words = ""
    caption: Words = ""
    seconds: Annotated[StrictFloat, Field(ge=0.1, le=3600)] | None = None
    at: Place | None = None
    from_: Place | None = Field(None, alias="from")
    to: Place | None = None
    select: Agents | None = None
    zoom: Annotated[StrictFloat, Field(ge=1, le=250)] | None = None
    look_at: Spot | None = None
    overlays: Overlays | None = None
    panel: PanelName | None = None
    color_by: Words | None = None
    size_by: Words | None = None

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.at is not None and (self.from_, self.to) != (None, None):
            raise ValueError("at holds one step, and from and to play a range; keep one kind.")
        if self.from_ is not None and self.to is None:
            raise ValueError("from needs a to; to hold one step, write at.")
        if self.subtitle and not self.title:
            raise ValueError("subtitle needs a title; for words under the world, write caption.")
        if self.title and self.caption:
            raise ValueError("a title card has no caption; write subtitle, or add another scene.")
        return self


class LessonScript(Table):
    """A whole lesson file."""

    recording: FileName | None = None
    scenario: FileName | None = None
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**63)] | None = None
    theme: Annotated[str, BeforeValidator(among("theme", THEMES))] = "dark"
    font: FileName | None = None
    narration: FileName | None = None
    scenes: Annotated[list[SceneScript], Field(min_length=1, max_length=500)]

    @classmethod
    def read(cls, path: Path) -> Self:
        with at_fault(""):
            data = read_toml(path, "lesson")
        if {"width", "height"} <= {key.lower() for key in data}:
            raise RecordingError(
                f"{path} is a scenario, not a lesson. Record it with `vmt run` first."
            )
        with at_fault(str(path)):
            return cls.checked(data)

    @classmethod
    def name_place(cls, place: list[str | int]) -> list[str]:
        if place[:1] == ["scenes"] and isinstance(number := [*place, None][1], int):
            place = [f"scene {number + 1}", *place[2:]]
        return list(map(str, place))

    @model_validator(mode="after")
    def _has_one_run(self) -> Self:
        if (self.recording is None) == (self.scenario is None):
            raise ValueError("name either a recording or a scenario, above the first [[scenes]].")
        if self.recording is not None and self.seed is not None:
            raise ValueError("seed goes with a scenario, not with a recording; take it out.")
        return self
