"""Every sentence of the shipped lessons, checked against the run that it is shown over."""

from collections import defaultdict
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest

from tests.runs import advance, simulation
from tests.video.films import opened, painted
from vmt_recorder.formats.vmtplay.scans import trades_by_step
from vmt_viewer.lessons.finding import shipped_lessons
from vmt_viewer.video.film import RunStill

pytestmark = pytest.mark.system


class Facts:
    """A lesson's run. `claim` gives the scene with these very words, and ticks it off."""

    def __init__(self, lesson):
        self.reader = lesson.run.playback
        self.agents = cache(lambda step: {a.id: a for a in self.reader.get_frame(step).agents})
        self.unchecked = {s.view.caption or ": ".join(s.card): s for s in lesson.scenes}

    def claim(self, words):
        return self.unchecked.pop(words)

    def trades(self, first=0, last=1000):
        return [trade for step in trades_by_step(self.reader, first, last) for trade in step]

    def prices(self, first, last):
        return [trade.price(("apples", "fish")) for trade in self.trades(first, last)]

    def mean_utility(self, step):
        return np.mean([agent.utility for agent in self.agents(step).values()])

    def selected(self, scene, step=None):
        return [self.agents(scene.last if step is None else step)[n] for n in scene.view.selection]

    def swap(self, scene):
        """What each of the selected pair got in the scene's last step. Both must have gained."""
        pairs = list(zip(self.selected(scene, scene.last - 1), self.selected(scene), strict=True))
        assert all(after.utility > before.utility for before, after in pairs)
        return [tuple(bundle(after) - bundle(before)) for before, after in pairs]

    def goods(self, step):
        return tuple(sum(map(bundle, self.agents(step).values())))


def bundle(agent):
    held = agent.carrying_inventory, agent.home_inventory
    return np.array([sum(place[good] for place in held) for good in ("apples", "fish")])


def alpha(agent):
    return agent.utility_parameters["alpha"]


def fish_for_an_apple(agent):
    apples, fish = bundle(agent)
    return alpha(agent) / (1 - alpha(agent)) * fish / apples


def gain(agent, change):
    before, after = bundle(agent) + 0.01, np.maximum(bundle(agent) + change, 0) + 0.01
    weights = alpha(agent), 1 - alpha(agent)
    return np.prod(after**weights) - np.prod(before**weights)


def helpful_swaps(one, other, most):
    swaps = map(np.array, product(range(-most, most + 1), repeat=2))
    return [swap for swap in swaps if gain(one, swap) > 1e-9 and gain(other, -swap) > 1e-9]


def gains_from_trade(run):
    run.claim("Gains from trade: How swapping what you have can make everyone better off")
    run.claim(
        "Growers, on the left, can harvest only apples. Fishers, on the right, can catch only fish."
    )
    for agent in run.agents(149).values():
        grows = agent.kind == "growers"
        assert (agent.home_x < 12) == grows
        assert bundle(agent)[int(grows)] == 3 < bundle(agent)[int(not grows)]
    scene = run.claim(
        "Everyone likes both goods, but trade is not allowed. "
        "Piling up just one of them helps less and less."
    )
    assert all(0 < alpha(agent) < 1 for agent in run.agents(0).values())
    assert not run.trades(0, scene.last)
    assert (np.diff([run.mean_utility(step) for step in (0, 49, 98, 147)], 2) < 0).all()
    [grower] = run.selected(
        run.claim(
            "This grower has 63 apples and only 3 fish. It would gladly give up apples for fish."
        )
    )
    assert (grower.kind, *bundle(grower)) == ("growers", 63, 3)
    assert gain(grower, (-10, 1)) > 0
    scene = run.claim("Trade opens. It finds a fisher with the opposite problem.")
    _, fisher = run.selected(scene)
    assert (scene.first, fisher.kind, fisher.partner_id) == (149, "fishers", grower.id)
    assert gain(fisher, (1, -10)) > 0
    scene = run.claim(
        "They swap 4 apples for 4 fish. Nothing new is made, yet the utility of both goes up."
    )
    assert run.swap(scene) == [(-4, 4), (4, -4)]
    scene = run.claim(
        "They go on until no swap is left that helps both. The green lens of mutual gain closes."
    )
    assert helpful_swaps(*run.selected(scene, scene.first), 4)
    assert not helpful_swaps(*run.selected(scene), 4)
    scene = run.claim(
        "All over the map, others do the same. Mean utility doubles in about fifty steps."
    )
    traders = {n for t in run.trades(scene.first, scene.last) for n in (t.agent1_id, t.agent2_id)}
    assert len(traders) > 16
    assert run.mean_utility(190) < 2 * run.mean_utility(149) < run.mean_utility(scene.last)
    scene = run.claim(
        "Each side keeps to the one good that it can produce, and trades for the other."
    )
    for kind, other in (("growers", 1), ("fishers", 0)):
        start, end = (
            sum(bundle(a)[other] for a in run.agents(step).values() if a.kind == kind)
            for step in (scene.first, scene.last)
        )
        assert end > start
    scene = run.claim(
        "Everyone gains: All 24 end better off than if trade had never opened. "
        "Mean utility is more than twice as high."
    )
    alone = advance(simulation("gains-from-trade", **{"phases.1.trade": False}), scene.last).agents
    assert [run.agents(scene.last)[a.id].utility > a.utility for a in alone] == [True] * 24
    assert run.mean_utility(scene.last) > 2 * np.mean([agent.utility for agent in alone])


def edgeworth(run):
    run.claim("The Edgeworth box: Two traders, two goods, and every way to share them")
    scene = run.claim("The grower has 90 apples and 10 fish. The fisher has 10 apples and 90 fish.")
    held = [(agent.kind, *bundle(agent)) for agent in run.agents(scene.last).values()]
    assert held == [("grower", 90, 10), ("fisher", 10, 90)]
    scene = run.claim(
        "Each point in the box is one way to share 100 apples and 100 fish. "
        "The white dot is where they start."
    )
    assert (run.goods(scene.last), run.trades(0, scene.last)) == ((100, 100), [])
    scene = run.claim(
        "Each trader has an indifference curve through the dot. "
        "In the green lens between the two, both would gain."
    )
    assert helpful_swaps(*run.selected(scene), 3)
    scene = run.claim("They swap 3 apples for 3 fish. The dot moves into the lens, and both gain.")
    assert run.swap(scene) == [(-3, 3), (3, -3)]
    scene = run.claim("Every trade lifts both to a higher curve, so the lens shrinks.")
    steps = range(scene.first, run.trades()[-1].step + 1)
    gains = np.diff([[agent.utility for agent in run.selected(scene, n)] for n in steps], axis=0)
    assert (gains > 0).all()
    run.claim("As their bundles even out, each swap gains less than the one before.")
    assert (np.diff(gains, axis=0) < 0).all()
    scene = run.claim(
        "After 17 trades the curves only touch. Neither can gain now unless the other loses."
    )
    assert len(run.trades(0, scene.last)) == 17
    assert not helpful_swaps(*run.selected(scene), 20)
    scene = run.claim(
        "They have reached the contract curve: the line of all such Pareto-efficient points."
    )
    one, other = map(fish_for_an_apple, run.selected(scene))
    assert one == pytest.approx(other)
    run.claim(
        "Same goods, better shared: Still 100 apples and 100 fish, "
        "yet each trader’s utility has risen from 24 to 51."
    )
    assert run.goods(30) == (100, 100)
    assert [round(a.utility) for n in (0, 30) for a in run.agents(n).values()] == [24, 24, 51, 51]


def market(run):
    start = run.agents(0).values()
    run.claim("A market finds its price: Fifty traders, and nobody in charge")
    assert len(start) == 50
    run.claim(
        "Growers start rich in apples, and fishers in fish. "
        "Nobody sets a price: they can only barter in pairs."
    )
    assert all(bundle(agent).argmax() == (agent.kind == "fishers") for agent in start)
    scene = run.claim(
        "This grower has apples to spare, and sells 10 of them for 10 fish. "
        "That is a price of 1 fish an apple."
    )
    assert (run.selected(scene)[0].kind, run.swap(scene)[0]) == ("growers", (-10, 10))
    scene = run.claim(
        "Meanwhile two fishers, both short of apples, settle on 10 fish for a single one."
    )
    assert all(a.kind == "fishers" and bundle(a)[0] < 20 for a in run.selected(scene))
    assert run.swap(scene) == [(-1, 10), (1, -10)]
    early = run.prices(
        0, run.claim("Each dot is one trade. At first, prices are all over the place.").last
    )
    assert max(early) >= 10 * min(early)
    scene = run.claim(
        "As traders change partners, apples pass to those who value them more, "
        "and prices draw together."
    )
    for trade in run.trades(scene.first, scene.last):
        one, other = (run.agents(trade.step - 1)[n] for n in (trade.agent1_id, trade.agent2_id))
        sold = trade.good_from_agent1 == "apples"
        assert (fish_for_an_apple(one) < fish_for_an_apple(other)) == sold
    spreads = [np.ptp(np.log(run.prices(step, step + 9))) for step in range(1, 50, 10)]
    assert all(wider > narrower for wider, narrower in pairwise(spreads))
    run.claim("From step 45 on, every trade is at 2 fish an apple.")
    assert set(run.prices(45, 100)) == {2}
    scene = run.claim(
        "Then trading stops. The lines show who has traded with whom. "
        "Nobody dealt with more than 9 of the others."
    )
    partners = defaultdict(set)
    for trade in run.trades():
        partners[trade.agent1_id].add(trade.agent2_id)
        partners[trade.agent2_id].add(trade.agent1_id)
    assert (run.trades(scene.first + 1), max(map(len, partners.values()))) == ([], 9)
    end = run.claim(
        "No goods were added, yet everyone has gained. Mean utility is up by a third."
    ).last
    assert run.goods(end) == run.goods(0)
    assert all(run.agents(end)[agent.id].utility > agent.utility for agent in start)
    assert run.mean_utility(end) / run.mean_utility(0) == pytest.approx(4 / 3, abs=0.01)
    run.claim(
        "2 fish an apple: Supply and demand, worked out from the starting bundles, predict 1.99."
    )
    spent = sum(alpha(agent) * bundle(agent)[1] for agent in start)
    assert round(spent / sum((1 - alpha(agent)) * bundle(agent)[0] for agent in start), 2) == 1.99


CHECKS = {"gains-from-trade": gains_from_trade, "edgeworth": edgeworth, "market": market}


@pytest.fixture(scope="module", params=shipped_lessons())
def lesson(request):
    with opened(shipped_lessons()[request.param]) as lesson:
        yield lesson


def test_all_that_a_lesson_says_is_true_of_its_run(lesson):
    run = Facts(lesson)
    CHECKS[lesson.path.stem](run)
    assert not run.unchecked


def test_no_label_covers_the_face_of_a_selected_agent(lesson):
    for rank in (rank for rank, scene in enumerate(lesson.scenes) if scene.view.selection):
        view = lesson.ending(rank).view
        picture = painted(RunStill(lesson.run, view), (1280, 720))[1]
        for face in map(picture.scene.place, map(picture.scene.row_of, view.selection)):
            assert not [text for text, at in picture.canvas.labels if at.collidepoint(face)]


def test_a_lesson_lasts_a_minute_and_leaves_time_to_read_each_caption_in_full(lesson):
    assert lesson.seconds == 60
    for scene in lesson.scenes:
        said = [text for text, _ in painted(lesson.still(scene.end - 0.1), (1280, 720))[1].labels]
        assert scene.view.caption in " ".join(said)
        assert not any(text.endswith("…") for text in said)
        assert len(scene.view.caption) / (scene.end - scene.start) < 17
