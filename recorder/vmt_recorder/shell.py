"""Commands for the person to copy."""

import os
import shlex
import subprocess
from pathlib import Path

from vmt_recorder.signatures import stem_of


def command_line(*words: object) -> str:
    """The words, quoted for the shell of this system."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([str(word) for word in words])


def repair_command(path: Path) -> str:
    return command_line("vmt", "repair", path, "-o", f"{stem_of(path)}-repaired")
