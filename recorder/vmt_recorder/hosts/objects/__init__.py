"""Reading a model of ordinary Python objects, with or without a framework such as Mesa."""

from vmt_recorder.hosts.objects.discovery import STEP_METHOD_NAMES, find_step_method, has_agents
from vmt_recorder.hosts.objects.variables import Variables

__all__ = ["STEP_METHOD_NAMES", "Variables", "find_step_method", "has_agents"]
