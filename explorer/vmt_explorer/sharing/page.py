"""The shared file."""

from collections.abc import Sequence

from vmt_explorer.content.pager import Pager
from vmt_explorer.content.plain import to_json
from vmt_explorer.content.series import economy_series
from vmt_explorer.sharing import parts
from vmt_explorer.sharing.diagram_reels import diagram_blocks
from vmt_explorer.sharing.modules import PREFIX, import_map
from vmt_explorer.sharing.packing import zipped
from vmt_explorer.shell import FONTS, document, script_hash
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Progress, stages
from vmt_recorder.run.run import Run
from vmt_view.pair import Pair

_BLOCK = '<script type="text/plain" id="data-{}">{}</script>\n'


class SharedFile:
    """A page that starts the module `entry`, and the blocks of data that it holds so far.

    All data is base64, so nothing in a recording can end its script element.
    """

    def __init__(self, title: str, entry: str) -> None:
        self._title, self._entry, self._blocks = title, entry, list[str]()
        self.room = parts.MOST_BYTES - len(self.document())
        self.add({f"font-{weight}": zipped(path.read_bytes()) for weight, path in FONTS.items()})

    def add(self, blocks: dict[str, str], prefix: str = "") -> None:
        marked_up = [_BLOCK.format(prefix + name, text) for name, text in blocks.items()]
        self._blocks += marked_up
        self.room -= sum(map(len, marked_up))

    def document(self) -> bytes:
        imports, start = import_map(self._entry), f'import "{PREFIX}{self._entry}";'
        policy = (
            f"default-src 'none'; script-src data: {script_hash(imports)} {script_hash(start)}; "
            "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
        )
        code = f'<script type="importmap">{imports}</script><script type="module">{start}</script>'
        head = f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        page = document(self._title, head=head, scripts="".join((*self._blocks, code)))
        return page.encode(errors="replace")


def shared_page(
    pager: Pager,
    *,
    start: int | None = None,
    end: int | None = None,
    progress: Progress = lambda done, total: None,
) -> bytes:
    """An HTML file that plays the steps from `start` to `end`. Raises `RecordingError`."""
    steps, file = chosen_steps(pager.run, start, end), SharedFile(pager.run.title, "shared.js")
    if steps[-1] < pager.run.last_step:
        pager = pager.until(steps[-1])
    packing, drawing = stages(progress, 2)
    file.add(run_blocks(pager, steps, file.room, packing))
    file.add(diagram_blocks(pager, steps, file.room, drawing))
    return file.document()


def run_blocks(
    pager: Pager, steps: Sequence[int], room: int, progress: Progress, pair: Pair | None = None
) -> dict[str, str]:
    """All that the player needs but its diagrams. Raises `TooBigError` past `room` bytes."""
    outline = pager.outline(steps, pair)
    # These name the sender's files, which mean nothing to whoever gets this one.
    outline |= {"notice": pager.run.drawn_from, "no_sql": None}
    if outline["names"] and steps[0] > pager.run.first_step:
        frames = pager.run.frames(steps[0], steps[-1], skip_damage=True)
        present = {str(agent) for frame in frames for agent in frame.agents.id.tolist()}
        outline["names"] = {key: name for key, name in outline["names"].items() if key in present}
    data = {
        "run": zipped(to_json(outline)),
        "series": zipped(to_json(economy_series(pager.run, steps[0], steps[-1]))),
        "plots": zipped(to_json(pager.plots(steps[0], steps[-1]))),
    }
    room -= sum(len(text) + parts.MARKUP_BYTES for text in data.values())
    for number, page in enumerate(parts.packed_pages(pager, steps, room, progress)):
        data |= {f"frames-{number}": page.frames, f"accounts-{number}": page.accounts}
    return data


def chosen_steps(run: Run, start: int | None, end: int | None) -> Sequence[int]:
    """The steps of `run` from `start` to `end`. Raises `RecordingError` if there is none."""
    steps = run.frame_steps
    first, last = steps[0] if start is None else start, steps[-1] if end is None else end
    if not (chosen := run.steps_between(first, last)):
        raise RecordingError(
            f"{run.name} has no steps from {first:,} to {last:,}. "
            f"Choose a start and a later end, from {steps[0]:,} to {steps[-1]:,}."
        )
    return chosen
