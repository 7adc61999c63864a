"""The viewer: a window on a recorded run, and the same drawing offscreen."""

import os

# pygame reads this when it is first imported.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

from vmt_viewer.viewer import PlaybackViewer

__all__ = ["PlaybackViewer"]
