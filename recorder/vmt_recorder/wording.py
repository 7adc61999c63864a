"""Formatting of numbers, positions, lists and shell commands for messages to the user."""

import itertools
import math
import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vmt_recorder.model.values import int_if_whole
from vmt_recorder.signatures import strip_run_suffix

_MAX_ITEMS_LISTED = 8
_IRREGULAR_ENDINGS = {"erson": "eople", "hild": "hildren", "heep": "heep", "lf": "lves"}
_SAME_IN_PLURAL = ("deer", "fish")
_SCIENTIFIC_FROM = 1e12
_MIN_DISTINCT_TEXTS = 20
_WORD = re.compile(r"[A-Z]?[a-z]+[_. ]*|[A-Z]+(?![a-z])[_. ]*|\d+[_. ]*|.", re.DOTALL)


def format_count(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 agent" or "3 agents"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def plural(kind: str | None) -> str:
    """Return the name of a kind of agent in the plural, such as "Firms" or "Factories"."""
    name = kind or "agent"
    if name.lower() in _SAME_IN_PLURAL:
        return name
    for ending, replacement in _IRREGULAR_ENDINGS.items():
        if name.endswith(ending):
            return name.removesuffix(ending) + replacement
    if name.endswith(("ss", "us", "x", "z", "ch", "sh")):
        return f"{name}es"
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        return f"{name[:-1]}ies"
    return name if name.endswith("s") or not name[-1].isalpha() else f"{name}s"


def describe_differing_agents(count: int) -> str:
    """Return "no agent differs", "1 agent differs" or "3 agents differ"."""
    subject = format_count(count, "agent") if count else "no agent"
    return f"{subject} differs" if count < 2 else f"{subject} differ"


def format_quantity(quantity: float | None, good: str) -> str:
    """Return a quantity of a good, such as "1 apple", or just the good if `quantity` is None."""
    if quantity is None:
        return good
    if quantity == 1:
        good = re.sub(r"(?<=rr)ies$", "y", good)
        good = re.sub(r"(?<=[a-z]{2}[^aiosu])s$", "", good)
    return f"{format_number(quantity)} {good}"


def format_number(value: float | None, *, signed: bool = False) -> str:
    """Format a number briefly for display, or return a dash for None."""
    if value is None:
        return "–"
    size, sign = abs(value), "+" if signed else ""
    if not math.isfinite(value):
        text = "NaN" if math.isnan(value) else f"{value:{sign}}".replace("inf", "∞")
    elif size >= _SCIENTIFIC_FROM or 0 < size < 0.1:
        text = f"{value:{sign}.2g}"
    else:
        decimals = 0 if value == int(value) or size >= 10_000 else 1 if size >= 1000 else 2
        text = f"{value + 0.0:{sign},.{decimals}f}"
    return f"−{text[1:]}" if text[0] == "-" else text


def format_total(value: float, *, signed: bool = False) -> str:
    """Format a sum or a difference, without the rounding error of computing it."""
    return format_number(float(f"{value:.10g}"), signed=signed)


def digits_to_resolve(low: float, high: float) -> int | None:
    """Return the decimals that tell values from `low` to `high` apart, if the usual are too few.

    The result is negative for tens, hundreds and so on. A mere rounding error needs none.
    """
    size = max(abs(low), abs(high))
    if not size * 1e-9 < high - low < math.inf:
        return None
    usual = 0 if size >= 10_000 else 1 if size >= 1000 else 2
    if not 0.1 <= size < _SCIENTIFIC_FROM:
        usual = 1 - math.floor(math.log10(size))
    needed = math.ceil(-math.log10((high - low) / _MIN_DISTINCT_TEXTS) - 1e-6)
    return needed if needed > usual else None


def format_decimals(value: float | None, decimals: int | None) -> str:
    """Format a number with the decimals that `digits_to_resolve` gave, or else briefly."""
    if decimals is None or not value or not math.isfinite(value):
        return format_number(value)
    if 1e-4 <= abs(value) < 1e15:
        text = f"{value:,.{max(decimals, 0)}f}"
    else:
        text = f"{value:.{max(decimals + math.floor(math.log10(abs(value))), 0)}e}"
    return re.sub("^-", "−", text)


def format_distinctly(one: float, other: float) -> tuple[str, str]:
    """Format two numbers with enough digits to show whether they differ."""
    texts = format_number(one), format_number(other)
    for digits in range(3, 18):
        if texts[0] != texts[1] or one == other:
            break
        first, second = (re.sub("^-", "−", f"{value:,.{digits}g}") for value in (one, other))
        texts = first, second
    return texts


def format_position(x: float | None, y: float | None, *, brief: bool = False) -> str:
    """Format a position as "(x, y)", with fewer digits if `brief`."""
    if x is None or y is None:
        return "no position"
    return f"({format_number(x)}, {format_number(y)})" if brief else f"({x:.6g}, {y:.6g})"


def split_name(name: str) -> list[str]:
    """Split a name such as `bank_balance` or `BankBalance` into words that join to make it."""
    return _WORD.findall(name)


def abbreviate_names(names: Iterable[str], length: int) -> dict[str, str]:
    """Map each name to about `length` characters, keeping the words that tell it from the rest."""
    words = {name: split_name(name) for name in names}
    return {
        name: name if len(name) <= length else _abbreviate(own, words.values(), length)
        for name, own in words.items()
    }


def _abbreviate(words: list[str], others: Iterable[list[str]], length: int) -> str:
    """Replace some of a name's words with ellipses, but not where another name first differs."""

    def joined(kept: set[int]) -> str:
        text = "".join(word if index in kept else "…" for index, word in enumerate(words))
        return re.sub("[_. ]*…+", "…", text)

    rivals = (itertools.zip_longest(words, other) for other in others if other != words)
    firsts = (next(n for n, (own, other) in enumerate(pairs) if own != other) for pairs in rivals)
    kept = {min(index, len(words) - 1) for index in firsts} - {0}
    # More of a prefix that other names share would only take room.
    for index in (0, len(words) - 1, *range(max(kept, default=1), len(words))):
        if len(joined(kept | {index})) <= length:
            kept.add(index)
        elif 0 < index < len(words) - 1:
            break
    text = joined(kept) if kept else "".join(words)
    half = (length - 1) // 2
    return text if len(text) <= 2 * length and kept else f"{text[:half]}…{text[-half:]}"


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def format_sentence(text: str) -> str:
    """Return `text` on one line, with a capital letter and closing punctuation."""
    text = " ".join(text.split())
    return capitalize_first(text) + ("" if text.endswith((".", "!", "?")) else ".")


def join_words(items: Sequence[object], *, most: int = _MAX_ITEMS_LISTED) -> str:
    """Join items as in "1, 2 and 3". A long list is cut short, and ends as in "and 12 more"."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def viewer_command(path: str | Path, step: int, agent_id: int | str | None, *others: str) -> str:
    """Return the shell command that opens the viewer at a step and, optionally, an agent."""
    words = ["vmt-playback", str(path), *others, "--step", str(step)]
    words += [] if agent_id is None else ["--agent", str(agent_id)]
    return format_command(*words)


def next_commands(
    path: Path,
    step: int,
    agent: str | None,
    value: str | None,
    script: object,
    where: str | None = None,
) -> list[str]:
    """Return lines with the commands that show a step, and that explain an agent or a value.

    `script` is the file that made the run, if that is known.
    """
    code = ["--script", str(script)] if script else []
    stem = strip_run_suffix(path)
    subject = [
        *(["--agent", agent] if agent else []),
        *(["--value", value] if value and script else []),
    ]
    why = format_command("vmt", "why", stem, "--step", step, *subject, *code)
    see = viewer_command(stem, step, agent, *(["--where", where] if where else []))
    return [f"See it: {see}", *([f"Ask why: {why}"] if subject and step else [])]


def format_exact(value: object) -> str:
    """Format a value with all its digits, so that different values never look the same."""
    value = int_if_whole(value) if isinstance(value, float) else value
    return "none" if value is None else str(value)


def format_file_size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 100_000 else f"{size / 1e3:.0f} kB"


def describe_saved_recording(path: Path) -> str:
    """Return the message that gives a saved recording's path and size."""
    return f"Recording saved: {path} ({format_file_size(path.stat().st_size)})"


def format_command(*words: object) -> str:
    """Join words into a command line, quoted for this platform's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([str(word) for word in words])


def repair_command(path: Path) -> str:
    """Return the `vmt repair` command that copies the intact part of a damaged file."""
    return format_command("vmt", "repair", path, "-o", f"{strip_run_suffix(path)}-repaired")


def numbered_names(name: str) -> Iterator[str]:
    """Yield "name", "name-2", "name-3" and so on, from which to pick one that is not taken."""
    return itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))


def install_advice(extra: str) -> str:
    """Say how to add an extra. The project is not on PyPI, so its name must not be given to pip."""
    return f'In the folder of VMT Playback’s source, run: pip install ".[{extra}]"'


def match_name(typed: str, names: Sequence[str]) -> str | None:
    """Return `typed` if it is among `names`, or the only name that differs from it in case."""
    alike = {name for name in names if name.casefold() == typed.casefold()}
    return typed if typed in names else alike.pop() if len(alike) == 1 else None


def suggest_names(near: Sequence[str], names: Sequence[str]) -> str:
    """Return a sentence that offers the `near` misses of a name or, with none, all the `names`."""
    return f"Did you mean {' or '.join(near)}?" if near else f"It has {join_words(names)}."
