"""Explain what an agent did in a step as plain text, for a terminal or a notebook."""

from collections.abc import Iterator
from dataclasses import dataclass

from vmt_recorder.accounts.absences import explain_absence
from vmt_recorder.accounts.account import Account, agent_heading, read_account
from vmt_recorder.errors import RecordingError
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import format_number

NO_DECISION = "No decision was recorded for this step."


@dataclass(frozen=True, slots=True, repr=False)
class Explanation:
    """What an agent did in a step and why. Printing it gives `text`, the whole explanation."""

    what: str
    why: str | None
    text: str

    def __repr__(self) -> str:
        return self.text


def explain_step(run: RunReader, step: int, agent_id: int) -> Explanation:
    """Explain an agent's step, or why it is absent. Raises `RecordingError` for an unknown id."""
    if not run.has_agent(agent_id, step):
        raise RecordingError(f"There is no agent {agent_id} at any step of {run.path}.")
    if account := read_account(run, step, agent_id):
        what, why, details = account.what or NO_DECISION, account.why, [*_detail_lines(account)]
    else:
        what, why, details = explain_absence(run, step, agent_id).text, None, []
    lines = [f"{agent_heading(run, agent_id)}, step {step:,}", what, why, *details]
    return Explanation(what, why, "\n  ".join(filter(None, lines)))


def _detail_lines(account: Account) -> Iterator[str | None]:
    """Yield the lines that follow what an agent did and why: caveats, utility, values, options."""
    yield from (*account.details, account.omission, *account.footnotes)
    if account.utility:
        yield f"Utility: {account.utility}" + (f" ({account.gain})" if account.gain else "")
    if account.values:
        yield f"{account.values_title}:"
        yield from (f"  {value.name}: {value.text}" for value in account.values)
    if account.options or account.no_options:
        yield f"Options weighed: {account.no_options or ''}".rstrip()
        for each in account.options:
            yield f"  {each.title}, worth {format_number(each.option.value)}. {each.verdict}."
