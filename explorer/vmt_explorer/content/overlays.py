"""Data for the optional drawings on the world map: legend entries, counts and differences."""

from typing import Literal

import numpy as np

from vmt_explorer.content.json_values import Json
from vmt_recorder.analysis import differing_agents
from vmt_recorder.progress import run_to_completion
from vmt_recorder.run import RunReader, TradePairs, VisitedPlaces
from vmt_view.looks import Looks

CountingOverlay = Literal["visits", "trade-map", "network"]


def legend_symbols(looks: Looks) -> list[Json]:
    """Return legend entries for the ring that shows an agent's goods, and for each map overlay."""
    symbols = (
        ("ring", "goods held", looks.has_holdings),
        ("visits", "visits so far", True),
        ("trade-map", "trades so far", True),
        ("network", "have traded", True),
        ("homes", "home", looks.has_homes),
        ("targets", "target", looks.has_targets),
        ("partners", "partner", looks.has_partners),
    )
    return [{"name": name, "text": text} for name, text, applies in symbols if applies]


def overlay_history(run: RunReader, overlay: CountingOverlay) -> Json:
    """Return the places visited, places of trades or pairs of traders, sampled in a long run."""
    if overlay == "network":
        run_to_completion((traders := TradePairs(run, run.first_step)).catch_up(run.last_step))
        steps, pairs = traders.pairs.until(None)
        return {"steps": steps.tolist(), "rows": pairs.astype(str).tolist()}
    run_to_completion((visited := VisitedPlaces(run, run.first_step)).catch_up(run.last_step))
    steps, places = (visited.visits if overlay == "visits" else visited.trades).until(None)
    known = np.isfinite(places).all(axis=1)
    return {"steps": steps[known].tolist(), "rows": places[known].tolist()}


def differing_ids(run: RunReader, other: RunReader, first: int, last: int) -> dict[int, list[str]]:
    """Return the ids of the agents that differ between two runs, at each step that both have."""
    return {
        frame.step: differing_agents(frame, theirs, (run, other)).astype(str).tolist()
        for frame in run.frames(first, last, skip_damage=True)
        for theirs in other.frames(frame.step, frame.step, skip_damage=True)
    }
