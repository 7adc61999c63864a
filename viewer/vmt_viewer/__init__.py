"""The viewer: a window on a recorded run, and the same drawing offscreen."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
