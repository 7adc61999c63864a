"""How reports write numbers, places and lists, and the command that shows what they found."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from vmt_recorder.model.values import tidy
from vmt_recorder.signatures import stem_of

_MOST_LISTED = 8


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def place(x: float, y: float) -> str:
    return f"({x:.6g}, {y:.6g})"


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
