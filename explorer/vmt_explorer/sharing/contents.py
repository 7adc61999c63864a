"""Describing what a shared page contains, so that its author knows what they are publishing."""

from collections.abc import Iterable, Sequence

import numpy as np

from vmt_explorer.content.frame_data import truncate_frame
from vmt_explorer.content.series import metric_names
from vmt_recorder.model import RecordingLevel, StepRanges
from vmt_recorder.run import RedactedRun, RunReader
from vmt_recorder.wording import format_count
from vmt_view.features import distinct_texts

_DECISION_PHRASES = {
    RecordingLevel.ECONOMIC: "the reasons for their decisions",
    RecordingLevel.FULL_DEBUG: "the options that they weighed",
}


def describe_contents(run: RunReader, steps: Sequence[int]) -> str:
    """Describe a page's data for these steps, as in "steps 0 to 9; 2 agents, with …; 1 bookmark".

    Every attribute, state, link and series is named, because any one of them may be private.
    """
    first, last = steps[0], steps[-1]
    bookmarks = [mark for mark in run.bookmarks.markers if first <= mark.step <= last]
    parts = [
        str(StepRanges([(first, last)])),
        _describe_agents(run, first, last) if run.has_agents else "totals, and no agents",
        _list_names("the series", metric_names(run)["charted"]),
        format_count(len(bookmarks), "bookmark") if bookmarks else "",
        "no names" if isinstance(run, RedactedRun) and run.hides_names else "",
    ]
    return "; ".join(filter(None, parts))


def _describe_agents(run: RunReader, first: int, last: int) -> str:
    """Return a phrase that counts the agents in these steps, and lists what data they have."""
    ids, attributes, states, kinds = set[int](), set[str](), set[str](), set[str]()
    links, has_positions = set[str](), False
    for frame in map(truncate_frame, run.frames(first, last, skip_damage=True)):
        agents = frame.agents
        ids.update(agents.id.tolist())
        # A frame also has empty columns for attributes that only neighbouring frames have.
        attributes.update(
            name for name, each in agents.attributes.items() if not np.isnan(each).all()
        )
        states.update(name for name, each in agents.states.items() if any(distinct_texts([each])))
        links.update(
            n for n, each in agents.links.items() if n not in links and any(distinct_texts([each]))
        )
        has_positions = has_positions or bool(np.isfinite(agents.x).any())
        present = {
            "labels": any(distinct_texts([agents.label])),
            "holdings": agents.carrying or agents.stored,
            "preferences": any(distinct_texts([agents.family])),
            "trades": frame.trades,
            "transfers": frame.transfers,
        }
        kinds.update(kind for kind, is_present in present.items() if is_present)
    if not (ids or kinds):
        return "no agents"
    held = [*sorted(kinds), _list_names("attributes", attributes), _list_names("states", states)]
    held.append(_list_names("links", links))
    held += [words for level, words in _DECISION_PHRASES.items() if run.level >= level]
    held.insert(0, "their positions" if has_positions else "")
    *others, final = [*filter(None, held)] or ["their ids"]
    listing = f"{', '.join(others)} and {final}" if others else final
    return f"{format_count(len(ids), 'agent')}, with {listing}"


def _list_names(kind: str, names: Iterable[str]) -> str:
    """Return `kind` followed by the names in brackets, as in "links (bank)", or "" if none."""
    listing = ", ".join(sorted(names))
    return f"{kind} ({listing})" if listing else ""
