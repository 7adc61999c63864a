"""A matplotlib figure that saves the way publishers ask: text as text, in TrueType fonts."""

import os
import warnings
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from vmt_view.figures.text import remove_control_characters

METADATA: dict[str, dict[str, None]] = {
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
    "png": {},
}
"""The metadata for each format. Without a date, a figure's file is the same every time."""

_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "vmt", "pdf.fonttype": 42, "ps.fonttype": 42}


class DiagramFigure(Figure):
    """A figure whose `savefig` gives the file that `vmt figure` does, whatever `rcParams` holds."""

    def savefig(self, fname: Any, **options: Any) -> None:
        """Save the figure. It takes matplotlib's arguments, which override the defaults here."""
        remove_control_characters(self)
        if isinstance(fname, PdfPages):
            # Its fonts are embedded when it closes, so its pages must use the caller's settings.
            super().savefig(fname, **options)  # type: ignore[arg-type]
            return
        name = os.fsdecode(fname) if isinstance(fname, str | os.PathLike) else ""
        file_format = options.get("format") or Path(name).suffix[1:]
        if dates := METADATA.get(file_format.lower()):
            options["metadata"] = dates | (options.get("metadata") or {})
        with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
            # The user has been told of these letters already, and only once.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            super().savefig(fname, **options)
