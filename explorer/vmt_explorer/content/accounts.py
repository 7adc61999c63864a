"""Accounts of agents' steps, as JSON."""

from vmt_explorer.content.plain import Json, finite, id_text
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.preferences import describe_parameters, family_title
from vmt_recorder.run.accounts import Account
from vmt_recorder.run.explanation import WeighedOption
from vmt_recorder.wording import number

_AS_THEY_ARE = ("step", "missing", "lacks", "remarks", "utility", "gain", "no_options")


def account_data(account: Account) -> Json:
    agent, told = account.agent, account.told
    return {
        "agent": id_text(agent.id),
        "about": _about(agent),
        "what": told and told.what,
        "why": told and told.why,
        "inferred": bool(told and told.inferred),
        **{name: getattr(account, name) for name in _AS_THEY_ARE},
        "partner": id_text(agent.partner_id),
        "holdings": _holdings(agent),
        "attributes": [{"name": n, "value": number(v)} for n, v in agent.attributes.items()],
        "options": list(map(_option, account.options)),
    }


def _about(agent: PlaybackAgentState) -> str:
    family = agent.utility_function_type and family_title(agent.utility_function_type)
    parts = (agent.label, agent.kind, family, describe_parameters(agent.utility_parameters))
    return " · ".join(filter(None, parts))


def _holdings(agent: PlaybackAgentState) -> list[Json]:
    carried, stored = agent.carrying_inventory, agent.home_inventory
    return [
        {
            "good": good,
            "carried": finite(carried.get(good, 0), 6),
            "stored": finite(stored.get(good, 0), 6),
        }
        for good in {**carried, **stored}
    ]


def _option(weighed: WeighedOption) -> Json:
    option = weighed.option
    return {
        "title": weighed.title,
        "verdict": weighed.verdict,
        "chosen": weighed.chosen,
        "value": finite(option.value, 3),
        "gain": finite(option.gain, 3),
        "distance": finite(option.distance, 3),
    }
