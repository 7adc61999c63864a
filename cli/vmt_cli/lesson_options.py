"""Options that the commands which open a lesson share."""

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

VoiceOption = Annotated[
    bool,
    typer.Option(
        "--voice", help="Narrate a lesson, with its own sound files or else an offline voice."
    ),
]
