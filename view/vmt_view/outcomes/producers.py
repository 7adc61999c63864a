"""The outcome of a fork of an economy of producers: a day's output and consumption."""

from vmt_recorder.model import AgentColumns, amounts_of
from vmt_recorder.run import frame_if_readable
from vmt_recorder.wording import capitalize_first, join_words
from vmt_view.comparison import RunComparison
from vmt_view.outcome_table import OutcomeRow, OutcomeTable, join_clauses

_MAX_GROUPS = 3


def producers_outcome(comparison: RunComparison) -> OutcomeTable | None:
    """Compare the last day of two runs of producers. Return None if it is not recorded."""
    market, step = comparison.runs[0].market, comparison.last_step
    frames = [frame_if_readable(run, step) for run in comparison.runs if run.has_agents]
    pair = [frame.agents for frame in frames if frame is not None]
    names = [f"{market.output_attribute}.{good}" for good in market.goods]
    if len(pair) < 2 or not all(name in agents.attributes for agents in pair for name in names):
        return None
    made, consumed = [], []
    for good, name in zip(market.goods, names, strict=True):
        old, new = (float(agents.attributes[name].sum()) for agents in pair)
        title, phrase = f"{capitalize_first(good)} made", f"output of {good} is {{}}"
        made.append(OutcomeRow.from_numbers(title, old, new, decimals=1, phrase=phrase))
    kinds = [kind for kind in dict.fromkeys(pair[0].kind.tolist()) if kind]
    for kind in kinds[:_MAX_GROUPS]:
        for good in market.goods:
            old, new = (_mean_holding(agents, kind, good) for agents in pair)
            title, phrase = (
                f"{capitalize_first(good)} for {kind}",
                f"{kind} consume {{}} {good} each",
            )
            consumed.append(OutcomeRow.from_numbers(title, old, new, decimals=1, phrase=phrase))
    notes = ["A group’s rows are what each of its members consumes."]
    notes += [f"Left out: {join_words(kinds[_MAX_GROUPS:])}."] if kinds[_MAX_GROUPS:] else []
    return OutcomeTable(
        step,
        (*made, *consumed),
        join_clauses(made),
        tuple(row.clause for row in consumed if row.direction),
        f"on {market.period_name} {step // (market.period or 1):,}",
        tuple(notes),
    )


def _mean_holding(agents: AgentColumns, kind: str, good: str) -> float:
    """Return what a member of a group has of a good at the end of a day, which it then consumes."""
    return float(amounts_of(agents.holdings(), good, len(agents))[agents.kind.equals(kind)].mean())
