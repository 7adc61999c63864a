"""What an account says of states and attributes."""

import math

import pytest

from vmt_recorder import HostAdapter, PlaybackAgentState, record
from vmt_recorder.accounts.account import read_account
from vmt_recorder.accounts.value_changes import ValueChange
from vmt_recorder.run.reader import open_reader

WELL, ILL = {"state": "SUSCEPTIBLE"}, {"state": "INFECTED"}


class Script:
    """Goes through its frames, each a list of agents, or None for one that cannot be read."""

    def __init__(self, frames):
        self.frames, self.steps = frames, 0

    def step(self):
        self.steps += 1


class ScriptAdapter(HostAdapter):
    def agents(self):
        return list(self.host.frames[self.host.steps])


def record_script(stem, frames, **settings):
    with record(Script(frames), stem, adapter=ScriptAdapter, **settings) as script:
        for _ in frames[1:]:
            script.step()
    return stem


def last_account(tmp_path, *frames, lose=None):
    stem = record_script(tmp_path / "run", frames)
    if lose:
        stem.with_suffix(lose).unlink()
    with open_reader(stem) as run:
        return read_account(run, len(frames) - 1, 1)


def one(states=None, x=0, **attributes):
    return [PlaybackAgentState(1, x, 0, states=states or {}, attributes=attributes)]


@pytest.mark.parametrize("lose", [None, ".vmtplay", ".vmtrec"])
def test_an_agent_that_fell_ill_is_not_said_to_have_done_nothing(tmp_path, lose):
    account = last_account(tmp_path, one(WELL, age=3), one(WELL, age=3), one(ILL, age=3), lose=lose)
    assert account.what == "Its state went from SUSCEPTIBLE to INFECTED."
    assert account.changes == [ValueChange("state", "SUSCEPTIBLE", "INFECTED")]
    assert (account.agent.states, account.utility, account.details) == (ILL, None, [])


@pytest.mark.parametrize(
    ("before", "after", "what"),
    [
        (one(wealth=1), one(x=2, wealth=3), "Moved to (2, 0). Its wealth went from 1 to 3."),
        (one(happy=0), one(happy=1), "Its value for happy went from 0 to 1."),
        (one(a=2, b=5), one(a=3, b=4), "Its a went from 2 to 3. Its b went from 5 to 4."),
        (one(heat=20.001), one(heat=20.002), "Its heat went from 20.001 to 20.002."),
        (one(), one(ILL), "Its state was set to INFECTED."),
        (one(ILL), one(), "Its state, which was INFECTED, is gone."),
        (one(ILL, a=math.nan), one(ILL, a=math.nan), "Nothing recorded about it changed."),
        (one(), one(), "Stood still."),
        (
            one(WELL),
            one(ILL, a=1, b=1, c=1),
            "Its state went from SUSCEPTIBLE to INFECTED, a from none to 1, b from none to 1 and "
            "c from none to 1.",
        ),
    ],
)
def test_changes_are_told_in_sentences(tmp_path, before, after, what):
    assert last_account(tmp_path, before, after).what == what


def test_no_change_is_claimed_for_a_newborn(tmp_path):
    account = last_account(tmp_path, [], one(ILL))
    assert (account.changes, account.what) == ([], "Was born, and is at (0, 0).")


def test_changes_are_unknown_without_the_frame_before(tmp_path):
    account = last_account(tmp_path, one(WELL), None, one(ILL))
    assert account.changes is None
    assert "Nothing" not in (account.what or "")
