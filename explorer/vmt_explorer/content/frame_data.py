"""Frames in the form that the canvas draws."""

from dataclasses import replace

from vmt_explorer.content.legend import Legend
from vmt_explorer.content.looks_data import LooksData
from vmt_explorer.content.plain import Json, id_text, numbers, readable_numbers
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.values import id_values
from vmt_recorder.run.events import MOST_TRADES
from vmt_recorder.run.explanation import describe_trade, trade_gains
from vmt_recorder.wording import number
from vmt_view.world_rules import edge_opacity

MOST_AGENTS = 50_000
MOST_RESOURCES = 250_000
MOST_EDGES = 50_000
_MOST_AGENT_VALUES = 2_000_000
_PLACES = ("x", "y", "target_x", "target_y", "home_x", "home_y", "sight")
_ENDS = ("x", "y", "to_x", "to_y")
_DIGITS = 5


def shown_part(frame: FrameColumns) -> FrameColumns:
    """As much of a frame as a page can show: its first agents and so on, and last trades."""
    agents = frame.agents
    columns = sum(1 for _ in agents.columns())
    return replace(
        frame,
        agents=agents.take(slice(min(MOST_AGENTS, _MOST_AGENT_VALUES // columns))),
        resources=frame.resources.take(slice(MOST_RESOURCES)),
        edges=frame.edges.take(slice(MOST_EDGES)),
        trades=tuple(frame.trades[-MOST_TRADES:]),
    )


def frame_data(whole: FrameColumns, legend: Legend, looks: LooksData, place_digits: int) -> Json:
    frame = shown_part(whole)
    resources = frame.resources
    return {
        "step": frame.step,
        "problem": None,
        "counts": _counts(whole),
        "cut": _describe_cut(
            *(_counts(each) | {"edges": len(each.edges)} for each in (frame, whole))
        ),
        "phase": frame.phase and frame.phase.name,
        "agents": _agents(frame.agents, legend, place_digits),
        "resources": {
            "x": numbers(resources.x, place_digits),
            "y": numbers(resources.y, place_digits),
            "good": list(map(legend.good, resources.type.tolist())),
            "quantity": numbers(resources.quantity, 3),
        },
        "edges": {name: numbers(getattr(frame.edges, name), place_digits) for name in _ENDS}
        | {"opacity": edge_opacity(len(frame.edges))},
        "looks": looks.of_frame(frame, place_digits),
        "trades": [trade_data(trade, legend) for trade in frame.trades],
    }


def _counts(frame: FrameColumns) -> dict[str, int]:
    return {name: len(getattr(frame, name)) for name in ("agents", "resources", "trades")}


def _describe_cut(shown: dict[str, int], held: dict[str, int]) -> str | None:
    parts = [
        f"the {'last' if name == 'trades' else 'first'} {shown[name]:,} of its {count:,} {name}"
        for name, count in held.items()
        if shown[name] < count
    ]
    return (
        f"This step is too crowded to show whole: here are {' and '.join(parts)}."
        if parts
        else None
    )


def trade_data(trade: TradeRecord, legend: Legend) -> Json:
    """The lists hold the first agent's side, then the second's."""
    quantities = trade.quantity_from_agent1, trade.quantity_from_agent2
    return {
        "step": trade.step,
        "text": describe_trade(trade),
        "agents": [id_text(trade.agent1_id), id_text(trade.agent2_id)],
        "gave": [legend.good(trade.good_from_agent1), legend.good(trade.good_from_agent2)],
        "quantities": [None if q is None else number(q) for q in quantities],
        "gains": [None if g is None else number(g, signed=True) for g in trade_gains(trade)],
    }


def _agents(agents: AgentColumns, legend: Legend, place_digits: int) -> Json:
    ringed = agents.holdings() if legend.looks.has_holdings else {}
    held = {legend.good(good): column for good, column in ringed.items()}
    return {
        "id": list(map(str, agents.id.tolist())),
        **{name: numbers(getattr(agents, name), place_digits) for name in _PLACES},
        "sort": list(map(legend.group, legend.looks.groups_of(agents).tolist())),
        "partner": list(map(id_text, id_values(agents.partner))),
        "action": agents.action.tolist(),
        "intent": agents.intent.tolist(),
        "utility": readable_numbers(agents.utility, _DIGITS),
        "holdings": [{"good": good, "amount": numbers(held[good], 3)} for good in sorted(held)],
    }
