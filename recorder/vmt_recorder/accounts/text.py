"""Explain what an agent did in a step as plain text, for a terminal or a notebook."""

from collections.abc import Iterator
from dataclasses import dataclass

from vmt_recorder.accounts.absences import explain_absence
from vmt_recorder.accounts.account import agent_heading, read_account
from vmt_recorder.accounts.contents import Account
from vmt_recorder.run.agent_lookup import AgentReference, find_agent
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


def explain_step(run: RunReader, step: int, agent: AgentReference) -> Explanation:
    """Explain an agent's step, or why it is absent. Raises `RecordingError` if it is unknown."""
    agent_id = find_agent([run], agent, step)
    if account := read_account(run, step, agent_id):
        what, why, details = account.what or NO_DECISION, account.why, [*_detail_lines(account)]
    else:
        what, why, details = explain_absence(run, step, agent_id).text, None, []
    lines = [f"{agent_heading(run, agent_id)}, step {step:,}", what, why, *details]
    return Explanation(what, why, "\n  ".join(filter(None, lines)))


def _detail_lines(account: Account) -> Iterator[str | None]:
    """Yield the lines that follow what an agent did and why: caveats, links, values and so on."""
    yield from (*account.details, account.omission, *account.footnotes)
    if account.utility:
        yield f"Utility: {account.utility}" + (f" ({account.gain})" if account.gain else "")
    if account.link_lists:
        yield "Links:"
        yield from (f"  {links.title}: {links.text}" for links in account.link_lists)
    if account.values:
        yield f"{account.values_title}:"
        yield from (f"  {value.name}: {value.text}" for value in account.values)
    if account.options or account.no_options:
        yield f"Options weighed: {account.no_options or ''}".rstrip()
        for each in account.options:
            yield f"  {each.title}, worth {format_number(each.option.value)}. {each.verdict}."
