"""Reading the variables of code that has no model object."""

from collections.abc import Mapping
from typing import Any

from vmt_recorder.hosts.objects.groups import AgentGroup, given_groups
from vmt_recorder.hosts.objects.model import ModelCopier


class VariablesCopier(ModelCopier):
    """Reads the agents and numbers among a loop's variables for recording."""

    def stored_values(self) -> Mapping[str, Any]:
        values: Mapping[str, Any] = self.model.values
        return values

    def public_values(self) -> Mapping[str, Any]:
        # A variable that is an agent is most likely left over from a loop.
        values, agents = self.stored_values().items(), self.ids.number_at
        return {name: each for name, each in values if name[:1] != "_" and id(each) not in agents}

    def find_groups(self) -> list[AgentGroup]:
        collections = self.model.collections
        names = (
            ["agents"]
            if len(collections) == 1
            else (f"group {n + 1}" for n in range(len(collections)))
        )
        given = [
            group for each in zip(collections, names, strict=True) for group in given_groups(*each)
        ]
        return given + super().find_groups()

    def traced_functions(self, step_method: str) -> list[tuple[type, str]]:
        """Return none, because the code runs between the recorder's steps."""
        return []

    def metadata(self) -> dict[str, Any]:
        return super().metadata() | {"scenario_name": self.model.name, "host": "a loop"}
