"""The shared file."""

from collections.abc import Sequence

from vmt_explorer.content.pager import Pager
from vmt_explorer.content.plain import to_json
from vmt_explorer.content.series import economy_series
from vmt_explorer.sharing import parts
from vmt_explorer.sharing.modules import PREFIX, import_map
from vmt_explorer.sharing.packing import zipped
from vmt_explorer.shell import FONTS, document, script_hash
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Progress

_ENTRY = "shared.js"


def shared_page(
    pager: Pager,
    *,
    start: int | None = None,
    end: int | None = None,
    progress: Progress = lambda done, total: None,
) -> bytes:
    """An HTML file that plays the steps from `start` to `end`. Raises `RecordingError`."""
    steps = _chosen_steps(pager, start, end)
    outline = pager.outline(steps)
    # These name the sender's files, which mean nothing to whoever gets this one.
    outline |= {"notice": pager.run.drawn_from, "no_sql": None}
    data = {
        "run": zipped(to_json(outline)),
        "series": zipped(to_json(economy_series(pager.run, steps[0], steps[-1]))),
        "plots": zipped(to_json(pager.plots(steps[0], steps[-1]))),
        **{f"font-{weight}": zipped(path.read_bytes()) for weight, path in FONTS.items()},
    }
    room = parts.MOST_BYTES - len(_document(pager.run.title, data))
    for number, page in enumerate(parts.packed_pages(pager, steps, room, progress)):
        data |= {f"frames-{number}": page.frames, f"accounts-{number}": page.accounts}
    return _document(pager.run.title, data)


def _chosen_steps(pager: Pager, start: int | None, end: int | None) -> Sequence[int]:
    steps = pager.run.frame_steps
    first, last = steps[0] if start is None else start, steps[-1] if end is None else end
    if not (chosen := pager.run.steps_between(first, last)):
        raise RecordingError(
            f"{pager.run.name} has no steps from {first:,} to {last:,}. "
            f"Choose a start and a later end, from {steps[0]:,} to {steps[-1]:,}."
        )
    return chosen


def _document(title: str, data: dict[str, str]) -> bytes:
    """All data is base64, so nothing in a recording can end its script element."""
    imports, start = import_map(_ENTRY), f'import "{PREFIX}{_ENTRY}";'
    policy = (
        f"default-src 'none'; script-src data: {script_hash(imports)} {script_hash(start)}; "
        "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    scripts = [
        *(f'<script type="text/plain" id="data-{n}">{text}</script>' for n, text in data.items()),
        f'<script type="importmap">{imports}</script>',
        f'<script type="module">{start}</script>',
    ]
    head = f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    return document(title, head=head, scripts="\n".join(scripts)).encode(errors="replace")
