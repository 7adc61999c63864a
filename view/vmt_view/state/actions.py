"""The table of actions, from which the keys, the buttons' tooltips and the help are made."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Action:
    """Something that the user can do. With `repeats`, holding its key down repeats it."""

    name: str
    keys: tuple[str, ...]
    title: str
    repeats: bool = False

    @property
    def tip(self) -> str:
        """The tooltip: the action's title and its first key."""
        return f"{self.title}  ({self.keys[0]})"


GROUPS = {
    "Play": (
        Action("play", ("Space",), "Play or pause"),
        Action("reverse", ("R",), "Play in reverse"),
        Action("forward", ("→", "."), "One step on", repeats=True),
        Action("back", ("←", ","), "One step back", repeats=True),
        Action("forward_ten", ("Shift+→", ">"), "Ten steps on", repeats=True),
        Action("back_ten", ("Shift+←", "<"), "Ten steps back", repeats=True),
        Action("faster", ("↑", "]"), "Faster", repeats=True),
        Action("slower", ("↓", "["), "Slower", repeats=True),
        Action("normal_speed", ("Backspace",), "Normal speed"),
        Action("loop", ("L",), "Loop: start, end, clear"),
    ),
    "Jump": (
        Action("first", ("Home",), "First step"),
        Action("last", ("End",), "Last step, or follow live"),
        Action("go_to", ("G",), "Go to a step"),
        Action("find", ("/",), "Find by a condition"),
        Action("next_event", ("N",), "Next match, trade or event", repeats=True),
        Action("previous_event", ("Shift+N",), "Previous match or event", repeats=True),
        Action("divergence", ("D",), "First difference of two runs"),
        Action("add_bookmark", ("B",), "Add a bookmark"),
        Action("remove_bookmark", ("Shift+B",), "Remove this bookmark"),
        Action("next_mark", ("PgDn",), "Next bookmark or phase", repeats=True),
        Action("previous_mark", ("PgUp",), "Previous bookmark or phase", repeats=True),
    ),
    "Look": (
        Action("next_agent", ("Tab",), "Select the next agent", repeats=True),
        Action("previous_agent", ("Shift+Tab",), "Select the previous agent", repeats=True),
        Action("deselect", ("Esc",), "Select none, or end a search"),
        Action("follow", ("C",), "Follow the selected agent"),
        Action("other_side", ("X",), "Inspect the other of two runs"),
        Action("zoom_in", ("+", "="), "Zoom in", repeats=True),
        Action("zoom_out", ("-",), "Zoom out", repeats=True),
        Action("fit", ("0",), "Fit the world"),
        Action("pan_left", ("Alt+←",), "Pan left", repeats=True),
        Action("pan_right", ("Alt+→",), "Pan right", repeats=True),
        Action("pan_up", ("Alt+↑",), "Pan up", repeats=True),
        Action("pan_down", ("Alt+↓",), "Pan down", repeats=True),
    ),
    "Overlays": (
        Action("targets", ("1",), "Targets"),
        Action("partners", ("2",), "Partner links"),
        Action("trails", ("3",), "Trails"),
        Action("ids", ("4",), "Ids"),
        Action("homes", ("5",), "Homes"),
        Action("sight", ("6",), "Selected agent’s sight"),
        Action("heat", ("7",), "Heat map: visits, trades"),
        Action("network", ("8",), "Trade network"),
        Action("differences", ("9",), "Agents that a fork changed"),
        Action("links", ("I",), "All links"),
        Action("payments", ("Y",), "Payments"),
    ),
    "Window": (
        Action("overlays", ("O",), "Choose overlays"),
        Action("looks", ("M",), "Colour, size and axes…"),
        Action("panel", ("E",), "Next side panel, or none"),
        Action("theme", ("T",), "Light or dark theme"),
        Action("larger_text", ("A",), "Larger text"),
        Action("smaller_text", ("Shift+A",), "Smaller text"),
        Action("screenshot", ("S",), "Save a screenshot"),
        Action("add_scene", ("Shift+S",), "Add this view to a lesson"),
        Action("video", ("V",), "Save a slide, diagram or clip…"),
        Action("sound", ("U",), "A lesson’s sound on or off"),
        Action("full_screen", ("F", "F5"), "Full screen"),
        Action("present", ("P",), "Present: hide the controls"),
        Action("runs", ("Ctrl+O",), "Open a run or a lesson"),
        Action("help", ("?", "F1"), "Help"),
        Action("quit", ("Ctrl+Q",), "Quit"),
    ),
    "What if": (
        Action("what_if", ("W",), "Change something, and compare"),
        Action("repeat", ("Shift+W",), "Repeat both futures"),
        Action("go_back", ("Z",), "Back to the parent or lesson"),
        Action("keep", ("K",), "Go on with the fork alone"),
    ),
}
ACTIONS = {action.name: action for group in GROUPS.values() for action in group}
ACTION_OF_KEY = {key: action for action in ACTIONS.values() for key in action.keys}

LESSON_KEYS = (
    ("Space  ←", "Next or previous scene"),
    ("Click", "Explain an agent"),
    ("B  .", "Blank the screen"),
    ("Esc  Enter", "Stop to explore, and return"),
)

GESTURES = (
    ("Click", "Select an agent"),
    ("Click again", "The next one in its cell"),
    ("Shift+click", "Add a second, for a pair"),
    ("Wheel", "Zoom, or scroll the panel"),
    ("Drag", "Pan, or scrub the timeline"),
)
