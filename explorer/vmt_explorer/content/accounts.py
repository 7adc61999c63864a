"""Accounts of agents' steps, as JSON."""

from dataclasses import asdict

from vmt_explorer.content.plain import Json, id_text, readable
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.preferences import describe_parameters, family_title
from vmt_recorder.run.absences import Absence, Turnover
from vmt_recorder.run.accounts import Account, heading_of
from vmt_recorder.run.reasons import WeighedOption
from vmt_recorder.run.run import Run
from vmt_recorder.wording import number

_WORDS = ("what", "why", "details", "lacks", "remarks", "utility", "gain", "no_options")


def account_data(run: Run, account: Account) -> Json:
    agent, partner = account.agent, account.agent.partner_id
    return {
        "agent": id_text(agent.id),
        "step": account.step,
        "name": heading_of(run, agent.id),
        "about": _about(agent),
        **{name: getattr(account, name) for name in _WORDS},
        "links": list(map(asdict, account.links)),
        "inferred": account.inferred,
        "missing": account.missing,
        "partner": id_text(partner),
        "partner_name": None if partner is None else run.names.title(partner),
        "holdings": _holdings(agent),
        "attributes": [{"name": n, "value": number(v)} for n, v in agent.attributes.items()],
        "values": [{"name": v.name, "text": v.text, "changed": v.changed} for v in account.values],
        "switched": any(each.is_state for each in account.changes or ()),
        "values_title": account.values_title,
        "options": list(map(_option, account.options)),
    }


def absence_data(absence: Absence) -> Json:
    return {"text": absence.text, "links": list(map(asdict, absence.links))}


def turnover_data(turnover: Turnover) -> Json:
    when = {"step": turnover.step, "agent": id_text(turnover.agent_id), "born": turnover.born}
    return when | absence_data(turnover.absence)


def _about(agent: PlaybackAgentState) -> str:
    family = agent.utility_function_type and family_title(agent.utility_function_type)
    parts = (agent.label, agent.kind, family, describe_parameters(agent.utility_parameters))
    return " · ".join(filter(None, parts))


def _holdings(agent: PlaybackAgentState) -> list[Json]:
    carried, stored = agent.carrying_inventory, agent.home_inventory
    return [
        {
            "good": good,
            "carried": readable(carried.get(good, 0), 6),
            "stored": readable(stored.get(good, 0), 6),
        }
        for good in {**carried, **stored}
    ]


def _option(weighed: WeighedOption) -> Json:
    option = weighed.option
    return {
        "title": weighed.title,
        "verdict": weighed.verdict,
        "chosen": weighed.chosen,
        "value": readable(option.value, 3),
        "gain": readable(option.gain, 3),
        "distance": readable(option.distance, 3),
    }
