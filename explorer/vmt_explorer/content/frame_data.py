"""JSON forms of frames and trades, as the page's world canvas draws them."""

from collections.abc import Callable
from dataclasses import replace
from operator import le

from vmt_explorer.content.arrangement_data import connections_to_json, groups_to_json
from vmt_explorer.content.json_values import (
    Json,
    column_to_json,
    id_to_json,
    round_column_for_display,
)
from vmt_explorer.content.legend import LegendIndex
from vmt_explorer.content.looks_data import AppearanceTables
from vmt_recorder.accounts import describe_trade, trade_gains
from vmt_recorder.model import AgentColumns, FrameColumns, Texts, TradeRecord, id_values
from vmt_recorder.run import MAX_TRADES_SHOWN, AgentNames
from vmt_recorder.wording import format_number, format_total
from vmt_view.arrangement.base import Arrangement
from vmt_view.world_rules import edge_opacity

MAX_PAGE_AGENTS = 50_000
MAX_PAGE_RESOURCES = 250_000
MAX_PAGE_EDGES = 50_000
_MAX_AGENT_VALUES = 2_000_000
_POSITION_COLUMNS = ("x", "y", "target_x", "target_y", "home_x", "home_y", "sight")
_EDGE_COLUMNS = ("x", "y", "to_x", "to_y")
_UTILITY_DIGITS = 5


def truncate_frame(frame: FrameColumns) -> FrameColumns:
    """Cut `frame` to a web page's limits: its first agents, resources and edges; last trades."""
    agents = frame.agents
    columns = sum(1 for _ in agents.columns())
    max_agents = min(MAX_PAGE_AGENTS, _MAX_AGENT_VALUES // columns)
    sizes = len(agents), len(frame.resources), len(frame.edges), len(frame.trades)
    if all(map(le, sizes, (max_agents, MAX_PAGE_RESOURCES, MAX_PAGE_EDGES, MAX_TRADES_SHOWN))):
        return frame
    return replace(
        frame,
        agents=agents.take(slice(max_agents)),
        resources=frame.resources.take(slice(MAX_PAGE_RESOURCES)),
        edges=frame.edges.take(slice(MAX_PAGE_EDGES)),
        trades=tuple(frame.trades[-MAX_TRADES_SHOWN:]),
    )


def frames_to_json(
    recorded: list[FrameColumns],
    arrangement: Arrangement,
    names: AgentNames,
    legend: LegendIndex,
    appearance: AppearanceTables,
    position_digits: int,
) -> list[Json]:
    """Return each step's agents, resources, edges and trades as JSON, cut short if too many.

    `legend` numbers the groups and goods, and `appearance` gives the agents' colours and sizes.
    """
    placed = [*map(arrangement.place, recorded)]
    frames = [*map(truncate_frame, placed)]
    levels = appearance.frame_levels(frames, position_digits)
    return [
        {
            "counts": {
                name: len(getattr(uncut, name)) for name in ("agents", "resources", "trades")
            },
            "cut": _describe_truncation(frame, uncut),
            "left_out": arrangement.describe_left_out(original),
            "looks": looks,
            **_frame_to_json(frame, arrangement, names, legend, position_digits),
        }
        for original, uncut, frame, looks in zip(recorded, placed, frames, levels, strict=True)
    ]


def _frame_to_json(
    frame: FrameColumns,
    arrangement: Arrangement,
    names: AgentNames,
    legend: LegendIndex,
    position_digits: int,
) -> Json:
    resources = frame.resources
    return {
        "step": frame.step,
        **groups_to_json(frame),
        **connections_to_json(frame, arrangement, legend),
        "phase": frame.phase and frame.phase.name,
        "agents": _agents_to_json(frame.agents, legend, position_digits),
        "resources": {
            "x": column_to_json(resources.x, position_digits),
            "y": column_to_json(resources.y, position_digits),
            "good": _indexes(legend.good_index, resources.type),
            "quantity": column_to_json(resources.quantity, 3),
        },
        "edges": {
            name: column_to_json(getattr(frame.edges, name), position_digits)
            for name in _EDGE_COLUMNS
        }
        | {"opacity": edge_opacity(len(frame.edges))},
        "trades": [trade_to_json(trade, names, legend) for trade in frame.trades],
    }


def _indexes(index_of: Callable[[str | None], int], column: Texts) -> list[int]:
    codes = column.codes.tolist()
    found = {code: index_of(column.names[code]) for code in dict.fromkeys(codes)}
    return [*map(found.__getitem__, codes)]


def _describe_truncation(frame: FrameColumns, uncut: FrameColumns) -> str | None:
    """Return a sentence on how much of `uncut` the cut `frame` keeps, or None if all."""
    parts = []
    for name in ("agents", "resources", "trades", "edges"):
        shown, held = len(getattr(frame, name)), len(getattr(uncut, name))
        if shown < held:
            end = "last" if name == "trades" else "first"
            parts.append(f"the {end} {shown:,} of its {held:,} {name}")
    if not parts:
        return None
    return f"This step is too crowded to show whole: here are {' and '.join(parts)}."


def trade_to_json(trade: TradeRecord, names: AgentNames, legend: LegendIndex) -> Json:
    """Return a trade as JSON. Each list has the first agent's value, then the second's."""
    quantities = trade.quantity_from_agent1, trade.quantity_from_agent2
    return {
        "step": trade.step,
        "text": describe_trade(trade, names=names),
        "agents": [id_to_json(trade.agent1_id), id_to_json(trade.agent2_id)],
        "gave": [
            legend.good_index(trade.good_from_agent1),
            legend.good_index(trade.good_from_agent2),
        ],
        "quantities": [None if q is None else format_number(q) for q in quantities],
        "gains": [None if g is None else format_total(g, signed=True) for g in trade_gains(trade)],
    }


def _agents_to_json(agents: AgentColumns, legend: LegendIndex, position_digits: int) -> Json:
    """Return the agents as JSON lists, one per field, with groups and goods as legend indices."""
    holdings = agents.holdings() if legend.looks.has_holdings else {}
    held = {legend.good_index(good): column for good, column in holdings.items()}
    return {
        "id": list(map(str, agents.id.tolist())),
        **{
            name: column_to_json(getattr(agents, name), position_digits)
            for name in _POSITION_COLUMNS
        },
        "sort": _indexes(legend.group_index, legend.looks.groups_of(agents)),
        "partner": list(map(id_to_json, id_values(agents.partner))),
        "action": agents.action.tolist(),
        "intent": agents.intent.tolist(),
        "utility": round_column_for_display(agents.utility, _UTILITY_DIGITS),
        "holdings": [
            {"good": good, "amount": column_to_json(held[good], 3)} for good in sorted(held)
        ],
    }
