"""A small, deterministic forage-and-barter economy and its scenarios."""

from vmt_sim.engine.coordinator import ENGINE_VERSION, SimulationCoordinator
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
