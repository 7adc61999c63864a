"""Writing a video: encoding each segment that is not in the cache, and joining them all."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

from vmt_lessons.cache import NO_CACHE, Cache, CacheEntry
from vmt_lessons.fingerprints import installed_fonts
from vmt_lessons.sound import sound_input_options
from vmt_recorder.interrupts import InterruptsDeferred
from vmt_recorder.progress import Progress
from vmt_viewer.video import ffmpeg
from vmt_viewer.video.ffmpeg import Ffmpeg
from vmt_viewer.video.film import Segment, Still
from vmt_viewer.video.output import CAPTIONS_DRAFT, GIF, MAKE_PALETTE, VideoFiles

_PALETTE_SAMPLES = 40
_MAX_ENCODERS = 3
"""How many segments are encoded at once. One that ends on a still picture outlasts its painting."""


def export(
    segments: Sequence[Segment],
    output: VideoFiles,
    *,
    captions: str | None = None,
    sound: Path | None = None,
    cache: Cache = NO_CACHE,
    progress: Progress = lambda done, total: None,
) -> None:
    """Write a video, with the WebVTT text `captions` beside it and `sound` if the format allows.

    `progress(done, total)` may raise to stop the export. No file is touched until it succeeds.
    """
    with output.drafting(captions=captions is not None) as folder, ExitStack() as processes:
        writer = _VideoWriter(output, folder, processes, progress)
        if output.format.has_segments:
            writer.write_in_segments(segments, sound, cache)
        else:
            writer.write_whole(segments)
        if captions is not None:
            (folder / CAPTIONS_DRAFT).write_text(captions, encoding="utf-8", newline="\n")


class _VideoWriter:
    """Drafts a video in `folder`. Closing `processes` ends every ffmpeg that it has started."""

    def __init__(
        self, output: VideoFiles, folder: Path, processes: ExitStack, progress: Progress
    ) -> None:
        self._output, self._format, self._folder = output, output.format, folder
        self._processes, self._progress = processes, progress
        self._frames_done = self._frame_total = 0

    def write_whole(self, segments: Sequence[Segment]) -> None:
        """Write a GIF or numbered pictures, from pixels exactly as they are painted."""

        def stills() -> Iterator[Still]:
            return (still for each in segments for still in islice(each.stills(), each.shown))

        def encode(stills: Iterable[Still], options: str) -> None:
            process = self._start(f"{ffmpeg.rgb_input_options(self._output)} {options}")
            process.send(ffmpeg.rgb_stream(stills, self._output))
            process.wait()

        self._frame_total = total = sum(each.shown for each in segments)
        if self._format == GIF:
            # Left to choose colours by itself, ffmpeg would hold every frame in memory.
            samples = {(total - 1) * n // _PALETTE_SAMPLES for n in range(_PALETTE_SAMPLES + 1)}
            encode((still for n, still in enumerate(stills()) if n in samples), MAKE_PALETTE)
        encode(self._counted(stills()), f"{self._format.picture} {self._format.draft}")

    def write_in_segments(
        self, segments: Sequence[Segment], sound: Path | None, cache: Cache
    ) -> None:
        """Write an MP4 or a WebM. Its sound is encoded while its pictures are painted."""
        sound_encoder = None
        if sound:
            options = f"-map 0:a:0 -ac 2 {self._format.sound} sound-{self._format.draft}"
            sound_encoder = self._start(options, inputs=sound_input_options(sound))
        self._encode(self._restore(segments, cache))
        if sound_encoder:
            sound_encoder.wait()
        self._join(segments, has_sound=bool(sound))

    def _restore(
        self, segments: Sequence[Segment], cache: Cache
    ) -> list[tuple[Segment, CacheEntry, Path]]:
        """Give each segment a numbered folder, and return those that the cache could not fill."""
        settings, missing = None, []
        if cache is not NO_CACHE:
            encoding = self._format, self._output.size, self._output.fps, ffmpeg.ffmpeg_version()
            settings = encoding, installed_fonts()
        for number, segment in enumerate(segments):
            (folder := self._folder / str(number)).mkdir()
            entry = cache.entry(segment.film, segment.times, segment.motion, settings)
            if not entry.restore(folder):
                missing.append((segment, entry, folder))
        return missing

    def _encode(self, missing: Sequence[tuple[Segment, CacheEntry, Path]]) -> None:
        """Encode segments into their folders, and store each in the cache as it is finished."""
        self._frame_total = sum(len(segment.times) for segment, _, _ in missing)
        source = ffmpeg.yuv_input_options(self._output)
        running = deque[tuple[Ffmpeg, CacheEntry, Path]]()

        def finish_oldest() -> None:
            process, entry, folder = running.popleft()
            process.wait()
            process.close()
            entry.store(folder)

        for segment, entry, folder in missing:
            picture = self._format.by_motion.get(segment.motion, self._format.picture)
            process = self._start(f"{source} {picture} {folder.name}/{self._format.draft}")
            stills = self._counted(segment.stills())
            process.send(ffmpeg.yuv_stream(stills, len(segment.times), self._output))
            running.append((process, entry, folder))
            if len(running) == _MAX_ENCODERS:
                finish_oldest()
        while running:
            finish_oldest()

    def _join(self, segments: Sequence[Segment], *, has_sound: bool) -> None:
        """Join the encoded segments and sound without re-encoding, at a constant frame rate."""
        draft, fps = self._format.draft, self._output.fps
        lines = (
            f"file {number}/{draft}\noutpoint {(segment.shown - 0.5) / fps:.6f}\n"
            for number, segment in enumerate(segments)
        )
        (self._folder / "segments.txt").write_text("".join(lines))
        sound = f"-i sound-{draft}" if has_sound else ""
        times = f"setts=ts=round(N/{fps}/TB):duration=round(1/{fps}/TB)"
        self._start(
            f"-f concat -auto_convert 0 -i segments.txt {sound} -c copy -r {fps} -bsf:v {times} "
            f"-map_metadata -1 {self._format.container} {draft}"
        ).wait()

    def _start(self, options: str, inputs: Sequence[str] = ()) -> Ffmpeg:
        """Start ffmpeg with options that end in the name of the file to write."""
        *rest, name = options.split()
        arguments = [*inputs, *rest, "-fflags", "+bitexact", name]
        with InterruptsDeferred():
            return self._processes.enter_context(
                closing(Ffmpeg(arguments, self._folder, self._output))
            )

    def _counted(self, stills: Iterable[Still]) -> Iterator[Still]:
        """Yield the pictures, reporting progress after each."""
        for still in stills:
            yield still
            self._frames_done += 1
            self._progress(self._frames_done, self._frame_total)
