"""Find the agent that a user means by an id, a label or a name."""

import difflib
import re
from collections.abc import Sequence
from numbers import Integral

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.omissions import to_one_line
from vmt_recorder.run.events import frame_if_readable
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.redacted import RedactedRun
from vmt_recorder.wording import join_words

AgentReference = int | str
"""An agent's id, its label, or a name that the product shows for it, such as "Firm 3"."""

_NUMBERED_NAME = re.compile(r"(?:.+ )?(-?\d{1,19})", re.ASCII)
_MAX_LABELS_SUGGESTED_FROM = 20_000


def find_agent(runs: Sequence[RunReader], agent: AgentReference, step: int | None = None) -> int:
    """Return the id of the agent that `agent` refers to, in the first of `runs` that has it.

    An integer is an id. Text is first a label, and then an id or a name. `step` is where to look
    first, and chooses between agents that had one label at different times. Raises
    `RecordingError`, with any near matches, unless exactly one agent fits.
    """
    if not isinstance(agent, str | Integral):
        raise RecordingError(f"An agent is given by its id or its label, and not as {agent!r}.")
    for run in runs:
        near = run.first_step if step is None else step
        if isinstance(agent, str):
            ids = _ids_for_text(run, agent, near)
        else:
            ids = [int(agent)] if run.has_agent(int(agent), near) else []
        if len(ids) > 1:
            raise RecordingError(
                f"{run.name} has {len(ids):,} agents labelled {to_one_line(agent)!r}. "
                f"Choose one by its id: {join_words(ids)}."
            )
        if ids:
            return ids[0]
    raise RecordingError(_describe_unknown_agent(runs[0], agent))


def _ids_for_text(run: RunReader, text: str, near: int) -> list[int]:
    """Return the ids that fit `text`, reading the whole run only if nothing nearer fits."""
    if not run.has_agents:
        return []
    if isinstance(run, RedactedRun) and run.hides_names:
        # A page's author may still choose a student by the name that the page leaves out.
        run = RunReader(run.files)
    names, frame = run.names, frame_if_readable(run, near)
    if frame is not None:
        names.learn(frame.agents)
        if (is_match := frame.agents.label.equals(text)).any():
            return list(np.sort(frame.agents.id[is_match]).tolist())
    # Ids are numbers of the recorder's own where labels are numbers, so a label must win.
    may_be_label = text in names.ids_by_label or names.has_numbers_as_labels
    if not may_be_label and (ids := _ids_for_name(run, text, near)):
        return ids
    names.learn_all()
    return sorted(names.ids_by_label.get(text, ())) or _ids_for_name(run, text, near)


def _ids_for_name(run: RunReader, text: str, near: int) -> list[int]:
    """Return the id in text such as "3", "agent 3" or "Firm 3", or that of a kind such as "Ann"."""
    names, match = run.names, _NUMBERED_NAME.fullmatch(text)
    if match is None or not run.has_agent(agent_id := int(match[1]), near):
        return [agent_id for agent_id, kind in names.named_by_kind.items() if kind == text]
    spellings = str(agent_id), f"agent {agent_id}", names.mention(agent_id)
    # Where agents have labels, "007" is one that is missing, and not agent 7.
    is_padded_id = text == match[1] and not names.labels
    return [agent_id] if is_padded_id or text.casefold() in map(str.casefold, spellings) else []


def _describe_unknown_agent(run: RunReader, agent: AgentReference) -> str:
    """Return the message that no agent fits, with the nearest labels or some that exist."""
    text = to_one_line(agent)
    shown = text if re.fullmatch(r"-?\d+", text) else repr(text)
    if not run.has_agents:
        return f"{run.name} has no agent {shown}: it holds only totals."
    names = run.names
    labels = [*names.ids_by_label, *names.named_by_kind.values()][:_MAX_LABELS_SUGGESTED_FROM]
    folded = {label.casefold(): label for label in labels}
    if near := difflib.get_close_matches(text.casefold(), folded):
        advice = f"Did you mean {' or '.join(repr(folded[each]) for each in near)}?"
    elif labels:
        advice = f"Give an id, or a label such as {to_one_line(labels[0])!r}."
    else:
        advice = "The viewer shows the ids with key 4."
    return f"{run.name} has no agent {shown}. {advice}"
