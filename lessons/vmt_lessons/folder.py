"""Finding the files that a lesson names, and refusing those that it may not read.

A lesson may come from a stranger. A picture or a sound that it names is copied into web pages and
videos, and on Windows even looking at a network path sends the user's login to that host.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from vmt_recorder.errors import file_errors

_HOW_TO_ALLOW = "If you trust the lesson, add --allow-outside-files to the command."
_MAX_LINK_DEPTH = 8


def is_network_or_device(name: str) -> bool:
    r"""Return True for a UNC or device path, such as \\host\share, \\.\COM1 or \??\UNC\host."""
    return re.match(r"\s*[\\/]([\\/]|\?\?[\\/])", name) is not None


@dataclass(frozen=True, slots=True)
class LessonFolder:
    """A lesson file's folder, which turns the file names in the lesson into safe paths.

    Methods that take a `name`, as it is written in the lesson, raise `ValueError` to refuse it.
    Only the user can set `allow_outside`, never the lesson.
    """

    path: Path
    allow_outside: bool = False

    def locate(self, name: str) -> Path:
        """Return the path of a recording or a scenario, which may be in any local folder."""
        # A lesson written on Windows should work elsewhere too.
        portable = name.replace("\\", "/")
        if self.allow_outside:
            return self.path / os.path.expanduser(portable)  # noqa: PTH111 (never raises)
        if _leads_to_network_or_device(self.path, portable, _MAX_LINK_DEPTH):
            raise ValueError(
                f"{name} leads to a network share or a device, which a lesson may not open. Copy "
                f"the file into the lesson’s folder. {_HOW_TO_ALLOW}"
            )
        return self.path / portable

    def locate_inside(self, name: str) -> Path:
        """Return the path of a picture, font, sound or voice, which must be inside the folder."""
        if self.allow_outside or is_network_or_device(name):
            return self.locate(name)
        # The text is checked first, so that nothing outside is touched, such as an automount.
        if not (self._is_written_as_inside(name) and self.contains(path := self.locate(name))):
            raise ValueError(
                f"{name} leads outside the lesson’s folder, and could put a private file into a "
                f"page or a video. Copy the file into the lesson’s folder. {_HOW_TO_ALLOW}"
            )
        return path

    def media_file(self, name: str) -> Path:
        """Return the path of an existing picture, font or sound inside the folder."""
        return require_file(self.locate_inside(name))

    def contains(self, path: Path) -> bool:
        """Return True if `path` is in this folder or below it, after following symbolic links."""
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.path))

    def _is_written_as_inside(self, name: str) -> bool:
        """Return True if the path `name` is inside this folder, without following its links."""
        windows = PureWindowsPath(name)
        if windows.parts[:1] == ("~",) or (windows.drive and not Path(name).is_absolute()):
            return False
        path = Path(os.path.normpath(self.path.absolute() / windows.as_posix()))
        spellings = os.path.normpath(self.path.absolute()), os.path.realpath(self.path)
        return any(map(path.is_relative_to, spellings))


def require_file(path: Path) -> Path:
    """Return `path`, or raise `ValueError` if it is not a file."""
    with file_errors(path, "read"):
        if not path.is_file():
            raise ValueError(f"there is no file {path}; paths start from the lesson’s folder.")
    return path


def _leads_to_network_or_device(folder: Path, name: str, links_left: int) -> bool:
    """Return True if the path `name` leads to a network share or a device, or has too many links.

    Symbolic links are read one at a time, as resolving the path would already contact the share.
    """
    # Windows turns a name such as COM1 into a device path in any folder.
    is_device = os.path.abspath(name).startswith("\\\\.\\")  # noqa: PTH100
    if is_device or is_network_or_device(name):
        return True
    for part in Path(name).parts:
        try:
            # Windows gives the target of a link to a local drive as \\?\C:\...
            target = re.sub(r"^\\\\\?\\(?=\w:)", "", str((folder / part).readlink()))
        except (OSError, ValueError):
            pass
        else:
            if not links_left or _leads_to_network_or_device(folder, target, links_left - 1):
                return True
        folder /= part
    return False
