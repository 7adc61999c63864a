"""A small, deterministic forage-and-barter economy and its scenarios."""

from vmt_sim.engine.coordinator import SimulationCoordinator
from vmt_sim.engine.versions import ENGINE_VERSION
from vmt_sim.engine.versions import corrections_since as corrections_since
from vmt_sim.scenario.loading import load_scenario, scenario_names
from vmt_sim.scenario.model import Scenario, ScenarioError

__all__ = [
    "ENGINE_VERSION",
    "Scenario",
    "ScenarioError",
    "SimulationCoordinator",
    "load_scenario",
    "scenario_names",
]
