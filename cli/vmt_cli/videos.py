"""The messages that are printed after a video has been written."""

from collections.abc import Iterable

from vmt_cli.terminal import print_message, print_result
from vmt_recorder.wording import format_file_size
from vmt_view.playback.run_set import RunSet
from vmt_viewer.video.output import VideoFiles


def report_video(
    target: VideoFiles, seconds: float, run_sets: Iterable[RunSet], notices: Iterable[str]
) -> None:
    for notice in notices:
        print_message(notice)
    for damage in filter(None, dict.fromkeys(run.damage for runs in run_sets for run in runs)):
        print_message(f"Some of the video lacks the world. {damage}")
    files = target.existing()
    names = " to ".join(map(str, dict.fromkeys((files[0], files[-1]))))
    length = round(target.frames_in(seconds) / target.fps, 2)
    weight = format_file_size(sum(file.stat().st_size for file in files))
    print_result(
        f"Video saved: {names} ({length:g} s, {target.size[0]}x{target.size[1]}, {weight})"
    )
