"""What Windows does differently, for tests that run on every system."""

import errno
import os
import shlex
from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def held_open(path):
    """Hold a file as another program would. Other systems are made to refuse as Windows does."""

    def refusing(function):
        def call(*paths, **options):
            if any(os.path.realpath(given) == os.path.realpath(path) for given in paths):
                raise PermissionError(errno.EACCES, "Sharing violation")
            return function(*paths, **options)

        return function if os.name == "nt" else call

    changes = {name: refusing(getattr(os, name)) for name in ("replace", "rename", "unlink")}
    with path.open("rb"), patch.multiple(os, **changes):
        yield


def words_of(command):
    """A command that was quoted for the shell of this system, taken apart again."""
    return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)


def contents(folder):
    """The bytes of each file that is directly in a folder, by name."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
