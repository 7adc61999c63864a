"""`record_frames` records a bare loop, and an adapter may use text ids, links and transfers."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vmt_playback import (
    HostAdapter,
    OrderRecord,
    PlaybackAgentState,
    RecordingError,
    TradeRecord,
    TransferRecord,
    open_run,
    record,
    record_frames,
)
from vmt_recorder.integrity.verifying import verify

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@dataclass
class Household:
    money: float


@dataclass
class Firm:
    name: str
    money: float


def test_each_call_is_a_frame_and_its_changes_are_not_edits():
    households, firms, treasury = [Household(5), Household(6)], {"mill": Firm("Mill", 50)}, 0
    with record_frames("run") as frames:
        for day in range(3):
            households[1].money -= bool(day)
            frames.add(households, firms, time=day / 2, treasury=treasury + day)
    with open_run("run") as run:
        assert run.agents().money.tolist() == [5, 6, 50, 5, 5, 50, 5, 4, 50]
        assert run.steps()[["time", "treasury"]].values.tolist() == [[0, 0], [0.5, 1], [1, 2]]
        assert run.steps().trade_count.isna().all()
        assert (len(run.query("SELECT * FROM events")), run.omissions) == (0, ())
    assert verify("run").problems == []


def test_generators_of_dicts_single_agents_and_named_collections_are_agents():
    bank = Firm("Bank", 9)
    with record_frames("run") as frames:
        for day in range(2):
            frames.add(({"money": day + n} for n in range(2)), bank, homes=[Household(day)])
    with open_run("run") as run:
        agents = run.frame(1).agents
    assert [(a.kind, a.attributes["money"]) for a in agents][:3] == [
        ("group 1", 1),
        ("group 1", 2),
        ("Firm", 9),
    ]
    assert [agent.kind for agent in agents[3:]] == ["Household"]


def test_reported_records_belong_to_the_next_frame_and_name_agents_in_any_way():
    home, firms = Household(5), {"mill": Firm("Mill", 50)}
    with record_frames("run") as frames:
        frames.report(TransferRecord(0, None, home, "cash", 1, "gift"))
        frames.add([home], firms)
        frames.report([TradeRecord(0, "mill", home, "flour", "cash")], None)
        frames.report(OrderRecord("mill", "flour", "sell", limit=2))
        frames.add([home], firms)
        frames.report(TransferRecord(0, home, None, "cash", 1, "tax"))
    with open_run("run") as run:
        assert run.trades()[["step", "agent1_id", "agent2_id"]].values.tolist() == [[1, 1, 0]]
        assert run.transfers()[["step", "receiver_id", "kind"]].values.tolist() == [[0, 0, "gift"]]
        assert 2 in run.frame(1).agents[1].attributes.values()
        assert "reported after this last frame" in run.omissions[0]


@pytest.mark.parametrize(
    ("start", "length", "last"),
    [
        (np.datetime64("2020-01-30"), np.timedelta64(1, "D"), pd.Timestamp("2020-02-01")),
        (timedelta(0), timedelta(minutes=1), 120),
    ],
)
def test_the_time_may_be_a_numpy_date_or_a_length_of_time(start, length, last):
    with record_frames("run") as frames:
        for n in range(3):
            frames.add([Household(1)], time=start + n * length)
    with open_run("run") as run:
        assert run.steps().time.iloc[-1] == last


def test_only_the_record_that_names_no_agent_is_left_out_and_a_leaver_can_be_named():
    people = {"ann": Household(1), "bob": Household(2)}
    with record_frames("run") as frames:
        frames.add(people)
        frames.report(TransferRecord(0, "ann", "government", "cash", 1, "tax"))
        frames.report(TransferRecord(0, "bob", "ann", "cash", 2, "bequest"))
        del people["bob"]
        frames.add(people)
    with open_run("run") as run:
        assert run.frame(1).transfers == [TransferRecord(1, 1, 0, "cash", 2, "bequest")]
        assert "names 'government'" in run.omissions[0]


def test_bad_use_is_refused_and_writes_nothing(capsys):
    with record_frames("run") as frames:
        with pytest.raises(RecordingError, match="treasury=treasury"):
            frames.add([Household(1)], 15)
        with pytest.raises(RecordingError, match="given a str"):
            frames.report("sale")
    assert ("nothing was recorded" in capsys.readouterr().err, [*Path().iterdir()]) == (True, [])
    with pytest.raises(RecordingError, match="closed"):
        frames.add([Household(1)])


def test_an_existing_run_is_refused_before_the_loop_starts():
    with record_frames("run") as frames:
        frames.add([Household(1)])
    with pytest.raises(RecordingError, match=r"run\.vmt"):
        record_frames("run").__enter__()


class Works:
    day = 0

    def step(self):
        self.day += 1


class WorksAdapter(HostAdapter):
    def agents(self):
        return [
            PlaybackAgentState("w10", links={"employer": "mill"}),
            PlaybackAgentState("w2", links={"employer": None}),
            PlaybackAgentState("mill", links={"staff": {"w10", "w2"}}),
        ]

    def transfers(self):
        return [TransferRecord(0, "mill", "w10", "cash", Decimal("1.5"), "wage")]

    def reasons(self):
        return {"w2": "resting"}


def test_an_adapter_may_name_agents_by_text_everywhere():
    with record(Works(), "run", adapter=WorksAdapter) as works:
        works.step()
    with open_run("run") as run:
        frame, reasons = run.frame(1), run.decisions().reason.fillna("").tolist()
    assert [(a.id, a.label, a.links) for a in frame.agents] == [
        (0, "mill", {"staff": (1, 2)}),
        (1, "w2", {}),
        (2, "w10", {"employer": (0,)}),
    ]
    assert frame.transfers == [TransferRecord(1, 0, 2, "cash", 1.5, "wage")]
    assert reasons == ["", "resting", ""]


@pytest.mark.parametrize("own", [[1, 2], lambda self, agent: []])
def test_an_adapters_own_member_called_transfers_costs_no_step(own):
    with record(Works(), "run", adapter=type("Old", (WorksAdapter,), {"transfers": own})) as works:
        works.step()
    with open_run("run") as run:
        assert (len(run.frame(1).agents), run.frame(1).transfers) == (3, [])
