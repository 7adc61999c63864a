"""The engine's version, and the corrections that can change the runs of earlier versions."""

from vmt_sim.scenario.model import Scenario

ENGINE_VERSION = 3
"""Increased whenever the same scenario and seed would give a different run."""


def corrections_since(version: object, scenario: Scenario, last_step: int) -> list[str] | None:
    """Describe each engine correction after `version` that can change the run up to `last_step`.

    An empty list means that this engine reproduces the run exactly. Return None for an unknown
    version.
    """
    if version not in (1, 2, ENGINE_VERSION):
        return None
    corrections = _corrections_in_version_2(scenario, last_step) if version == 1 else []
    if version != ENGINE_VERSION and scenario.auction and scenario.auction.traders == "learning":
        corrections.append(
            "Version 3 corrected the learning traders, who used to miss the equilibrium after a "
            "change, and to take turns in a shortage."
        )
    return corrections


def _corrections_in_version_2(scenario: Scenario, last_step: int) -> list[str]:
    settings = [each for step, each in scenario.settings_by_step().items() if step <= last_step]
    corrections = []
    if any(each.quota is not None for each in settings):
        corrections.append(
            "Version 2 corrected the quota, which used to change who won a resource even when it "
            "did not bind."
        )
    price_limits = {(each.price_floor, each.price_ceiling) for each in settings}
    if scenario.exchange == "auctioneer" and len(price_limits) > 1:
        corrections.append(
            "Version 2 corrected the auctioneer, which used to start its calls again at a new "
            "ceiling or floor even when that did not bind."
        )
    return corrections
