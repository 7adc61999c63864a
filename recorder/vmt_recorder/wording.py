"""How numbers, places and lists are written, and the command that shows what a report found."""

import math
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from vmt_recorder.model.values import tidy
from vmt_recorder.signatures import stem_of

_MOST_LISTED = 8


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def agents_differ(count: int) -> str:
    return f"{counted(count, 'agent') if count else 'no agent'} differ{'s' * (count < 2)}"


def amount(quantity: float | None, good: str) -> str:
    """Such as "3 apples" or "1 apple"; the good alone where the quantity is unknown."""
    if quantity is None:
        return good
    if quantity == 1:
        good = re.sub(r"(?<=rr)ies$", "y", good)
        good = re.sub(r"(?<=[a-z]{2}[^aiosu])s$", "", good)
    return f"{number(quantity)} {good}"


def number(value: float | None, *, signed: bool = False) -> str:
    """A number short enough to read at a glance, or a dash for None."""
    if value is None:
        return "–"
    size, sign = abs(value), "+" if signed else ""
    if not math.isfinite(value):
        text = "NaN" if math.isnan(value) else f"{value:{sign}}".replace("inf", "∞")
    elif size >= 1e9 or 0 < size < 0.1:
        text = f"{value:{sign}.2g}"
    else:
        decimals = 0 if value == int(value) or size >= 10_000 else 1 if size >= 1000 else 2
        text = f"{value + 0.0:{sign},.{decimals}f}"
    return re.sub("^-", "−", text)


def told_apart(one: float, other: float) -> tuple[str, str]:
    """Two numbers, with more digits than `number` gives if it takes more to show a difference."""
    shown = number(one), number(other)
    for digits in range(3, 18):
        if shown[0] != shown[1] or one == other:
            break
        first, second = (re.sub("^-", "−", f"{value:,.{digits}g}") for value in (one, other))
        shown = first, second
    return shown


def place(x: float, y: float, *, brief: bool = False) -> str:
    return f"({number(x)}, {number(y)})" if brief else f"({x:.6g}, {y:.6g})"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    text = " ".join(text.split())
    return capitalised(text) + ("" if text.endswith((".", "!", "?")) else ".")


def listed(items: Sequence[object]) -> str:
    """Such as "1, 2 and 3", or the first few and "12 more"."""
    words = [str(item) for item in items[:_MOST_LISTED]]
    if len(items) > _MOST_LISTED:
        words.append(f"{len(items) - _MOST_LISTED:,} more")
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def viewer_command(path: str | Path, step: int, agent_id: int | None, *others: str) -> str:
    """The command that opens the viewer at a step, quoted for this system's shell."""
    words = ["vmt-playback", str(path), *others, "--step", str(step)]
    words += [] if agent_id is None else ["--agent", str(agent_id)]
    return command_line(*words)


def in_full(value: object) -> str:
    """A value with all its digits, so that two which differ never look alike."""
    return "none" if value is None else str(tidy(value) if isinstance(value, float) else value)


def describe_size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 100_000 else f"{size / 1e3:.0f} kB"


def recording_saved(path: Path) -> str:
    return f"Recording saved: {path} ({describe_size(path.stat().st_size)})"


def command_line(*words: object) -> str:
    """The words, quoted for the shell of this system."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([str(word) for word in words])


def repair_command(path: Path) -> str:
    return command_line("vmt", "repair", path, "-o", f"{stem_of(path)}-repaired")
