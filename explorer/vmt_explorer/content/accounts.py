"""JSON forms of an account: what an agent did in one step, and why."""

from vmt_explorer.content.json_values import Json, id_to_json, round_for_display
from vmt_recorder.accounts import (
    Absence,
    Account,
    LifeEvent,
    LinkList,
    StepLink,
    WeighedOption,
    agent_heading,
)
from vmt_recorder.economics import describe_preferences
from vmt_recorder.model import PlaybackAgentState
from vmt_recorder.run import RunReader
from vmt_recorder.wording import format_number

_TEXT_FIELDS = ("what", "why", "details", "utility", "gain", "no_options")


def account_to_json(run: RunReader, account: Account) -> Json:
    """Return, as JSON, the sentences and numbers that explain one agent's step."""
    agent, partner = account.agent, account.agent.partner_id
    return {
        "agent": id_to_json(agent.id),
        "step": account.step,
        "name": agent_heading(run, agent.id),
        "about": " · ".join(filter(None, (agent.label, agent.kind, describe_preferences(agent)))),
        **{name: getattr(account, name) for name in _TEXT_FIELDS},
        "lacks": account.omission,
        "remarks": account.footnotes,
        "links": list(map(_link_to_json, account.links)),
        "inferred": account.inferred,
        "missing": account.missing,
        "partner": id_to_json(partner),
        "partner_name": None if partner is None else run.names.title(partner),
        "holdings": _holdings_to_json(agent),
        "attributes": [{"name": n, "value": format_number(v)} for n, v in agent.attributes.items()],
        "values": [{"name": v.name, "text": v.text, "changed": v.changed} for v in account.values],
        "link_lists": list(map(_link_list_to_json, account.link_lists)),
        "switched": bool(account.link_changes) or any(c.is_state for c in account.changes or ()),
        "values_title": account.values_title,
        "options": list(map(_option_to_json, account.options)),
    }


def absence_to_json(absence: Absence) -> Json:
    """Return, as JSON, why an agent is not in a frame, with links to steps at which it is."""
    return {"text": absence.text, "links": list(map(_link_to_json, absence.links))}


def turnover_to_json(turnover: LifeEvent) -> Json:
    """Return, as JSON, an agent's birth or death and the text to show while it is not alive."""
    when = {"step": turnover.step, "agent": id_to_json(turnover.agent_id), "born": turnover.born}
    return when | absence_to_json(turnover.absence)


def _link_to_json(link: StepLink) -> Json:
    return {"text": link.text, "step": link.step}


def _link_list_to_json(links: LinkList) -> Json:
    return {
        "title": links.title,
        "agents": [
            {"agent": id_to_json(each.id), "name": each.name, "text": each.short_name}
            for each in links.agents
        ],
        "rest": _describe_unlisted(links),
        "changed": links.changed,
    }


def _describe_unlisted(links: LinkList) -> str:
    """Return the words that follow the agents in a list, such as "+4 more"."""
    if not links.agents:
        return links.text
    return f"+{rest:,} more" if (rest := links.count - len(links.agents)) else ""


def _holdings_to_json(agent: PlaybackAgentState) -> list[Json]:
    carried, stored = agent.carrying_inventory, agent.home_inventory
    return [
        {
            "good": good,
            "carried": round_for_display(carried.get(good, 0), 6),
            "stored": round_for_display(stored.get(good, 0), 6),
        }
        for good in {**carried, **stored}
    ]


def _option_to_json(weighed: WeighedOption) -> Json:
    """Return, as JSON, an option that an agent considered, and whether it was chosen."""
    option = weighed.option
    return {
        "title": weighed.title,
        "verdict": weighed.verdict,
        "chosen": weighed.chosen,
        "value": round_for_display(option.value, 3),
        "gain": round_for_display(option.gain, 3),
        "distance": round_for_display(option.distance, 3),
    }
