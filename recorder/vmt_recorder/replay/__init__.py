"""Running a recorded simulation again, and checking each step against the recording."""

from vmt_recorder.replay.simulation_replay import SimulationReplay
