"""What accounts say of links and of agents with no place, and how agents are named and found."""

import pytest

from tests.linked_town import IDS, lone, record_town
from tests.recorder.test_changes import last_account, record_script
from vmt_playback import figure, open_run
from vmt_recorder import PlaybackAgentState, RecordingError
from vmt_recorder.accounts import account_from_frame, read_account
from vmt_recorder.progress import run_to_completion
from vmt_recorder.run import find_agent, find_next_event, open_reader


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return record_town(tmp_path_factory.mktemp("town") / "town")


@pytest.mark.parametrize("suffix", [None, ".vmtplay", ".vmtrec"])
def test_a_change_of_employer_is_told_by_name_and_leads_the_account(town, suffix):
    with open_run(lone(town, suffix) if suffix else town) as run:
        assert run.explain(5, agent="ann").what == (
            "Its employer changed from mill to bank-north. It added 007 to its sellers, and "
            "dropped mill. Its money went from 96 to 95."
        )
        firm = run.explain(5, agent="mill")
    assert firm.what == "Nothing recorded about it changed."
    assert "\n    employer of 2 households: bo and cy\n" in firm.text
    assert "Inferred" not in firm.text


def household(**fields):
    firms = [PlaybackAgentState(n, kind="Firm") for n in range(2, 14)]
    return [PlaybackAgentState(1, kind="Household", **fields), *firms]


@pytest.mark.parametrize(
    ("before", "after", "what"),
    [
        ({}, {}, "Nothing recorded about it changed."),
        ({}, {"links": {"boss": 3}}, "Its boss changed from none to Firm 3."),
        ({"links": {"boss": 3}}, {}, "Its boss changed from Firm 3 to none."),
        ({"links": {"banks": 3}}, {}, "It dropped Firm 3 from its banks."),
        ({"links": {"staff": [2, 3]}}, {"links": {"staff": [3, 2]}}, "It reordered its staff."),
        (
            {},
            {"links": {"staff": range(2, 14)}},
            "It added Firm 2, Firm 3, Firm 4 and 9 more to its staff.",
        ),
        ({"x": 1, "y": 1}, {}, "It no longer has a position."),
        ({}, {"action": "move"}, "Nothing recorded about it changed."),
        ({}, {"carrying_inventory": {"rice": 2}}, "Its rice went from 0 to 2."),
        (
            {"attributes": dict.fromkeys("abcdefgh", 1)},
            {"attributes": dict(zip("abcdefgh", range(2, 10), strict=True))},
            "Its a went from 1 to 2, b from 1 to 3, c from 1 to 4, d from 1 to 5, e from 1 to 6 "
            "and f from 1 to 7. 2 more values changed.",
        ),
    ],
)
def test_an_agent_with_no_place_is_told_by_what_changed(tmp_path, before, after, what):
    assert last_account(tmp_path, household(**before), household(**after)).what == what


def test_long_lists_are_cut_and_a_two_way_link_is_listed_once(tmp_path):
    frame = [PlaybackAgentState(n, kind="Wolf", links={"pack": 1, "boss": 1}) for n in range(2, 14)]
    frame.append(PlaybackAgentState(1, kind="Wolf", links={"pack": range(2, 14)}))
    pack, led = last_account(tmp_path, frame, frame).link_lists
    assert (pack.title, led.title, led.count) == ("pack", "boss of 12 wolves", 12)
    assert pack.text.endswith("agent 8, agent 9 and 4 more")


def test_the_agents_of_an_opposite_link_are_not_listed_twice(tmp_path):
    frame = household(links={"banks": [2, 3]})
    frame[1:3] = [PlaybackAgentState(n, kind="Firm", links={"client": 1}) for n in (2, 3)]
    own, opposite = last_account(tmp_path, frame, frame).link_lists
    assert [agent.short_name for agent in own.agents] == ["Firm 2", "3"]
    assert (opposite.title, opposite.text) == ("client of 2 firms", "the same as its banks")


def test_the_account_shown_while_loading_already_has_the_changes(town):
    with open_reader(town) as run:
        frame = run.frame(5)
        loading = account_from_frame(run, frame, frame.agents.state_of(IDS["ann"]))
        assert loading.what == read_account(run, 5, IDS["ann"]).what


def test_a_new_link_is_an_event_of_its_agent(town):
    with open_reader(town) as run:
        steps = [find_next_event(run, 0, IDS[name], backwards=False) for name in ("ann", "bo")]
        assert list(map(run_to_completion, steps)) == [5, None]


@pytest.mark.parametrize("suffix", [None, ".vmtplay"])
def test_an_agent_that_lives_between_the_sample_frames_has_its_label(town, suffix):
    for ask, answer in (
        (lambda run: run.names.title(IDS["temp"]), "temp"),
        (lambda run: find_agent([run], "temp"), IDS["temp"]),
    ):
        with open_reader(lone(town, suffix) if suffix else town) as run:
            assert ask(run) == answer


@pytest.mark.parametrize(
    ("kinds", "later_kinds", "titles"),
    [
        (["Firm", "Firm", "bank"], None, ["Firm 0", "Firm 1", "Bank 2"]),
        (["Firm", "Firm", "State"], None, ["Firm 0", "Firm 1", "State"]),
        (["Firm", "Firm", "Firm"], None, ["Agent 0", "Agent 1", "Agent 2"]),
        (["Type 1", "Type 1", "Agent", "Agent"], None, ["Agent 0", "Agent 1", "Agent 2"]),
        (["ill", "ill", "well"], ["well", "ill", "ill"], ["Agent 0", "Agent 1", "Agent 2"]),
    ],
)
def test_a_kind_names_an_agent_only_where_it_tells_agents_apart(
    tmp_path, kinds, later_kinds, titles
):
    frames = [
        [PlaybackAgentState(n, kind=kind) for n, kind in enumerate(each)]
        for each in (kinds, later_kinds or kinds)
    ]
    with open_reader(record_script(tmp_path / "run", frames)) as run:
        assert list(map(run.names.title, range(3))) == titles
        assert [find_agent([run], title) for title in titles] == [0, 1, 2]


def test_an_unknown_label_gets_near_matches(town):
    with open_reader(town) as run:
        assert [find_agent([run], each) for each in ("007", "5", 5, "agent 5")] == [0, 5, 5, 5]
        with pytest.raises(
            RecordingError, match=r"no agent 'Bank-Nort'\. Did you mean 'bank-north'"
        ):
            find_agent([run], "Bank-Nort")
        for wrong in ("005", 99, "", "Firm 1", 2.5, "9" * 30):
            with pytest.raises(RecordingError):
                find_agent([run], wrong)


def test_a_label_that_is_a_number_wins_over_an_id(tmp_path):
    frame = [PlaybackAgentState(label) for label in ("1", "2", "10")]
    with open_reader(record_script(tmp_path / "run", [frame, frame])) as run:
        assert [find_agent([run], each) for each in ("2", 2, "10", "0")] == [1, 2, 2, 0]
        assert [find_agent([run], run.names.as_option(n)) for n in range(3)] == [0, 1, 2]


def test_a_shared_label_is_refused_unless_the_step_decides(tmp_path):
    one, two = (PlaybackAgentState(n, label="clerk") for n in (1, 2))
    with open_reader(record_script(tmp_path / "run", [[one], [one, two], [two]])) as run:
        assert [find_agent([run], "clerk", step) for step in (0, 2)] == [1, 2]
        with pytest.raises(RecordingError, match=r"2 agents labelled 'clerk'.*its id: 1 and 2"):
            find_agent([run], "clerk", 1)


def test_a_figure_takes_a_label(town, vmt):
    drawn = figure(town, "inspector", agents=["007"])
    assert any(
        "007 over the run" in text.get_text() for text in drawn.findobj(type(drawn.text(0, 0, "")))
    )
    status, _, error = vmt("figure", town, "inspector", "--agent", "mil", "-o", "a.png")
    assert (status, "Did you mean 'mill'?" in error) == (2, True)


def test_a_label_that_is_a_credential_or_unprintable_names_nobody(tmp_path):
    key = "sk-ant-api03-" + "aB3x" * 6
    frame = [PlaybackAgentState(1, label=key), PlaybackAgentState(2, label="a\x1b[31m")]
    with open_reader(record_script(tmp_path / "run", [frame, frame])) as run:
        assert run.frame(1).agents.label[0] == "[redacted]"
        assert run.names.title(2) == "Agent 2"


@pytest.mark.parametrize(
    ("kind", "counted"),
    [("households", "households"), ("Child", "children"), ("Fish", "fish"), ("Person", "people")],
)
def test_linked_agents_are_counted_in_the_plural_of_their_kind(tmp_path, kind, counted):
    frame = [PlaybackAgentState(n, kind=kind, links={"boss": 1}) for n in (2, 3)]
    frame.append(PlaybackAgentState(1, kind="Firm"))
    (led,) = last_account(tmp_path, frame, frame).link_lists
    assert led.title == f"boss of 2 {counted}"
