"""Which links a picture draws, and how boldly: the default one, all of them, or one agent's."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.model import AgentColumns, FrameColumns, Ints, Mask
from vmt_view.arrangement.base import ArrangedFrame, Arrangement
from vmt_view.links import link_rows
from vmt_view.world_rules import RULES

_RULES = RULES.links
_BENDS = 0.14, 0.1, -0.16, 0.24, -0.28
_MAX_DEFAULT_LINKS = 600
_MAX_UNMERGED_LINKS, _MAX_MERGED_LINES = 150, 120
_MERGED_WIDTHS = 4
_MAX_LEGEND_NAMES = 8


class LinkSet(NamedTuple):
    """Links of one `name` that are drawn alike, from the rows `sources` to the rows `targets`."""

    name: str
    sources: Ints
    targets: Ints
    color: str
    """The name of a colour of the theme."""
    bend: float
    """How far the curves bulge, as a fraction of their length."""
    opacity: float = 1
    width: float | None = None
    """The width of the curves in design pixels, unless they are as thin as possible."""

    def take(self, links: Mask | Ints | slice) -> "LinkSet":
        return self._replace(sources=self.sources[links], targets=self.targets[links])


class LinkOverview(NamedTuple):
    """The curves that stand for all of a frame's links, and a `note` on how they fall short."""

    sets: list[LinkSet]
    note: str


class LinkLabel(NamedTuple):
    """The `text` that names an agent's links, to be put beside the agent in `row`."""

    row: int
    text: str
    color: str


def all_links(arrangement: Arrangement, agents: AgentColumns) -> list[LinkSet]:
    """Return the links of each name."""
    return [_link_set(arrangement, agents, name) for name in arrangement.links.names_in(agents)]


@lru_cache(maxsize=2)
def default_links(arrangement: Arrangement, agents: AgentColumns) -> list[LinkSet]:
    """Return the links that are drawn faintly without being asked for, unless they are too many."""
    if (name := arrangement.default_link) is None or name not in agents.links:
        return []
    if np.count_nonzero(~agents.links[name].equals(None)) > _MAX_DEFAULT_LINKS:
        return []
    links = _link_set(arrangement, agents, name)
    if len(links.sources) > _MAX_DEFAULT_LINKS:
        return []
    # A link that both agents have, as friends do, needs only one line.
    pairs = np.sort((links.sources, links.targets), axis=0)
    links = links.take(np.unique(pairs[0] * len(agents) + pairs[1], return_index=True)[1])
    is_spoke = arrangement.is_invented and not links.bend
    return [links._replace(color="muted", opacity=0.3 if is_spoke else 0.45)]


@lru_cache(maxsize=2)
def link_overview(arrangement: Arrangement, frame: FrameColumns) -> LinkOverview:
    """Return all links of a placed frame. Many are merged between clusters, or else sampled."""
    sets, merged, notes = all_links(arrangement, frame.agents)[::-1], list[LinkSet](), []
    is_crowded = sum(len(each.sources) for each in sets if each.bend) > _MAX_UNMERGED_LINKS
    if is_crowded and isinstance(frame, ArrangedFrame) and frame.center_rows is not None:
        for index, links in enumerate(sets):
            sets[index], lines, is_cut = _merge_between_clusters(links, frame.center_rows)
            merged += lines
            notes += [f"Only the {_MAX_MERGED_LINES} widest of each link are drawn."] * is_cut
    if merged:
        notes.insert(0, "Links between two clusters are one line, wider for more.")
    total = sum(len(each.sources) for each in sets)
    if (stride := -(-total // _RULES.max_drawn) or 1) > 1:
        notes.append(
            f"One in {stride:,} of {'the other' if merged else f'{total:,}'} links is drawn."
        )
    opacity = round(max(0.9 * min(100 / max(total, 1), 1) ** 0.5, 0.3), 2)
    thin = [each.take(slice(None, None, stride))._replace(opacity=opacity) for each in sets]
    return LinkOverview(thin + merged, " ".join(dict.fromkeys(notes)))


def own_links(arrangement: Arrangement, agents: AgentColumns, row: int) -> list[LinkSet]:
    """Return the links that lead to the agent in `row`, fainter, and then those that it has.

    Links that only lead back along its own, as `employer` does along `employees`, are left out.
    """
    found = all_links(arrangement, agents)
    outgoing = [each.take(each.sources == row) for each in found]
    incoming = [each.take(each.targets == row) for each in found]
    own_targets = [set(each.targets.tolist()) for each in outgoing]
    faint = [
        each._replace(opacity=_RULES.incoming_opacity)
        for each in incoming
        if set(each.sources.tolist()) not in own_targets
    ]
    return [each for each in (*faint, *outgoing) if len(each.sources)]


def link_labels(sets: Sequence[LinkSet], row: int) -> Iterator[LinkLabel]:
    """Yield a label for each set of an agent's links, such as "employer" or "employer of 12"."""
    for name, sources, targets, color, *_ in reversed(sets):
        if sources[0] != row:
            yield LinkLabel(row, f"{name} of {len(sources):,}", color)
        else:
            text = name if len(targets) == 1 else f"{name} ({len(targets):,})"
            yield LinkLabel(int(targets[0]), text, color)


def link_legend(arrangement: Arrangement, *, shows_all: bool) -> dict[str, str]:
    """Return the theme colour of each link that is drawn for all agents, by the link's name."""
    links, default = arrangement.links, arrangement.default_link
    if shows_all:
        return {name: links.color(name) for name in links.names[:_MAX_LEGEND_NAMES]}
    # The heading of a group of clusters names their link.
    return {} if default is None or (arrangement.is_invented and links.main) else {default: "muted"}


def _link_set(arrangement: Arrangement, agents: AgentColumns, name: str) -> LinkSet:
    """Return all links of one name. Names bend differently, so that none hides another."""
    links = arrangement.links
    index = links.names_in(agents).index(name)
    bend = 0 if index == 0 and links.main else _BENDS[index % len(_BENDS)]
    return LinkSet(name, *link_rows(agents, name), links.color(name), bend)


def _merge_between_clusters(
    links: LinkSet, center_rows: Ints
) -> tuple[LinkSet, list[LinkSet], bool]:
    """Replace the links from one cluster to another by one line between their hubs.

    Return the remaining links, the lines by width, and whether the thinnest lines were left out.
    """
    sources, targets = center_rows[links.sources], center_rows[links.targets]
    is_in_cluster = np.bincount(center_rows) > 1
    is_merged = (sources != targets) & (is_in_cluster[sources] | is_in_cluster[targets])
    pairs, counts = np.unique((sources * len(center_rows) + targets)[is_merged], return_counts=True)
    kept = np.argsort(counts, kind="stable")[-_MAX_MERGED_LINES:]
    hubs, other_hubs = np.divmod(pairs[kept], len(center_rows))
    lines = links._replace(sources=hubs, targets=other_hubs)
    widths = np.ceil(counts[kept] * _MERGED_WIDTHS / max(counts.max(initial=0), _MERGED_WIDTHS))
    by_width = [
        lines.take(widths == width)._replace(width=width, opacity=0.1 + 0.18 * width)
        for width in np.unique(widths).tolist()
    ]
    return links.take(~is_merged), by_width, len(kept) < len(pairs)
