"""Finding the next step at which something happens."""

from vmt_explorer.content.history import History, stretches


def next_event(history: History, step: int, agent_id: int | None, *, backwards: bool) -> int | None:
    """The agent's nearest event past `step` or, with no agent, the nearest trade."""
    steps = history.steps
    if backwards:
        ranges = stretches(steps, steps[0], step - 1)[::-1]
    else:
        ranges = stretches(steps, step + 1, steps[-1])
    for first, last in ranges:
        if agent_id is None:
            parts = (at[totals["trade_count"] > 0] for at, totals in history.totals(first, last))
        else:
            parts = (track.steps[track.eventful] for track in history.track(agent_id, first, last))
        if found := [int(each) for part in parts for each in part]:
            return found[-1 if backwards else 0]
    return None
