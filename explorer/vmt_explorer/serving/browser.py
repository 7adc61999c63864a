"""Opening the explorer in a browser without showing its token to other users of the computer."""

import html
import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vmt_recorder.errors import print_to_stderr

_REDIRECT_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={address}">
<title>VMT Playback</title>
<a href="{address}">Open the explorer</a>
"""
_REDIRECT_SECONDS = 60


@contextmanager
def open_in_browser(address: str) -> Iterator[None]:
    """Open `address` in the user's browser.

    On Linux and macOS every user can read a browser's command line. So the browser is given a
    private file that redirects to `address`. The file is deleted after a minute, or when the block
    ends.
    """
    # Windows hides command lines from other users, and its browsers cannot open a file of WSL's.
    if sys.platform == "win32" or "WSL_DISTRO_NAME" in os.environ:
        _launch_browser(address)
        yield
    elif redirect := _write_redirect(address):
        expiry = threading.Timer(_REDIRECT_SECONDS, redirect.unlink, kwargs={"missing_ok": True})
        expiry.daemon = True
        try:
            expiry.start()
            _launch_browser(redirect.as_uri())
            yield
        finally:
            redirect.unlink(missing_ok=True)
    else:
        yield


def _write_redirect(address: str) -> Path | None:
    """Write a private HTML file that redirects to `address`. Return its path, or None on error."""
    # A browser from the Snap Store can read neither /tmp nor a hidden folder in the user's home.
    snaps = Path(os.path.expanduser("~/snap"))  # noqa: PTH111 (never raises)
    try:
        folder = snaps.parent if snaps.is_dir() else None
        descriptor, name = tempfile.mkstemp(".html", "vmt-explorer-", folder)
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(_REDIRECT_PAGE.format(address=html.escape(address)))
    except OSError as error:
        print_to_stderr(
            f"Cannot open the browser ({error.strerror}). Open the address above yourself."
        )
        return None
    return Path(name)


def _launch_browser(address: str) -> None:
    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
