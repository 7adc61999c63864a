"""Forks: rerunning a recording with one change, once or with many random streams."""

from vmt_recorder.forks.background import ForkRequest, RepeatsRequest, start_fork_process
from vmt_recorder.forks.model_settings import list_model_settings
from vmt_recorder.forks.plan import (
    ForkPlan,
    ForkSetting,
    SimulationRecipe,
    list_fork_settings,
    plan_fork,
    rebuild_fork_plan,
    scenario_to_fork,
)
from vmt_recorder.forks.recording import record_fork
from vmt_recorder.forks.repeats import run_repeats, validate_repeats
