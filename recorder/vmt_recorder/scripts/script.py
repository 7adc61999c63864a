"""The description of one run of a script, and the part of it that a recording stores."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vmt_recorder.model.credentials import Redactor

SCRIPT_KEY = "script"
"""The metadata key under which a recording describes the script that made it."""


@dataclass(frozen=True, slots=True)
class Script:
    """A Python file, and all else that is needed to run it in the same way again."""

    path: str
    """The path as the user typed it, which becomes `sys.argv[0]`."""
    arguments: Sequence[str]
    seed: int
    every: str | None = None
    """The function that is the step, if the user has named one."""

    @property
    def name(self) -> str:
        return Path(self.path).name

    def describe(self) -> dict[str, Any]:
        """Return the script as metadata, without credentials or the user's own folders."""
        hash_seed = os.environ.get("PYTHONHASHSEED", "")
        folder, here = Path(self.path).absolute().parent, Path.cwd()
        return {
            "name": _storable(self.name),
            "arguments": list(map(_storable, _redact_arguments(self.arguments))),
            "seed": self.seed,
            "hash_seed": int(hash_seed) if hash_seed.isdecimal() else None,
            "every": self.every,
            # How far above the script the working folder was, which tells no folder's name.
            "folders_up": [folder, *folder.parents].index(here)
            if folder.is_relative_to(here)
            else None,
        }


def _redact_arguments(arguments: Sequence[str]) -> Iterator[str]:
    """Redact credentials, as in `--api-key X` or `token=X`, and write the home folder as `~`."""
    redactor, option = Redactor(), ""
    home = os.path.expanduser("~") + os.sep  # noqa: PTH111
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if option and not argument.startswith("--"):
            prefix, name, value = "", option, argument
        elif equals and name.replace("-", "_").replace(".", "_").isidentifier():
            prefix = name + equals
        else:
            prefix, name, value = "", "", argument
        if value.startswith(home):
            value = f"~{os.sep}{value.removeprefix(home)}"
        yield prefix + redactor.redact_text(value, name.lstrip("-"))
        option = argument if argument.startswith("-") and not equals else ""


def _storable(text: str) -> str:
    """Replace the bytes of a command line that are not valid text."""
    return text.encode(errors="replace").decode()
