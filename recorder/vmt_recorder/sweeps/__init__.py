"""Parameter sweeps: running one simulation for many seeds and settings, on any executor."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

if TYPE_CHECKING:
    from vmt_recorder.sweeps.jobs import SweepJob, expand_grid
    from vmt_recorder.sweeps.measures import SweepRun, describe_run
    from vmt_recorder.sweeps.opening import is_sweep, open_sweep
    from vmt_recorder.sweeps.processes import count_cores, process_pool
    from vmt_recorder.sweeps.results import (
        MIN_RUNS_FOR_OUTLIERS,
        Outlier,
        SettingSummary,
        Spread,
        SweepResult,
    )
    from vmt_recorder.sweeps.running import run_sweep, run_unfinished_jobs
    from vmt_recorder.sweeps.series import RunSeries, SweepSeries, read_sweep_series, suggest_series
else:
    __getattr__, __dir__ = lazy_imports(__name__)
