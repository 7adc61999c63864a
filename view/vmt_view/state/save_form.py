"""The state of the "save" form, which saves a picture, a diagram or a clip."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from vmt_assets.themes import THEMES, Theme
from vmt_recorder.model import to_one_line
from vmt_view.formulas import FORMULA, check_formula
from vmt_view.state.clip_range import FIRST, LAST, SECONDS, ClipRange, FieldError
from vmt_view.state.commands import FOCUS_KEYS, EditRow, SetRow

KIND, FORMAT, SIZE, THEME, CAPTION = "kind", "format", "size", "theme", "caption"
"""The keys of the form's rows, other than those of a clip's range and of layers."""
PICTURE, DIAGRAM, CLIP = "Picture", "Diagram alone", "Clip"
SLIDE_SIZE = 1920, 1080
LAYER_COLUMNS = 2

_LAYER_PREFIX = "layer "
_ARROW_KEYS = {"←": -1, "→": 1}
_MAX_NUMBER_LENGTH, _MAX_CAPTION_LENGTH = 12, 400


@dataclass(frozen=True, slots=True)
class LayerChoice:
    """A layer that a diagram can be saved with. `title` is its name for users."""

    name: str
    title: str
    is_on_screen: bool


@dataclass(frozen=True, slots=True)
class SaveRow:
    """A row of the form. `text` is its field's content or its current choice."""

    key: str
    title: str
    control: Literal["choices", "number", "text", "tick"]
    text: str = ""
    choices: tuple[str, ...] = ()
    note: str = ""
    is_ticked: bool = False


@dataclass(frozen=True, slots=True)
class SaveOffer:
    """What the screen has to save. `obstacles` says why each kind that it lacks cannot be saved."""

    window_size: tuple[int, int]
    theme: Theme
    clip: ClipRange
    caption: str = ""
    layers: Sequence[LayerChoice] = ()
    obstacles: Mapping[str, str] = field(default_factory=dict)


class SaveForm:
    """The "save" form. `choices` are those of an earlier form, to start from."""

    def __init__(self, offer: SaveOffer, choices: Mapping[str, str]) -> None:
        self.offer, self.caption = offer, to_one_line(offer.caption)
        self._sizes = {_format_size(size): size for size in (SLIDE_SIZE, offer.window_size)}
        self._options = {
            KIND: (PICTURE, DIAGRAM, CLIP),
            FORMAT: ("PNG", "PDF", "SVG"),
            SIZE: tuple(self._sizes),
            THEME: tuple(name.capitalize() for name in THEMES),
        }
        self.choices = {
            key: choices[key] if choices.get(key) in options else options[0]
            for key, options in self._options.items()
        }
        self.choices[THEME] = offer.theme.name.capitalize()
        if self.kind in offer.obstacles:
            self.choices[KIND] = PICTURE
        self.layers = frozenset(layer.name for layer in offer.layers if layer.is_on_screen)
        self.focus = KIND
        self.is_selected = True
        """Whether the next character replaces the focused field's text."""
        self.problem: str | None = None

    @property
    def kind(self) -> str:
        """What is to be saved: `PICTURE`, `DIAGRAM` or `CLIP`."""
        return self.choices[KIND]

    @property
    def file_format(self) -> str:
        """The file's suffix, without its dot."""
        return "mp4" if self.kind == CLIP else self.choices[FORMAT].lower()

    @property
    def size(self) -> tuple[int, int]:
        return self._sizes[self.choices[SIZE]]

    @property
    def theme(self) -> Theme:
        return THEMES[self.choices[THEME].lower()]

    @property
    def obstacle(self) -> str | None:
        """A sentence on why the chosen kind cannot be saved from this screen, or None."""
        return self.offer.obstacles.get(self.kind)

    @property
    def rows(self) -> list[SaveRow]:
        """The rows that apply to the chosen kind."""
        kind, theme = self._choice_row(KIND, "What"), self._choice_row(THEME, "Colours")
        file_format = self._choice_row(FORMAT, "Format")
        size = [self._choice_row(SIZE, "Size")] if len(self._sizes) > 1 else []
        if self.obstacle:
            return [kind]
        if self.kind == DIAGRAM:
            return [kind, file_format, theme, *map(self._layer_row, self.offer.layers)]
        if self.kind == CLIP:
            return [kind, *self._clip_rows(), *size, theme]
        return [kind, file_format, *size, theme]

    @property
    def focused_row(self) -> SaveRow:
        return next(row for row in self.rows if row.key == self.focus)

    def update_layers(self, offer: SaveOffer) -> None:
        """Take the layers of a later offer, made when more of the run had been read."""
        known = {layer.name for layer in self.offer.layers}
        self.offer = replace(self.offer, layers=offer.layers, obstacles=offer.obstacles)
        self.layers = frozenset(
            layer.name
            for layer in offer.layers
            if (layer.name in self.layers if layer.name in known else layer.is_on_screen)
        )
        self.problem = None
        if self.focus not in (row.key for row in self.rows):
            self.focus = KIND

    def press(self, key: str) -> None:
        """Handle a key that moves the focus or changes the focused row."""
        row = self.focused_row
        if key in FOCUS_KEYS:
            keys = [each.key for each in self.rows]
            self.edit(EditRow(keys[(keys.index(row.key) + FOCUS_KEYS[key]) % len(keys)]))
        elif key in _ARROW_KEYS and row.control == "tick":
            self._move_across_layers(_ARROW_KEYS[key])
        elif key in _ARROW_KEYS:
            self.edit(EditRow(row.key, -1 if key == "←" else 1))
        elif key == "Space" and row.control == "tick":
            self.edit(SetRow(row.key, ""))
        elif key.endswith("Backspace") and row.control in ("number", "text"):
            clears = key.startswith("Ctrl") or (self.is_selected and row.control == "text")
            self._set_text(row.key, "" if clears else row.text[:-1])

    def type(self, text: str) -> None:
        """Add typed characters to the focused field. The first replaces what it holds."""
        if (row := self.focused_row).control in ("number", "text"):
            self._set_text(row.key, text if self.is_selected else row.text + text)

    def edit(self, command: EditRow | SetRow) -> None:
        """Focus a row, and make any change to it. Setting a layer's row ticks or unticks it."""
        # Two clicks may arrive before the form is redrawn, and the first may have changed its rows.
        if (row := next((each for each in self.rows if each.key == command.key), None)) is None:
            return
        self.focus, self.is_selected = row.key, True
        if isinstance(command, SetRow):
            self._set_value(row, command.value)
        elif command.direction and row.choices:
            index = row.choices.index(row.text) + command.direction
            self._set_value(row, row.choices[min(max(index, 0), len(row.choices) - 1)])
        elif command.direction and row.control == "number":
            self.offer.clip.adjust(row.key, command.direction)
            self.problem = None
        elif command.direction:
            self.is_selected = False

    def check(self) -> bool:
        """Return whether the form can be saved. If not, set `problem` and focus its field."""
        try:
            if self.obstacle:
                raise FieldError(KIND, self.obstacle)
            if self.kind == DIAGRAM and self.offer.layers and not self.layers:
                raise FieldError(self.focus, "Tick at least one layer.")
            if self.kind == CLIP:
                self.offer.clip.span()
                self.checked_caption()
        except FieldError as error:
            self.edit(EditRow(error.key))
            self.problem, self.is_selected = str(error), error.key != CAPTION
            return False
        return True

    def checked_caption(self) -> str | None:
        """Return the clip's caption, or None for none. Raises `FieldError` for invalid maths."""
        caption = to_one_line(self.caption).strip()
        try:
            for formula in FORMULA.findall(caption):
                check_formula(formula)
        except ValueError as error:
            raise FieldError(CAPTION, f"In the caption, {error}") from None
        return caption or None

    def _choice_row(self, key: str, title: str) -> SaveRow:
        return SaveRow(key, title, "choices", self.choices[key], self._options[key])

    def _layer_row(self, layer: LayerChoice) -> SaveRow:
        key = _LAYER_PREFIX + layer.name
        return SaveRow(key, layer.title, "tick", is_ticked=layer.name in self.layers)

    def _clip_rows(self) -> list[SaveRow]:
        clip, notes = self.offer.clip, ["", ""]
        if clip.unit.length:
            with suppress(FieldError):
                notes = [f"step {step:,}" for step in clip.steps()]
        return [
            SaveRow(FIRST, f"From {clip.unit.name}", "number", clip.text(FIRST), note=notes[0]),
            SaveRow(LAST, f"To {clip.unit.name}", "number", clip.text(LAST), note=notes[1]),
            SaveRow(SECONDS, "Length", "number", clip.text(SECONDS), note="seconds"),
            SaveRow(CAPTION, "Caption", "text", self.caption),
        ]

    def _move_across_layers(self, direction: int) -> None:
        """Move the focus to the next column of layers."""
        keys = [row.key for row in self.rows if row.control == "tick"]
        index = keys.index(self.focus) + direction * math.ceil(len(keys) / LAYER_COLUMNS)
        if index >= 0:
            self.focus = keys[min(index, len(keys) - 1)]

    def _set_value(self, row: SaveRow, value: str) -> None:
        self.problem = None
        if row.control == "tick":
            self.layers ^= {row.key.removeprefix(_LAYER_PREFIX)}
        elif row.choices:
            self.choices[row.key] = value
        else:
            self._set_text(row.key, value)

    def _set_text(self, key: str, text: str) -> None:
        self.problem, self.is_selected = None, False
        if key == CAPTION:
            self.caption = text[:_MAX_CAPTION_LENGTH]
        else:
            self.offer.clip.edits[key] = text.strip()[:_MAX_NUMBER_LENGTH]


def _format_size(size: tuple[int, int]) -> str:
    return f"{'Slide' if size == SLIDE_SIZE else 'Window'}, {size[0]}×{size[1]}"
