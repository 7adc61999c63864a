"""The `--allow-outside-files` option, for every command that opens a lesson."""

from typing import Annotated

import typer

AllowOutsideFilesOption = Annotated[
    bool,
    typer.Option(
        "--allow-outside-files",
        help="Let a lesson use pictures, fonts, sounds and voices from outside its folder, and "
        "network paths. Only for a lesson that you trust.",
    ),
]
