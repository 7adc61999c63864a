"""The messages that are printed after a video has been written."""

from collections.abc import Iterable

from vmt_cli.terminal import say, show
from vmt_recorder.wording import describe_size
from vmt_view.playback.run_set import RunSet
from vmt_viewer.video.output import VideoFiles


def report_video(
    target: VideoFiles, seconds: float, run_sets: Iterable[RunSet], notices: Iterable[str]
) -> None:
    for notice in notices:
        say(notice)
    for damage in filter(None, dict.fromkeys(run.damage for runs in run_sets for run in runs)):
        say(f"Some of the video lacks the world. {damage}")
    files = target.existing()
    names = " to ".join(map(str, dict.fromkeys((files[0], files[-1]))))
    length = round(target.frames_in(seconds) / target.fps, 2)
    weight = describe_size(sum(file.stat().st_size for file in files))
    show(f"Video saved: {names} ({length:g} s, {target.size[0]}x{target.size[1]}, {weight})")
