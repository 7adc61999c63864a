"""Building the single HTML file that `vmt share` writes for a run."""

from collections.abc import Sequence

from vmt_explorer.content.frame_data import truncate_frame
from vmt_explorer.content.json_values import to_json
from vmt_explorer.content.pager import FramePager
from vmt_explorer.content.series import economy_series, model_plots
from vmt_explorer.front_end import FONTS, build_stylesheet, csp_hash, render_page
from vmt_explorer.sharing import frame_pages
from vmt_explorer.sharing.modules import MODULE_PREFIX, build_import_map
from vmt_explorer.sharing.packing import gzip_base64
from vmt_explorer.sharing.prerendering import prerender_diagrams
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Progress, split_progress
from vmt_recorder.run import RunReader
from vmt_view.comparison import RunComparison

_BLOCK_TEMPLATE = '<script type="text/plain" id="data-{}">{}</script>\n'


class SharedFile:
    """An HTML page under construction, which runs the module `entry` and embeds blocks of data.

    All data is base64, so nothing in a recording can end its script element.
    """

    def __init__(self, title: str, entry: str) -> None:
        self._title, self._entry, self._blocks = title, entry, list[str]()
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
        imports, start = build_import_map(self._entry), f'import "{MODULE_PREFIX}{self._entry}";'
        policy = (
            f"default-src 'none'; script-src data: {csp_hash(imports)} {csp_hash(start)}; "
            "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
        )
        code = f'<script type="importmap">{imports}</script><script type="module">{start}</script>'
        head = (
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
            f"<style>{build_stylesheet()}</style>"
        )
        page = render_page(self._title, head=head, scripts="".join((*self._blocks, code)))
        return page.encode(errors="replace")


def build_shared_page(
    pager: FramePager,
    *,
    start: int | None = None,
    end: int | None = None,
    progress: Progress = lambda done, total: None,
) -> bytes:
    """Return an HTML file that plays the steps from `start` to `end`. Raises `RecordingError`."""
    steps = select_shared_steps(pager.run, start, end)
    file = SharedFile(pager.run.title, "shared.js")
    if steps[-1] < pager.run.last_step:
        pager = pager.truncated_at(steps[-1])
    packing, drawing = split_progress(progress, 2)
    file.add(pack_run(pager, steps, file.free_bytes, packing))
    file.add(prerender_diagrams(pager, steps, file.free_bytes, drawing))
    return file.render()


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
    steps = run.frame_steps
    first, last = steps[0] if start is None else start, steps[-1] if end is None else end
    if not (chosen := run.steps_between(first, last)):
        raise RecordingError(
            f"{run.name} has no steps from {first:,} to {last:,}. "
            f"Choose a start and a later end, from {steps[0]:,} to {steps[-1]:,}."
        )
    return chosen
