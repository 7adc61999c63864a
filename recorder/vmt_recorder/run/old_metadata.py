"""Derive from the metadata of formats 1.0 and 1.1 what later formats state directly.

Those formats declare no markets. For the bundled economy they store its scenario instead, and this
is the only module outside the simulation that knows the scenario's keys. Add nothing for new keys.
"""

from collections.abc import Mapping
from typing import Any

from vmt_recorder.economics.market import Market, read_markets
from vmt_recorder.model.omissions import MINOR_VERSION_KEY
from vmt_recorder.model.world import metadata_goods
from vmt_recorder.run.rule_changes import read_rule_changes

_POLICY_KEYS = {"price_floor": "floor", "price_ceiling": "ceiling"}
_AUCTION = {"value_attribute": "value", "cost_attribute": "cost", "utility_is_surplus": True}
_AUCTIONEER = {
    "called_price_attribute": "called price",
    "demand_attribute": "buy",
    "supply_attribute": "sell",
}


def markets_from_scenario(metadata: Mapping[str, Any]) -> list[Market]:
    """Work out the market of an old recording of the built-in economy from its stored scenario."""
    scenario, goods = metadata.get("scenario"), metadata_goods(metadata)
    if not isinstance(scenario, dict) or len(goods) < 2:
        return []
    market: dict[str, Any] = {"good": goods[0], "money": goods[1]}
    match scenario:
        case {"auction": {"day": day}}:
            market |= _AUCTION | {"period": day}
        case {"exchange": "auctioneer"}:
            market |= _AUCTIONEER | {"revenue_series": "tax_collected"}
        case _:
            market |= {"revenue_series": "tax_collected"}
    is_barter = not market.keys() & {"period", "called_price_attribute"}
    settings: dict[str, Any] = {}
    policies = []
    changes = [(change.step, change.settings) for change in read_rule_changes(metadata)]
    for step, changed in [(0, scenario), *changes]:
        settings |= {_POLICY_KEYS.get(key, key): value for key, value in changed.items()}
        settings["floor"] = settings.get("floor") or None
        policies.append(settings | {"step": step} | ({} if is_barter else {"trade_limit": None}))
    return read_markets([market | {"policies": policies}])


def reported_transfers(metadata: Mapping[str, Any]) -> bool:
    """Return whether a 1.1 file holds its transfers. Only the bundled economy reported them."""
    return metadata.get(MINOR_VERSION_KEY) == 1 and "engine_version" in metadata
