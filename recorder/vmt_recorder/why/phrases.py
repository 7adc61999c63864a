"""Putting a trace's values, lines and conditions into words."""

import math
import os
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from itertools import repeat
from typing import Any

from vmt_recorder.model.omissions import to_one_line
from vmt_recorder.run.names import AgentNames
from vmt_recorder.why.report import CodeLine
from vmt_recorder.why.sites import Site
from vmt_recorder.why.trace import NOT_EVALUATED, Evaluation, Execution
from vmt_recorder.why.values import Members, Opaque, Owner, is_number
from vmt_recorder.wording import format_count, format_distinctly, format_number

_MAX_NAMES = 4
_MAX_TEXT_LENGTH = 40
_MAX_INPUTS = 8


class Phrases:
    """Words the parts of one report. `mentioned` collects the agents that have been named."""

    def __init__(
        self, names: AgentNames, redact: Callable[[str, str], str], sites: Iterable[Site]
    ) -> None:
        """`redact(text, name)` hides credentials. `sites` tell which file names need a folder."""
        self.mentioned: dict[str, int] = {}
        self._names, self._redact = names, redact
        self._file_names = Counter(map(os.path.basename, {site.path for site in sites}))

    def agent(self, owner: Owner) -> str:
        if owner.number is None:
            return "the model" if owner.is_model else f"an unrecorded {owner.kind}"
        self.mentioned[name := self._names.mention(owner.number)] = owner.number
        return name

    def agents(self, owners: Iterable[Owner]) -> str:
        """Name a few agents, or count many."""
        unique = list(dict.fromkeys(owners))
        if len(unique) > _MAX_NAMES:
            return format_count(len(unique), "agent")
        *others, last = map(self.agent, unique)
        return f"{', '.join(others)} and {last}" if others else last

    def value(self, copy: Any, name: str = "") -> str:
        """Return a copied value as text. `name`, its variable's, may mark it as a secret."""
        match copy:
            case bool() | None:
                return str(copy)
            case Enum():
                return str(copy.name)
            case int() | float():
                return format_number(copy)
            case str():
                text = to_one_line(self._redact(copy, name))
                return f'"{text[:_MAX_TEXT_LENGTH]}{"…" if text[_MAX_TEXT_LENGTH:] else ""}"'
            case Owner():
                return self.agent(copy)
            case (only,):
                return self.value(only, name)
            case tuple():
                return f"({', '.join(self.value(each, name) for each in copy)})"
            case Members(size, _, last):
                ending = "" if last is None else f" ending in {format_number(last)}"
                return f"<{format_count(size, 'item')}{ending}>" if size else "<empty>"
        return (
            copy.text if isinstance(copy, Opaque) else "…" if copy is NOT_EVALUATED else str(copy)
        )

    def transition(self, before: Any, after: Any, name: str = "") -> str:
        """Return "3 → 4" or, for a collection of agents, who has joined and left it."""
        if is_number(before) and is_number(after):
            return " → ".join(format_distinctly(before, after))
        old, new = (Counter(v.agents if isinstance(v, Members) else ()) for v in (before, after))
        moves = {"gained": new - old, "lost": old - new}
        phrases = [f"{verb} {self.agents(who)}" for verb, who in moves.items() if who]
        return ", ".join(phrases) or f"{self.value(before, name)} → {self.value(after, name)}"

    def line(self, site: Site, values: str = "") -> CodeLine:
        folder, name = os.path.split(site.path)
        if self._file_names[name] > 1:
            name = f"{os.path.basename(folder)}/{name}"  # noqa: PTH119
        return CodeLine(name, site.line, site.function, site.code, values)

    def statement(self, execution: Execution) -> CodeLine | None:
        """Return the line that made a change, with its operands if it computed anything."""
        if (site := execution.site) is None:
            return None
        is_computed = execution.is_exact and site.operands and site.template != "{}"
        return self.line(site, self._fill(site, execution.operands) if is_computed else "")

    def evaluation(self, evaluation: Evaluation) -> CodeLine:
        """Return a condition with its outcome, or an assignment with its result."""
        site, result = evaluation.site, evaluation.result
        if result is NOT_EVALUATED:
            return self.line(site)
        filled = self._fill(site, evaluation.operands) if site.operands else ""
        if evaluation.is_condition:
            if not re.search(r" or |[()]", filled):
                # A part such as "SICK is SICK" says nothing that the code does not.
                parts = filled.split(" and ")
                filled = " and ".join(p for p in parts if not re.fullmatch(r"(.+) (is|==) \1", p))
            is_plain = filled in ("", "True", "False", "not True", "not False")
            return self.line(site, ("no", "yes")[result] + ("" if is_plain else f": {filled}"))
        text = self.value(result, site.code.partition(" ")[0])
        if re.match(r"\w+ *(\W|//|\*\*)= ", site.code) and not re.match(r"\w+ = ", site.code):
            return self.line(site, f"with {filled}, making {text}" if filled else f"making {text}")
        return self.line(site, f"{filled} = {text}" if site.template != "{}" and filled else text)

    def decided_in_calls(self, condition: Evaluation) -> list[CodeLine]:
        """Return the last comparison, if any, in the functions that a condition called."""
        inner = [each for each in condition.inputs if each.site.function != condition.site.function]
        inner = [each for each in inner if each.result is not NOT_EVALUATED]
        return [self.evaluation(each) for each in inner[-1:] if each.site.template != "{}"]

    def inputs(self, *groups: Sequence[Evaluation]) -> list[CodeLine]:
        """Return the lines that values came from, the nearest first, and those of one group first.

        A value that is not finite is followed all the way back.
        """
        found: dict[Site, Evaluation] = {}
        for direct in groups:
            found |= {each.site: each for each in _path_to_non_finite(direct)}
            queue = deque(direct)
            while queue and len(found) < _MAX_INPUTS:
                if found.setdefault((each := queue.popleft()).site, each) is each:
                    queue.extend(each.inputs)
        return [self.evaluation(each) for each in found.values() if _is_telling(each)]

    def _fill(self, site: Site, operands: Sequence[Any]) -> str:
        """Return a site's expression with the operands' values, in enough digits to tell apart."""
        texts = [self.value(each, _secret_hint(site)) for each in operands]
        for first, second in _alike_numbers(operands, texts):
            texts[first], texts[second] = format_distinctly(operands[first], operands[second])
        # The parts at the end that `and` or `or` had no need of are left out.
        evaluated = [place for place, each in enumerate(operands) if each is not NOT_EVALUATED]
        if not evaluated or (used := evaluated[-1] + 1) == len(operands):
            return site.template.format(*texts)
        start = site.template.format(*texts[:used], *repeat("\0", len(texts))).partition("\0")[0]
        start = re.sub(r"(.*) (and|or) .*", r"\1", start)
        return start + ")" * (start.count("(") - start.count(")"))


def _secret_hint(site: Site) -> str:
    """Return the word in a line, if any, which suggests that its text values are credentials."""
    found = re.search(r"\w*(key|token|secret|password)\w*", site.code, re.IGNORECASE)
    return found[0] if found else ""


def _alike_numbers(operands: Sequence[Any], texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the places of neighbouring numbers that differ, but would read the same."""
    for place in range(1, len(operands)):
        pair = operands[place - 1], operands[place]
        if all(map(is_number, pair)) and texts[place - 1] == texts[place] and pair[0] != pair[1]:
            yield place - 1, place


def _is_telling(evaluation: Evaluation) -> bool:
    """Return whether a line says more than its code does, which `total = 0` does not."""
    if evaluation.result is NOT_EVALUATED:
        return any(map(_is_telling, evaluation.inputs))
    return bool(evaluation.site.operands) and not isinstance(evaluation.result, Opaque)


def _path_to_non_finite(inputs: Sequence[Evaluation], depth: int = 12) -> list[Evaluation]:
    """Return a chain of inputs that ends where a number first became infinite or NaN, if any."""
    for each in inputs if depth else ():
        is_broken = isinstance(each.result, float) and not math.isfinite(each.result)
        if is_broken or each.result is NOT_EVALUATED:
            rest = _path_to_non_finite(each.inputs, depth - 1)
            if is_broken or rest:
                return [each, *rest]
    return []
