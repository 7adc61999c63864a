"""What `make playback` runs: show the newest recording, making the demo first if there is none."""

from vmt_cli.main import run_program

DEMO = "gains-from-trade"


def show_latest() -> None:
    """Play the newest recording, or make a video of it if there is no display."""
    from vmt_cli.commands.run import run
    from vmt_cli.commands.video import video
    from vmt_cli.playback import playback
    from vmt_cli.terminal import BadInputError, print_message
    from vmt_recorder.run import recent_runs
    from vmt_viewer.window.display import NoDisplayError, require_display

    if not recent_runs():
        run(DEMO, level="FULL_DEBUG")
    if not (runs := recent_runs()):
        raise BadInputError("There is nothing to play: ECONSIM_PLAYBACK_RECORDING is off.")
    try:
        require_display()
    except NoDisplayError:
        print_message("There is no display, so here is a video of the run instead.")
        video(runs[0], output=runs[0].with_suffix(".mp4"), duration=12, size="1280x720", force=True)
    else:
        playback(runs[0])


if __name__ == "__main__":
    run_program(show_latest)
