"""Read the outside edits: goods that a program gave to agents or took away between two steps."""

from collections import defaultdict

from vmt_recorder.formats.vmtrec.pages import IN_RANGE
from vmt_recorder.model.records import TransferRecord
from vmt_recorder.run.reader import RunReader

_EDITS_SQL = f"""SELECT step, agent_id, good, quantity FROM events
WHERE kind = 'edit' AND good IS NOT NULL AND quantity IS NOT NULL AND {IN_RANGE}"""


def edited_goods(run: RunReader, first: int, last: int) -> dict[int, list[TransferRecord]]:
    """Return, by step, the outside edits of holdings as transfers. Only a `.vmtrec` has them.

    A quantity is negative where goods were taken away.
    """
    by_step = defaultdict(list)
    for edit in run.debug.pages.read_range(_transfer, _EDITS_SQL, first, last) if run.debug else ():
        by_step[edit.step].append(edit)
    return dict(by_step)


def _transfer(step: int, agent_id: int, good: str, quantity: float) -> TransferRecord:
    return TransferRecord(int(step), None, int(agent_id), str(good), float(quantity), "edit")
