"""Forks: rerunning a recording with one change, once or with many random streams."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

if TYPE_CHECKING:
    from vmt_recorder.forks.background import ForkRequest, RepeatsRequest, start_fork_process
    from vmt_recorder.forks.model_settings import list_model_settings
    from vmt_recorder.forks.plan import (
        ForkSetting,
        list_fork_settings,
        plan_fork,
        rebuild_fork_plan,
        scenario_to_fork,
    )
    from vmt_recorder.forks.recipes import ForkPlan, SimulationRecipe
    from vmt_recorder.forks.recording import record_fork
    from vmt_recorder.forks.repeats import run_repeats, validate_repeats
else:
    __getattr__, __dir__ = lazy_imports(__name__)
