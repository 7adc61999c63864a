"""Parameter sweeps: running one simulation for many seeds and settings, on any executor."""

from vmt_recorder.sweeps.jobs import SweepJob, expand_grid
from vmt_recorder.sweeps.results import (
    MIN_RUNS_FOR_OUTLIERS,
    Outlier,
    SettingSummary,
    Spread,
    SweepResult,
    SweepRun,
)
from vmt_recorder.sweeps.running import run_sweep, run_unfinished_jobs
