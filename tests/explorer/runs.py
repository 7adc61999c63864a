"""Small runs whose every fact is written down here."""

import sqlite3
import threading
from contextlib import closing, contextmanager

from vmt_cli.explorer import open_pager
from vmt_explorer.serving.server import Server, explorer_url, listen
from vmt_recorder import (
    HostAdapter,
    OptionRecord,
    Phase,
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackReader,
    PlaybackRecorder,
    PlaybackResourceState,
    TradeRecord,
    record,
)

MARKUP = "</script><b>x"
BIG = 2**63 - 25
"""Its neighbour BIG - 1 is the same number to JavaScript."""
STEPS = 150
TRADE_STEPS = (30, 100)
WIDTH, HEIGHT = 10, 6
TOKEN = "open-sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
# Ann starts with 90 of the 100 apples and 10 of the 100 fish, and they first trade at step 6.
# The gift makes their box 140 apples wide.
LESSON = rf"""
scenario = "edgeworth"
seed = 1
set = {{ groups.0.name = "Ann", groups.1.name = "Bob", steps = 12 }}

[runs.main]
title = "As it was"

[runs.gift]
title = "A gift"
at = 2
give = {{ to = "Bob", good = "apples", units = 40 }}

[[scenes]]
title = "{MARKUP}"
subtitle = 'For $5, \(\frac{{a}}{{b}}\)'

[[scenes]]
question = "Where do both gain?"
answer = "In the lens."
panel = "edgeworth"
layout = "diagram"
show = ["allocation", "lens"]
equation = 'x \le y'
notes = [{{ point = [25, 75], text = "Not here" }}]

[[scenes]]
caption = "They meet."
layout = "both"
to = 5
seconds = 0.5
select = 0
zoom = 3
highlight = 0
notes = [{{ agent = 0, text = "Ann" }}]

[[scenes]]
caption = "Two futures."
at = 3
run = "gift"
compare = "main"
layout = "diagram"
notes = [{{ layer = "allocation", text = "After the gift" }}]

[[scenes]]
image = "slide.png"
"""


class Village:
    """Agent 7 walks the bottom row until step 40. BIG stays put, and BIG - 1 lives briefly."""

    def __init__(self):
        self.now = 0

    def step(self):
        self.now += 1


class VillageAdapter(HostAdapter):
    def metadata(self):
        size = {"grid_width": WIDTH, "grid_height": HEIGHT, "y_up": True}
        return {"scenario_name": MARKUP, "seed": 2**63 + 1, "goods": ["figs", MARKUP], **size}

    def agents(self):
        now = self.host.now
        swaps = sum(now >= step for step in TRADE_STEPS)
        load = {"figs": 9 - 3 * swaps, MARKUP: 2 * swaps}
        walker = {"utility": now / 2, "kind": MARKUP, "target": (9, 5), "intent": "forage"}
        yield PlaybackAgentState(7, min(now, 40) % WIDTH, 0, load, **walker)
        yield PlaybackAgentState(BIG, 2, 4, {"figs": 3 * swaps}, utility=1.5, label=MARKUP)
        if 20 <= now < 60:
            yield PlaybackAgentState(BIG - 1, 8, 3)

    def resources(self):
        return [PlaybackResourceState(9, 5, "figs")]

    def trades(self):
        trade = TradeRecord(0, 7, BIG, "figs", MARKUP, 1, 2, 1, 1.5, 3, 2)
        return [trade] if self.host.now in TRADE_STEPS else []

    def reasons(self):
        return {7: "best_resource", BIG: f"I like {MARKUP}"}

    def options(self):
        near = OptionRecord("resource", 9, 5, "figs", gain=2, value=1.25, verdict="chosen")
        return {7: [near, OptionRecord("partner", partner_id=BIG, value=0.5, verdict="taken")]}

    def phase(self):
        return Phase("Dawn" if self.host.now < 80 else MARKUP)


def record_village(stem, level="FULL_DEBUG", metrics=None):
    village = Village()
    with record(village, stem, adapter=VillageAdapter, level=level) as observed:
        for name, metric in (metrics or {MARKUP: lambda host: host.now**2}).items():
            observed.register_metric(name, metric)
        for _ in range(STEPS):
            observed.step()
    return stem


def record_holed_village(stem):
    """Steps 41 to 59 are lost, and so are the decisions of step 10."""
    whole = record_village(stem.with_name("whole"))
    with PlaybackReader(f"{whole}.vmtplay") as frames, PlaybackRecorder(f"{stem}.vmtplay") as kept:
        kept.record_metadata(frames.metadata)
        for frame in frames:
            if not 40 < frame.step < 60:
                kept.record_frame(frame.step, frame)
    with closing(sqlite3.connect(f"{whole}.vmtrec")) as connection, connection:
        connection.execute("DELETE FROM decision_rows WHERE id >> 24 = 10")
    whole.with_suffix(".vmtrec").rename(f"{stem}.vmtrec")
    return stem


def record_frames(stem, steps, agents_at, **metadata):
    """A `.vmtplay` alone."""
    with PlaybackRecorder(f"{stem}.vmtplay") as recorder:
        recorder.record_metadata({"grid_width": WIDTH, "grid_height": HEIGHT, **metadata})
        for step in steps:
            recorder.record_frame(step, PlaybackFrame(step, agents_at(step), []))
    return stem


@contextmanager
def serving(stem, port=0, token=TOKEN):
    """The address, without its token, of a real server. By default that is on a free port."""
    with open_pager(stem) as pager, listen(port) as listener:
        server = Server(pager, token)
        thread = threading.Thread(target=server.run, args=([listener],))
        address = explorer_url(listener, token).partition("?")[0]
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
