"""Building the single HTML file that `vmt share` writes for a run."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape

from vmt_explorer.content.frame_data import truncate_frame
from vmt_explorer.content.json_values import Json, to_json
from vmt_explorer.content.pager import FramePager
from vmt_explorer.content.series import economy_series, model_plots
from vmt_explorer.front_end import FONTS, build_stylesheet, csp_hash, render_page
from vmt_explorer.sharing import frame_pages
from vmt_explorer.sharing.modules import build_script
from vmt_explorer.sharing.opening import check_whole_step, opening_to_json
from vmt_explorer.sharing.packing import gzip_base64
from vmt_explorer.sharing.prerendering import prerender_diagrams
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.model import StepRanges
from vmt_recorder.progress import Progress, split_progress
from vmt_recorder.run import RunReader
from vmt_view.arrangement.arranger import Arranger
from vmt_view.comparison import RunComparison
from vmt_view.looks import Looks
from vmt_view.summary import summary_with_verdict

_BLOCK_TEMPLATE = '<script type="text/plain" id="data-{}">{}</script>\n'
_HOW_TO_OPEN = (
    "open this file in a web browser that has JavaScript turned on. A preview, such as an "
    "iPhone’s, runs no scripts: open the file on a computer, or ask its sender for a web link."
)
_RUN_PREFIXES = "", "compared-"


class SharedFile:
    """An HTML page under construction, which runs the module `entry` and embeds blocks of data.

    All data is base64, so nothing in a recording can end its script element. Where the script
    cannot run, the page shows `about`, a sentence on what it is, and then the markup `contents`.
    """

    def __init__(
        self, title: str, entry: str, about: str, contents: str = "", *, has_sound: bool = False
    ) -> None:
        self._media_policy = "; media-src data:" if has_sound else ""
        self._title, self._script, self._blocks = title, build_script(entry), list[str]()
        self._without_scripts = (
            f'<article id="without-scripts" data-theme="light"><h1>{escape(title)}</h1>'
            f"<p>{escape(about)} To play it, {_HOW_TO_OPEN}</p>{contents}</article>"
        )
        self.free_bytes = frame_pages.MAX_SHARED_FILE_BYTES - len(self.render())
        self.add(
            {f"font-{weight}": gzip_base64(path.read_bytes()) for weight, path in FONTS.items()}
        )

    def add(self, blocks: dict[str, str], prefix: str = "") -> None:
        """Embed each named block of base64 data in the HTML file, and reduce `free_bytes`."""
        marked_up = [_BLOCK_TEMPLATE.format(prefix + name, text) for name, text in blocks.items()]
        self._blocks += marked_up
        self.free_bytes -= sum(map(len, marked_up))

    def render(self) -> bytes:
        """Return the finished HTML file, with its styles, scripts and data inside it."""
        policy = (
            f"default-src 'none'; script-src {csp_hash(self._script)}; "
            "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
            f"{self._media_policy}"
        )
        scripts = "".join((*self._blocks, f'<script type="module">{self._script}</script>'))
        head = (
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
            f"<style>{build_stylesheet()}</style>"
        )
        page = render_page(
            self._title, head=head, scripts=scripts, without_scripts=self._without_scripts
        )
        return page.encode(errors="replace")


def build_shared_page(
    pager: FramePager,
    *,
    start: int | None = None,
    end: int | None = None,
    step: int | None = None,
    agent: int | str | None = None,
    compared: FramePager | None = None,
    progress: Progress = lambda done, total: None,
) -> bytes:
    """Return an HTML file that plays the steps from `start` to `end`. Raises `RecordingError`.

    It opens at `step` with `agent` selected, and shows any `compared` run beside the first.
    """
    pagers = [pager, compared] if compared else [pager]
    ranges = [select_shared_steps(each.run, start, end) for each in pagers]
    opening: Json | None = opening_to_json(pager.run, ranges[0], step, agent)
    held = StepRanges([(ranges[0][0], ranges[0][-1])])
    file = SharedFile(pager.run.title, "shared.js", f"This is a recording of a simulation: {held}.")
    if step is None and agent is None and not compared:
        opening = None
    whole_runs = [each.run for each in pagers]
    pagers = [
        each.truncated_at(steps[-1]) if steps[-1] < each.run.last_step else each
        for each, steps in zip(pagers, ranges, strict=True)
    ]
    page: Json = {"prefixes": _RUN_PREFIXES[: len(pagers)], "opening": opening}
    comparison = None
    if compared:
        runs = [each.run for each in pagers]
        comparison = _compare(runs, is_cut_short=runs != whole_runs)
        looks = Arranger(Looks(*runs), *runs).looks(pager.axes)
        pagers = [each.with_looks(looks) for each in pagers]
        page["names"] = list(map(comparison.name_of, runs))
        page["summary"] = summary_with_verdict(comparison, looks) if comparison.is_fork else None
    file.add({"page": gzip_base64(to_json(page))})
    _add_runs(file, pagers, ranges, comparison, progress)
    return file.render()


def _compare(runs: Sequence[RunReader], *, is_cut_short: bool) -> RunComparison:
    comparison = RunComparison.from_runs(*runs)
    if comparison.problem:
        print_to_stderr(comparison.problem)
    # Repeats tell how the runs end, which an excerpt must not reveal.
    return replace(comparison, repeats=None, problem=None) if is_cut_short else comparison


def _add_runs(
    file: SharedFile,
    pagers: list[FramePager],
    ranges: list[Sequence[int]],
    comparison: RunComparison | None,
    progress: Progress,
) -> None:
    """Add each run's frames and then, in the room that is left, each run's diagrams."""
    stages = iter(split_progress(progress, 2 * len(pagers)))
    runs = list(zip(_RUN_PREFIXES, pagers, ranges, strict=False))
    for index, (prefix, pager, steps) in enumerate(runs):
        room = file.free_bytes // (len(runs) - index)
        file.add(pack_run(pager, steps, room, next(stages), comparison), prefix)
    for index, (prefix, pager, steps) in enumerate(runs):
        room = file.free_bytes // (len(runs) - index)
        file.add(
            prerender_diagrams(pager, steps, room, next(stages), comparison=comparison), prefix
        )


def pack_run(
    pager: FramePager,
    steps: Sequence[int],
    free_bytes: int,
    progress: Progress,
    comparison: RunComparison | None = None,
) -> dict[str, str]:
    """Return a run's summary, series, frames and explained decisions, as named base64 blocks.

    Raises `TooBigError` if they need more than `free_bytes`.
    """
    outline = pager.outline(steps, comparison)
    # These messages name the author's files, which mean nothing to the page's readers.
    outline |= {"notice": pager.run.no_playback_notice, "no_sql": None}
    if outline["names"]:
        frames = pager.run.frames(steps[0], steps[-1], skip_damage=True)
        ids = {each for frame in frames for each in truncate_frame(frame).agents.id.tolist()}
        names = {str(each): pager.run.names.unique_name(each) for each in sorted(ids)}
        outline["names"] = {key: name for key, name in names.items() if name}
    data = {
        "run": gzip_base64(to_json(outline)),
        "series": gzip_base64(to_json(economy_series(pager.run, steps[0], steps[-1]))),
        "plots": gzip_base64(to_json(model_plots(pager.run, pager.looks, steps[0], steps[-1]))),
    }
    free_bytes -= frame_pages.blocks_size(data)
    return data | frame_pages.pack_frame_pages(pager, steps, free_bytes, progress)


def select_shared_steps(run: RunReader, start: int | None, end: int | None) -> Sequence[int]:
    """Return the steps of `run` from `start` to `end`. Raises `RecordingError` if empty."""
    check_whole_step(start)
    check_whole_step(end)
    steps = run.frame_steps
    first, last = steps[0] if start is None else start, steps[-1] if end is None else end
    if not (chosen := run.steps_between(first, last)):
        raise RecordingError(
            f"{run.name} has no steps from {first:,} to {last:,}. "
            f"Choose a start and a later end, from {steps[0]:,} to {steps[-1]:,}."
        )
    return chosen
