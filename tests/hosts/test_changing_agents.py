"""Agents whose shape or values change under the reader, which holds steps back for a while."""

from collections import defaultdict
from enum import IntEnum
from types import SimpleNamespace as Thing

import numpy as np
import pytest

from vmt_recorder import record
from vmt_recorder.run.reader import open_reader


def agent(id, **given):
    usual = {"x": 0, "y": 0, "utility": 1.0, "carrying_inventory": {"fish": 1}}
    return Thing(id=id, **usual | given)


@pytest.fixture
def recorded(tmp_path):
    """Records one step for each change, which is called with the agents."""
    runs = []

    def recorded(agents, *changes, resources=()):
        waiting = iter(changes)
        world = {"executor": Thing(agents=agents), "grid": Thing(resources=resources)}
        with record(Thing(**world, step=lambda: next(waiting)(*agents)), tmp_path / "run") as host:
            for _ in changes:
                host.step()
        runs.append(open_reader(tmp_path / "run"))
        return runs[-1]

    yield recorded
    for run in runs:
        run.close()


def nothing(*_):
    pass


def test_values_that_change_in_place_are_recorded_as_they_were_at_their_step(recorded):
    class Rank:
        level = 0

        def __str__(self):
            return f"rank {self.level}"

    def grow(a):
        a.x += 1
        a.carrying_inventory["fish"] += 2
        a.last_decision.target_position[0] += 3
        a.kind.level += 1
        a.utility_function.alpha += 0.25
        resource.remaining_quantity += 4

    decision = Thing(action_type="move", target_position=[0, 0])
    held, tastes = {"fish": np.array(0)}, Thing(alpha=0.0)
    one = agent(1, x=np.array(0.0), carrying_inventory=held, last_decision=decision)
    one.kind, one.utility_function = Rank(), tastes
    resource = Thing(x=0, y=0, resource_type="fish", remaining_quantity=np.array(0))
    frames = list(recorded([one], grow, grow, grow, resources=[resource]).playback)[1:]
    assert [
        (a.x, a.carrying_inventory, a.target, a.kind, a.utility_parameters, r.remaining_quantity)
        for frame in frames
        for a, r in zip(frame.agents, frame.resources, strict=True)
    ] == [(n, {"fish": 2 * n}, (3 * n, 0), f"rank {n}", {"alpha": n / 4}, 4 * n) for n in (1, 2, 3)]


@pytest.mark.parametrize(("name", "value"), [("utility", "much"), ("partner_id", 0.5), ("x", [])])
def test_a_value_that_cannot_be_stored_costs_its_own_step_alone(recorded, capsys, name, value):
    def spoil(a):
        setattr(a, name, value)

    def mend(a):
        setattr(a, name, 1)

    run = recorded([agent(1)], *[nothing] * 39, spoil, mend, *[nothing] * 9)
    assert [frame.step for frame in run.playback] == [*range(40), *range(41, 51)]
    assert "lacks step 40. Reading the simulation failed" in run.omissions[0]
    assert capsys.readouterr().err.count("Reading the simulation failed") == 1


def test_goods_of_any_name_may_come_and_go_and_differ_between_agents(recorded):
    odd = "it's \"\n{0}.x"
    run = recorded(
        [agent(1), agent(2)],
        lambda a, b: a.carrying_inventory.update({odd: 2}),
        lambda a, b: b.carrying_inventory.clear(),
        lambda a, b: setattr(a, "carrying_inventory", {3: 4}),
    )
    assert [[a.carrying_inventory for a in frame.agents] for frame in run.playback] == [
        [{"fish": 1}, {"fish": 1}],
        [{"fish": 1, odd: 2}, {"fish": 1}],
        [{"fish": 1, odd: 2}, {}],
        [{"3": 4}, {}],
    ]
    assert run.omissions == ()


def test_one_good_put_in_place_of_another_is_not_read_under_the_old_name(recorded):
    run = recorded([agent(1)], nothing, lambda a: setattr(a, "carrying_inventory", {"tea": 1}))
    assert run.playback.get_frame(2).agents[0].carrying_inventory == {"tea": 1}


def test_an_inventory_that_makes_up_missing_goods_is_left_as_it_is(recorded):
    one, lazy = agent(1), defaultdict(int, tea=1)
    recorded([one, agent(2)], nothing, lambda a, b: setattr(a, "carrying_inventory", lazy), nothing)
    assert lazy == {"tea": 1}


def test_attributes_and_decisions_may_appear_and_vanish(recorded):
    def decide(a, b):
        a.last_decision, b.sight = Thing(action_type="collect", intent="FORAGE"), 3

    run = recorded([agent(1), agent(2)], decide, lambda a, b: delattr(b, "utility"))
    first, second = run.playback.get_frame(2).agents
    assert (first.action, first.intent, first.utility, first.sight) == (
        "collect",
        "forage",
        1,
        None,
    )
    assert (second.action, second.intent, second.utility, second.sight) == ("idle", None, None, 3)


def test_equal_members_of_two_enums_keep_their_own_names(recorded):
    kinds = IntEnum("Animal", ["WOLF"]).WOLF, IntEnum("Plant", ["GRASS"]).GRASS
    run = recorded([agent(n, kind=kind) for n, kind in enumerate(kinds)], nothing)
    assert [a.kind for a in run.playback.get_frame(1).agents] == ["WOLF", "GRASS"]


@pytest.mark.parametrize(
    "places",
    [
        [(3, 1), (0, 2), (1, 1)],
        [(300, 1), (0, 2), (-1, 1)],
        [(0.5, 1), (0, 2), (0.25, 1)],
        [(3, 1), (0, 2), (3, 1)],
        [(10**12, 1), (0, 2), (1, 1)],
    ],
)
def test_resources_are_stored_by_type_then_row_then_column(recorded, places):
    def rows():
        listed = [(r.resource_type, r.y, r.x, r.remaining_quantity) for r in resources]
        return sorted(listed, key=lambda row: row[:3])

    def add(_):
        kind, (x, y) = waiting.pop()
        resources.append(Thing(x=x, y=y, resource_type=kind, remaining_quantity=len(waiting) * 60))
        expected.append(rows())

    waiting, resources, expected = [(kind, place) for place in places for kind in "ab"], [], [[]]
    run = recorded([agent(1)], *[add] * 6, resources=resources)
    assert [
        [(r.resource_type, r.y, r.x, r.remaining_quantity) for r in frame.resources]
        for frame in run.playback
    ] == expected
