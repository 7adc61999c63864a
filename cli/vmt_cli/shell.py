"""Commands for the person to copy."""

import os
import shlex
import subprocess


def command_line(*words: object) -> str:
    """The words, quoted for the shell of this system."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([str(word) for word in words])
