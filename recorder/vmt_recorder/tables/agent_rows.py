"""Reading the table that has a row for each agent at each step.

Its other rows have no id. They are nlrx's patches and links, or stand for a step with no agents.
"""

from typing import NamedTuple

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_AGENTS
from vmt_recorder.model.columns import take_rows
from vmt_recorder.model.values import Categorical, Floats, Ints, Mask, absent_column, is_absent
from vmt_recorder.tables.column_names import simplify
from vmt_recorder.tables.frame_rows import FrameRows
from vmt_recorder.tables.ids import read_identities
from vmt_recorder.tables.keys import FramedTable
from vmt_recorder.tables.patches import LINK_ENDS, PATCH_COORDINATES, build_layers, read_links
from vmt_recorder.tables.positions import read_positions
from vmt_recorder.tables.series import ModelColumns
from vmt_recorder.tables.table import Table
from vmt_recorder.tables.values import Arrays, nan_to_absent, value_columns
from vmt_recorder.wording import format_count

_NOWHERE = np.zeros(0)


class AgentRows(NamedTuple):
    """What an agents' table holds. `places` are the x and y of every agent and patch."""

    agents: FrameRows
    layers: FrameRows | None
    places: tuple[Floats, Floats]


def read_agent_rows(source: FramedTable, model: ModelColumns | None) -> AgentRows:
    """Read a table's agents. With a `model`, give it the columns that all agents share."""
    table, keys, frames = source.table, source.keys, source.frames
    assert keys.id is not None
    is_agent = table[keys.id].notna().to_numpy()
    arrays, rows = read_identities(source, is_agent)
    positions, position_names = read_positions(table)
    # A column such as `breed` gives the kind, and also stays a state under its own name.
    used = [keys.id, *position_names, *([keys.kind] if simplify(keys.kind) == "kind" else [])]
    columns = value_columns(table, [*source.key_columns(), *filter(None, used)])
    own = {*map(table.named, table.options.keep), keys.kind, table.find("utility")}
    if model is not None:
        columns = model.take_shared_columns(table, columns, frames, except_for=own)
    kind_column = keys.kind if "kind" in arrays else None
    arrays |= _agent_positions(table, positions, position_names, rows, len(arrays["id"]))
    arrays |= _agent_values(table, columns, rows, kind_column)
    agents = FrameRows.from_sorted(arrays, frames[rows], source.frame_count)
    if (most := agents.counts.max()) > MAX_AGENTS:
        raise RecordingError(
            f"There are {most:,} agents in one step of {table.name}, and a recording holds "
            f"{MAX_AGENTS:,}. Import a sample of them."
        )
    layers = None
    if not is_agent.all():
        is_patch, is_link = _classify_other_rows(source, ~is_agent, agents)
        if is_link.any():
            arrays |= read_links(source.take(is_link), agents)
        if is_patch.any():
            layers = build_layers(source.take(is_patch), take_rows(columns, is_patch))
    return AgentRows(agents, layers, (positions.get("x", _NOWHERE), positions.get("y", _NOWHERE)))


def _agent_positions(
    table: Table, positions: Arrays, names: list[str], rows: Ints | slice, count: int
) -> Arrays:
    """Return the positions of the agents in `rows`, which are all missing if the table has none."""
    if not positions:
        return dict.fromkeys("xy", absent_column(count))
    table.report.columns["Position"] += names
    own = take_rows(positions, rows)
    if unplaced := int(np.isnan(own["x"] + own["y"]).sum()):
        table.report.omissions.append(
            f"The position is missing in {format_count(unplaced, 'row')}. Such an agent is not "
            "drawn."
        )
    return {name: nan_to_absent(array) for name, array in own.items()}


def _agent_values(
    table: Table, columns: dict[str, Arrays], rows: Ints | slice, kind_column: str | None
) -> Arrays:
    """Return the attributes, states and utility of the agents in `rows`, and report each."""
    arrays: Arrays = {}
    for name, own in take_rows(columns, rows).items():
        if not isinstance(rows, slice) and all(map(_is_empty, own.values())):
            continue
        use = "Attributes" if next(iter(own)).startswith("attributes.") else "States"
        if name == table.find("utility") and [*own] == [f"attributes.{name}"]:
            own, use = {"utility": own[f"attributes.{name}"]}, "Utility"
        arrays |= own
        if name != kind_column:
            table.report.columns[use].append(name)
    return arrays


def _is_empty(array: Floats | Categorical[str | None]) -> bool:
    return bool((array.equals(None) if isinstance(array, Categorical) else is_absent(array)).all())


def _classify_other_rows(
    source: FramedTable, is_other: Mask, agents: FrameRows
) -> tuple[Mask, Mask]:
    """Return which rows without an id are patches, and which links. Refuse any beside agents."""
    table = source.table

    def has_values(names: list[str]) -> Mask:
        if not {*names} <= {*table.columns}:
            return np.zeros(len(table), np.bool_)
        return np.asarray(is_other & table.data[names].notna().all(axis=1))

    is_link = has_values(LINK_ENDS)
    is_patch = has_values(PATCH_COORDINATES) & ~is_link
    if (is_stray := is_other & ~(is_link | is_patch) & (agents.counts[source.frames] > 0)).any():
        raise RecordingError(
            f"{table.describe_cell(table[str(source.keys.id)], is_stray)}, and each row needs its "
            "agent’s id. Fill it in, delete the row, or name another column with "
            f"{table.options.flag('id', 'COLUMN')}."
        )
    return is_patch, is_link
