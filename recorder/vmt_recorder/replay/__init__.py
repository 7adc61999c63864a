"""Running a recorded simulation again, and checking each step against the recording."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

if TYPE_CHECKING:
    from vmt_recorder.replay.code import (
        ModelCode,
        describe_how_to_name_code,
        find_recorded_script,
        missing_code_error,
        model_code,
        script_to_name,
    )
    from vmt_recorder.replay.simulation_replay import SimulationReplay
else:
    __getattr__, __dir__ = lazy_imports(__name__)
