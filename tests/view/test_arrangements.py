"""Where agents are drawn when they have no place of their own, and on the axes of a scatter."""

import math
import random
from contextlib import ExitStack
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from tests.view.economies import FIRMS, agent, jobs, town, write_frames
from vmt_assets.themes import LIGHT
from vmt_recorder import PlaybackFrame, RecordingError, TradeRecord, TransferRecord
from vmt_view.arrangement.arranger import AxisNames
from vmt_view.box import Box
from vmt_view.diagram import Subject
from vmt_view.figures.build import make_figure
from vmt_view.playback.run_set import RunSet
from vmt_view.screen import ScreenMetrics
from vmt_view.state.view import Camera, ViewState
from vmt_view.world import shapes
from vmt_view.world.map_diagram import world_diagram
from vmt_view.world.pane import lay_out_pane, lay_out_worlds


@pytest.fixture
def runs_of(tmp_path):
    paths = (tmp_path / f"{n}.vmtplay" for n in count())
    with ExitStack() as stack:

        def runs_of(*frames, compare=None, **metadata):
            other = compare and write_frames(next(paths), compare)
            path = write_frames(next(paths), frames, **metadata)
            return stack.enter_context(RunSet.open(path, compare=other))

        yield runs_of


class Picture:
    """What a window of 1280 by 720 shows of one run's world."""

    def __init__(self, runs, at=0, side=0, **fields):
        view, metrics = ViewState(**fields).at(at), ScreenMetrics.for_size((1280, 720))
        pane = lay_out_pane(runs, view, Box(0, 46, 930, 578), metrics)
        world = lay_out_worlds(runs, view, pane.world_boxes, metrics)[side]
        self.layout, self.shapes = world.agents, [*flattened(world.shapes), *pane.legend]
        ids, rows = self.layout.agents.id, self.layout.rows
        self.places = {int(ids[row]): self.layout.position(row) for row in rows}
        self.sizes = {int(ids[row]): self.layout.size[row] for row in rows}
        self.texts = {each.text: each.position for each in self.all(shapes.TextLine)}
        self.labels = [each.content.text for each in self.all(shapes.Label)]

    def all(self, kind):
        return [each for each in self.shapes if isinstance(each, kind)]

    def nearest(self, point, among=None):
        return min(among or self.places, key=lambda n: math.dist(point, self.places[n]))

    def curve_ends(self):
        """The agents nearest to the start and to the end of each curve."""
        curves = [curve for each in self.all(shapes.Curves) for curve in each.points]
        return [(self.nearest(curve[0]), self.nearest(curve[-1])) for curve in curves]

    def smallest_gap(self):
        """The least distance between two agents, relative to the width that they would need."""
        points, sizes = np.array([*self.places.values()]), np.array([*self.sizes.values()])
        distances = np.linalg.norm(points[:, None] - points, axis=2)
        np.fill_diagonal(distances, np.inf)
        return (2 * distances / (sizes[:, None] + sizes)).min()


def flattened(items):
    for each in items:
        yield from flattened(each.shapes) if isinstance(each, shapes.Clipped) else [each]


def test_workers_stand_around_their_larger_named_firm_and_the_rest_apart(runs_of):
    picture = Picture(runs_of(town(jobs())))
    headings = {"Firms (3) and Households (27), by employer", "No employer (3)", "Firm 102 (9)"}
    assert headings <= picture.texts.keys()
    panels = [each.box for each in picture.all(shapes.Plate)]
    for household, firm in jobs().items():
        assert panels[firm is None].contains_point(picture.places[household])
        if firm:
            assert picture.nearest(picture.places[household], FIRMS) == firm
            assert picture.sizes[firm] > picture.sizes[household]
    assert picture.nearest(picture.texts["Firm 102 (9)"], FIRMS) == 102


def test_a_worker_glides_to_its_new_firm_and_other_firms_do_not_stir(runs_of):
    runs = runs_of(town(jobs()), town(jobs() | {3: 102}))
    before, midway, after = (Picture(runs, at) for at in (0, 0.5, 1))
    assert [each.nearest(each.places[3], FIRMS) for each in (before, after)] == [101, 102]
    assert midway.places[3] == pytest.approx(np.mean([before.places[3], after.places[3]], axis=0))
    for n in [*FIRMS, *(n for n, firm in jobs().items() if firm in (103, None))]:
        assert after.places[n] == before.places[n]


def churning_towns(steps):
    """Households change jobs, firms are replaced, and for three steps there is a boom."""
    rng, firms, employers = random.Random(1), [1001, 1002, 1003, 1004], {}
    for step in range(steps):
        if step % 7 == 0:
            firms[rng.randrange(4)] = 2000 + step
        employers.pop(step - 40, None)
        employers[step] = employers[rng.choice([*employers, step])] = rng.choice(firms)
        is_boom = 333 <= step < 336
        new_firms = tuple(range(5000, 5012)) if is_boom else ()
        guests = [agent(6000 + n, "Tourist") for n in range(20 * is_boom)]
        yield town(employers, (*firms, *new_firms)) + guests


def test_no_agent_is_lost_or_covered_and_seeking_shows_what_playing_does(runs_of):
    frames = list(churning_towns(700))
    played, sought = runs_of(*frames), runs_of(*frames)
    pictures = {step: Picture(played, step) for step in range(325, 340)}
    for step in reversed(pictures):
        picture = Picture(sought, step)
        assert picture.places == pictures[step].places
        assert picture.places.keys() == {each.id for each in frames[step]}
        assert picture.smallest_gap() > 0.95
    assert "Other agents (20)" in pictures[334].texts


def test_a_worker_whose_firm_has_died_has_no_employer(runs_of):
    runs = runs_of(town(jobs()), town(jobs(), firms=(101, 102)))
    assert "No employer (12)" in Picture(runs, 1).texts


def test_a_long_tail_of_kinds_shares_one_panel_and_one_band(runs_of):
    runs = runs_of([agent(n, "Farm" if n < 5 else f"Kind{n}", size=n) for n in range(50)])
    assert {"Farms (5)", "Other agents (45)"} <= Picture(runs).texts.keys()
    assert len(Picture(runs, x="size").places) == 50


def test_births_and_deaths_move_nobody_else(runs_of):
    runs = runs_of(*([agent(n, "Wolf") for n in range(step, 20 + 2 * step)] for step in range(9)))
    first, last = Picture(runs, 0), Picture(runs, 8)
    assert all(last.places[n] == first.places[n] for n in range(8, 20))
    assert "Wolves (28)" in last.texts


@pytest.mark.parametrize(
    "agents",
    [
        [agent(1, None), agent(2, None)],
        [agent(100 * k + n, f"Sector{k}") for k in range(30) for n in range(k + 1)],
        town({n: 101 if n % 5 else 101 + n % 40 for n in range(200, 900)}, tuple(range(101, 141))),
    ],
    ids=["two agents", "thirty kinds", "a giant firm"],
)
def test_groups_fill_the_pane_and_no_agents_overlap(runs_of, agents):
    picture = Picture(runs_of(agents))
    panels = [each.box for each in picture.all(shapes.Plate)]
    assert sum(box.width * box.height for box in panels) > 0.7 * 930 * 540
    assert all(any(box.contains_point(at) for box in panels) for at in picture.places.values())
    assert len(picture.places) == len(agents)
    assert picture.smallest_gap() > 0.95


def households(count=12, **links):
    return [
        agent(n, "Household", links={name: targets(n) for name, targets in links.items()})
        for n in range(count)
    ]


FIRM_AGENTS = [agent(n, "Firm") for n in FIRMS]
LISTING_FIRMS = [agent(n, "Firm", links={"staff": tuple(range(n - 101, 9, 3))}) for n in FIRMS]


@pytest.mark.parametrize(
    ("agents", "heading"),
    [
        (households() + LISTING_FIRMS, "Firms (3), each with its staff (9)"),
        (
            households(shop=lambda n: (101 + n % 2,), job=lambda n: (101 + n % 3,) * (n < 9))
            + LISTING_FIRMS,
            "Firms (3) and Households (9), by job",
        ),
        (
            households(last_job=lambda n: (101 + n % 3,), job=lambda n: (101 + n % 3,) * (n < 9))
            + FIRM_AGENTS,
            "Firms (3) and Households (9), by job",
        ),
        (
            households(bank=lambda n: (101,), job=lambda n: (102 + n % 2,) * (n < 9)) + FIRM_AGENTS,
            "Firms (3) and Households (9), by job",
        ),
        (households(head=lambda n: (n % 2,)), "Households (10), each around its head (2)"),
        (households(partner=lambda n: (n ^ 1,)), "Households (12)"),
        (households(sellers=lambda n: FIRMS) + FIRM_AGENTS, "Households (12)"),
    ],
)
def test_the_main_link_ties_many_agents_to_a_few(runs_of, agents, heading):
    assert heading in Picture(runs_of(agents)).texts


def test_partners_sit_close_together_and_are_joined_once(runs_of):
    picture = Picture(runs_of(households(60, partner=lambda n: ((n + 30) % 60,))))
    assert sorted(map(sorted, picture.curve_ends())) == [[n, n + 30] for n in range(30)]
    apart = [math.dist(picture.places[n], picture.places[n + 30]) for n in range(30)]
    assert np.mean(apart) < 2 * math.dist(
        picture.places[0], picture.places[picture.nearest(picture.places[0], range(1, 60))]
    )


def test_an_older_run_that_was_laid_out_in_rows_is_grouped(runs_of):
    rows = [agent(n, "Firm" if n < 2 else "Household", n % 3, n // 3) for n in range(9)]
    picture = Picture(runs_of(rows, laid_out=True))
    assert {"Firms (2)", "Households (7)"} <= picture.texts.keys()


def test_a_selected_or_hovered_agent_shows_all_its_links_by_name(runs_of):
    runs = runs_of(town(jobs()))
    plain, selected = Picture(runs), Picture(runs, selection=(4,))
    assert plain.labels == []
    assert {"employer", "sellers (3)"} <= set(selected.labels)
    tips = [selected.nearest(arrow.end, FIRMS) for arrow in selected.all(shapes.Arrow)]
    assert sorted(tips) == [101, 102, 102, 103]
    hovered = Picture(runs, pointer=tuple(map(round, plain.places[101])))
    assert sorted(hovered.labels) == ["employer of 9", "sellers of 30"]


def test_the_overlay_merges_many_links_between_clusters_and_says_so(runs_of):
    employers = dict.fromkeys(range(200, 300), 101) | dict.fromkeys(range(10), 102)
    picture = Picture(runs_of(town(employers)), overlays=frozenset({"links"}))
    wide = [each for each in picture.all(shapes.Curves) if each.width]
    widths = {
        (picture.nearest(curve[0], FIRMS), picture.nearest(curve[-1], FIRMS)): each.width
        for each in wide
        for curve in each.points
    }
    assert widths.keys() == {(101, 102), (101, 103), (102, 101), (102, 103)}
    assert widths[101, 103] > widths[102, 103]
    assert "Links between two clusters are one line, wider for more." in picture.texts


def test_links_are_drawn_in_a_space_and_agents_outside_it_are_counted(runs_of):
    walkers = [agent(1, "Person", 0, 0, links={"friends": (3,)}), agent(2, "Person", 5, 0)]
    runs = runs_of(
        [*walkers, agent(3, "Person", 9, 9), agent(4, "Bank")], grid_width=10, grid_height=10
    )
    picture = Picture(runs)
    assert picture.curve_ends() == [(1, 3)]
    assert "Not drawn: 1 Bank with no position." in picture.texts


def test_payments_go_from_payer_to_payee_and_only_the_largest_of_many_are_drawn(runs_of):
    people = [agent(n, "Person") for n in range(40)]
    few = [TransferRecord(1, 1, 30, "cash", 5, "gift"), TransferRecord(1, 2, 20, "cash", -5, "tax")]
    many = [TransferRecord(2, n // 5, 39 - n % 5, "cash", n + 1, "gift") for n in range(150)]
    frames = (
        PlaybackFrame(n, people, [], transfers=each) for n, each in enumerate(([], few, many))
    )
    runs = runs_of(*frames)
    picture = Picture(runs, 1)
    payers = [payer for payer, _ in picture.curve_ends()]
    payees = [picture.nearest(arrow.end) for arrow in picture.all(shapes.Arrow)]
    assert sorted(zip(payers, payees, strict=True)) == [(1, 30), (20, 2)]
    crowded = Picture(runs, 2)
    assert {payer for payer, _ in crowded.curve_ends()} == set(range(6, 30))
    assert "The 120 largest of 150 payments are drawn." in crowded.texts
    assert not Picture(runs, 1, overlays=frozenset()).all(shapes.Arrow)


def test_many_trades_in_a_market_show_where_the_money_goes(runs_of):
    people = [agent(n, "Trader") for n in range(12)]
    trades = [TradeRecord(1, n, n + 6, "share", "cash") for n in range(6)]
    market = {"good": "share", "money": "cash"}
    runs = runs_of(people, PlaybackFrame(1, people, [], trades), markets=[market])
    assert sorted(payer for payer, _ in Picture(runs, 1).curve_ends()) == list(range(6, 12))


@pytest.mark.parametrize("zoom", [1, 1.5])
def test_in_a_scatter_agents_stand_at_the_ticks_of_their_values(runs_of, zoom):
    frames = (
        [
            agent(1, "Firm", 0, 0, price=0, wage=300),
            agent(2, "Firm", 1, 1, price=price, wage=400),
            agent(3, "Firm", 2, 2, price=10, wage=500),
            agent(4, "Bank", 3, 3, price=1000),
        ]
        for price in (4, 6)
    )
    runs = runs_of(*frames, grid_width=5, grid_height=5)
    for step, tick in enumerate("46"):
        picture = Picture(runs, step, x="price", y="wage", camera=Camera(zoom=zoom))
        assert picture.places[2] == pytest.approx(
            (picture.texts[tick][0], picture.texts["400"][1]), abs=0.1
        )
        assert {"price", "↑ wage", "Not drawn: 1 Bank with no wage."} <= picture.texts.keys()
        assert picture.texts["450"][1] < picture.texts["400"][1]


def test_a_scatter_spreads_out_skewed_wealth_with_zero_and_debt(runs_of):
    wealth = [-100, 0, 1, 2, 3, 10, 100, 100_000, math.inf]
    picture = Picture(runs_of([agent(n, "Person", net=v) for n, v in enumerate(wealth)]), x="net")
    across = [picture.places[n][0] for n in range(8)]
    assert (np.diff(across) > 10).all()
    assert {"net (log scale)", "At the edge: 1 agent beyond the axes."} <= picture.texts.keys()


def test_a_yes_or_no_value_gives_two_bands_in_which_agents_do_not_hide_each_other(runs_of):
    picture = Picture(runs_of([agent(n, None, works=n % 2, age=3) for n in range(20)]), x="works")
    assert len(set(picture.places.values())) == 20
    assert max(picture.places[n][0] for n in range(0, 20, 2)) < picture.places[1][0]
    assert not [text for text in picture.texts if text.startswith("Not drawn")]


def test_one_axis_gives_a_strip_for_each_kind_and_text_gives_bands(runs_of):
    moods = ["glad", "sad", "calm"]
    agents = [agent(n, "AB"[n % 2], states={"mood": moods[n % 3]}, age=n) for n in range(30)]
    runs = runs_of(agents)
    strips, bands = Picture(runs, y="age"), Picture(runs, x="age", y="mood")
    ticks = {each.text: each.position for each in reversed(strips.all(shapes.TextLine))}
    for n in range(30):
        assert min("AB", key=lambda kind: abs(ticks[kind][0] - strips.places[n][0])) == "AB"[n % 2]
    ticks = {each.text: each.position for each in reversed(bands.all(shapes.TextLine))}
    for n in range(30):
        assert min(moods, key=lambda mood: abs(ticks[mood][1] - bands.places[n][1])) == moods[n % 3]


def test_agents_that_fill_their_cells_are_points_in_a_scatter(runs_of):
    cells = [agent(n, "Cell", n % 6, n // 6, score=n) for n in range(36)]
    runs = runs_of(cells, cells, grid_width=6, grid_height=6)
    assert not Picture(runs).places
    assert len(Picture(runs, x="score").places) == 36


def test_compared_runs_share_their_axes_and_their_seats(runs_of):
    runs = runs_of(town(jobs()), compare=[town(jobs(60))])
    for view in ({"x": "money"}, {}):
        ours, theirs = (Picture(runs, side=side, **view) for side in (0, 1))
        shifts = {round(theirs.places[n][0] - ours.places[n][0]) for n in FIRMS}
        assert shifts == {theirs.layout.viewport.box.left - ours.layout.viewport.box.left}


def test_a_wrong_axis_lists_the_names_that_there_are(runs_of):
    runs = runs_of(town(jobs()))
    assert runs.with_axes(ViewState(), "MONEY", None).x == "money"
    with pytest.raises(RecordingError, match=r"“wealth” on the y axis.* kind, money, price"):
        runs.with_axes(ViewState(), "money", "wealth")


def test_a_figure_has_the_groups_or_a_scatter_in_the_data_s_own_units(runs_of):
    runs = runs_of(town(jobs()))
    [axes, *_] = make_figure([runs.main], "world").axes
    assert {"No employer (3)", "Firm 101 (9)"} <= {text.get_text() for text in axes.texts}
    assert not len(axes.get_xticks())
    [axes, *_] = make_figure([runs.main], "world", x="price", y="money").axes
    points = np.vstack([line.get_xydata() for line in axes.lines if line.get_gid() == "agents"])
    assert np.array(sorted(points.tolist())) == pytest.approx(np.array([[1, 50], [2, 50], [3, 50]]))
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("price", "money")
    with pytest.raises(RecordingError, match="lorenz has axes of its own"):
        make_figure([runs.main], "lorenz", x="money")


def test_a_figure_of_one_agent_s_links_leaves_none_in_the_next_figure(runs_of):
    runs = runs_of(town(jobs()))
    diagram = world_diagram(runs.arranger, AxisNames())
    subject = Subject(runs.main, runs.looks, LIGHT, runs.main.frame(0))
    plain, named, again = (
        len(diagram.draw(replace(subject, agents=agents)).charts[0].marks)
        for agents in ((), (1,), ())
    )
    assert plain == again < named
