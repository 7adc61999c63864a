"""What a shared page holds, what it must not hold, and what `vmt share` says of it."""

import base64
import gzip
import html
import io
import json
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

import vmt_playback
from tests.explorer.runs import record_frames
from tests.hosts.walkers import Walker
from tests.runs import advance, copy_pair
from vmt_cli.commands.share import share
from vmt_explorer.content.cropping import crop_before_step
from vmt_explorer.content.diagram_marks import DrawingEncoder
from vmt_explorer.content.outlines import AXIS_LENGTH
from vmt_recorder import HostAdapter, PlaybackAgentState, record
from vmt_recorder.capture import session
from vmt_recorder.model.credentials import Redactor
from vmt_view.axes import Axis
from vmt_view.marks import Band, Chart, Drawing, Line, Points, Rule, Show

pytestmark = pytest.mark.usefixtures("few_drawings")

PRIVATE = "Ann O'Brien"


def blocks_of(page):
    """The text of each block of data in a page, by its name. Any bytes are kept as Latin-1."""
    found = re.findall(r'<script type="text/plain" id="data-([\w-]+)">([^<]*)<', page)
    return {
        name: gzip.decompress(base64.b64decode(text)).decode("latin-1")
        for name, text in found
        if not name.startswith("font")
    }


def objects_in(value):
    """Yield every object at any depth of some JSON."""
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value:
        if isinstance(each, dict | list):
            yield from objects_in(each)


def shared_blocks(source, page, **options):
    share(source, page, **options)
    return blocks_of(page.read_text(encoding="utf-8"))


def test_share_names_the_steps_attributes_states_and_bookmarks_that_it_packs(tmp_path, capsys):
    def agents_at(step):
        yield PlaybackAgentState(1, 0, 0, attributes={"salary": step}, states={"health": "ill"})
        if step in (3, 9):
            yield PlaybackAgentState(step, 1, 1, attributes={f"debt{step}": 1})

    stem = record_frames(tmp_path / "staff", range(10), lambda step: [*agents_at(step)])
    stem.with_suffix(".bookmarks.txt").write_text("1 Before\n4 Within\n")
    share(stem, tmp_path / "page.html", start=2, end=6)
    assert capsys.readouterr().out.splitlines()[0] == (
        "The page holds steps 2 to 6; 2 agents, with their positions, attributes (debt3, salary) "
        "and states (health); 1 bookmark."
    )


def test_share_says_when_a_page_has_reasons_and_options(village, alone, tmp_path, capsys):
    share(village, tmp_path / "both.html", end=1)
    assert re.search("reasons.*options.*series", capsys.readouterr().out)
    share(alone(".vmtplay"), tmp_path / "frames.html", end=1)
    assert not re.search("reasons|options|series", capsys.readouterr().out)


def test_a_lessons_picture_is_named_and_loses_its_metadata(village, tmp_path, capsys):
    exif = Image.Exif()
    exif[0x013B], exif[0x8825] = PRIVATE, {1: "N", 2: (51.0, 30.0, 0.0)}
    Image.new("RGB", (8, 8)).save(tmp_path / "me.jpg", exif=exif, comment=PRIVATE, xmp=b"Brien")
    lesson = tmp_path / "lesson.toml"
    lesson.write_text(f"recording = '{village}'\n[[scenes]]\nimage = 'me.jpg'\n[[scenes]]\n")
    share(lesson, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    (picture,) = map(base64.b64decode, re.findall(r"data:image/webp;base64,([^\"]+)", page))
    assert (b"Brien" in picture, dict(Image.open(io.BytesIO(picture)).getexif())) == (False, {})
    said = capsys.readouterr()
    assert re.search(
        r"2 scenes, 1 picture \(.*me.jpg\) and the run “main” \[steps 0 to 150", said.out
    )
    assert "village.vmtplay, which is outside its folder" in said.err


def test_nothing_that_happens_after_the_end_changes_a_page(tmp_path):
    def page_of(name, later):
        def agents_at(step):
            wealth, label = later if step > 10 else (step, "Ann")
            state = {"attributes": {"wealth": wealth, label: 1}, "utility": wealth, "label": label}
            return [PlaybackAgentState(1, wealth % 9, 0, **state), PlaybackAgentState(2, 1, 1)]

        stem = record_frames(tmp_path / name, range(20), agents_at, title="Same")
        return shared_blocks(stem, tmp_path / f"{name}.html", end=10)

    assert page_of("rich", (500, "Winner")) == page_of("poor", (-3, "Loser"))


def test_a_page_has_no_name_trade_or_chart_from_before_its_start(village, tmp_path):
    def agents_at(step):
        return [PlaybackAgentState(int(step < 5), 0, 0, label="Early" if step < 5 else "Late")]

    stem = record_frames(tmp_path / "run", range(20), agents_at)
    text = "".join(shared_blocks(stem, tmp_path / "names.html", start=8).values())
    assert ("Early" in text, "Late" in text) == (False, True)
    blocks = shared_blocks(village, tmp_path / "part.html", start=50, end=60)
    assert " gave " not in blocks["frames-0"]
    sequences = [text for name, text in blocks.items() if name.startswith("sequence-")]
    # A sequence starts with the length of its JSON, and ends with the points of its marks.
    stored = (json.JSONDecoder().raw_decode(text[4:])[0] for text in sequences)
    axes = [
        sequence["shared"][chart["axes"][0]["shared"]]
        for sequence in stored
        for chart in objects_in(sequence["panes"])
        if chart.get("now") is not None
    ]
    assert {(axis["start"], axis["end"]) for axis in axes} == {(50, 60)}


def test_a_chart_over_time_is_cut_at_the_first_step():
    marks = [
        Line("line", [(0, 9), (2, 0), (6, 8), (8, 1)], "red"),
        Points("dots", [(1, 1), (7, 7)], "red", clicks=[Show(1), Show(7)]),
        Band("gaps", [(3, 0), (6, 0)], "red"),
        Rule("phases", [(2, 0), (9, 0)], "red"),
    ]
    drawing = Drawing("", [Chart(Axis(0, 9), Axis(0, 9), marks, now=8)])
    encoder = DrawingEncoder(lambda use: {})
    pane = encoder.pane("", crop_before_step(drawing, 5))
    encoder.fill_in_points([pane])
    marks = pane["charts"][0]["marks"]
    shares = (np.reshape(mark["deltas"], (-1, 2)).cumsum(axis=0) / AXIS_LENGTH for mark in marks)
    line, dots, band = ((each * (4, 9) + (5, 0)).round(2) for each in shares)
    assert line.tolist() == [[5, 6], [6, 8], [8, 1]]
    assert (dots.tolist(), [click["step"] for click in marks[1]["clicks"]]) == ([[7, 7]], [7])
    assert band[:, 0].tolist() == [5, 6]


def test_a_damaged_run_puts_no_folder_into_a_page_or_a_notebook(village, tmp_path):
    (folder := tmp_path / PRIVATE).mkdir()
    copy_pair(village, folder / "run")
    with closing(sqlite3.connect(folder / "run.vmtrec")) as database:
        database.execute("ALTER TABLE metrics RENAME COLUMN value TO lost")
    pages = (
        shared_blocks(folder / "run", tmp_path / "run.html"),
        blocks_of(html.unescape(vmt_playback.show(folder / "run")._repr_html_())),
    )
    for text in ("".join(blocks.values()) for blocks in pages):
        assert "run.vmtrec is damaged" in text
        assert ("Brien" in text, tmp_path.name in text) == (False, False)


def test_a_credential_in_an_older_recording_stays_out_of_pages(tmp_path, monkeypatch):
    secret = "made-up-0123456789"

    class Careless(HostAdapter):
        def agents(self):
            states = {"api_key": f"{secret}-{self.host.steps % 2}", "mood": "calm"}
            return [PlaybackAgentState(1, self.host.steps, 0, states=states)]

        def reasons(self):
            return {1: f"The server took {secret}-0 today"}

    with monkeypatch.context() as as_in_1_1:
        as_in_1_1.setattr(Redactor, "redact_text", lambda self, text, name="": text)
        as_in_1_1.setattr(session, "MINOR_VERSION", 1)
        with record(Walker(), tmp_path / "run", adapter=Careless) as walker:
            advance(walker, 3)
    shared = "".join(shared_blocks(tmp_path / "run", tmp_path / "page.html").values())
    with vmt_playback.open_run(tmp_path / "run") as run:
        inline = "".join(blocks_of(vmt_playback.show(run)._repr_html_()).values())
        assert run.frame(0).agents[0].states["api_key"] == f"{secret}-0"
    for page in (shared, inline):
        assert (secret in page, "calm" in page, "took [redacted] today" in page) == (
            False,
            True,
            True,
        )
