"""Read the changes that a simulation made to its own rules during a run.

They come from untrusted metadata, so malformed entries are skipped.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.omissions import to_one_line
from vmt_recorder.model.records import Phase
from vmt_recorder.run.lineage import read_forks

_MAX_CHANGES = 1000


@dataclass(frozen=True, slots=True, eq=False)
class RuleChange:
    """New `settings` that took effect just before `step`.

    `kinds` lists the kinds of agent that they affect, or is None if they affect all.
    """

    step: int
    name: str
    settings: Mapping[str, Any]
    kinds: Sequence[object] | None

    def affects(self, kind: str | None) -> bool:
        """Return whether the change applies to agents of this kind."""
        return self.kinds is None or kind in self.kinds


def read_rule_changes(metadata: Mapping[str, Any]) -> list[RuleChange]:
    """List a run's rule changes in order of step, including any that it has not reached yet."""
    stored, changes = metadata.get("changes"), []
    for entry in stored[:_MAX_CHANGES] if isinstance(stored, list) else ():
        match entry:
            case {"step": int(step), "name": str(name)} if 0 <= step <= MAX_STEP:
                settings, kinds = entry.get("set"), entry.get("kinds")
                settings = settings if isinstance(settings, dict) else {}
                kinds = kinds if isinstance(kinds, list) else None
                changes.append(RuleChange(step, to_one_line(name), settings, kinds))
    by_function = (fork for fork in read_forks(metadata) if fork.by_function)
    changes += [RuleChange(fork.step + 1, fork.name, {}, ()) for fork in by_function]
    return sorted(changes, key=lambda change: change.step)


def named_steps(
    phases: Iterable[tuple[int, Phase]], changes: Iterable[RuleChange]
) -> list[tuple[int, str]]:
    """List the steps at which a phase begins or a rule changes, each with a name.

    Where both happen at one step, the change's name is used.
    """
    names: dict[int, list[str]] = {}
    for change in changes:
        names.setdefault(change.step, []).append(change.name)
    named = {step: phase.name for step, phase in phases}
    return sorted((named | {step: "; ".join(group) for step, group in names.items()}).items())
