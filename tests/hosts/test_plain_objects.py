"""A model of ordinary objects is recorded with no adapter, and is not changed by it."""

import gc
import random
import uuid
import weakref
from collections import defaultdict, deque
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from types import SimpleNamespace
from typing import NamedTuple

import networkx
import numpy as np
import pytest

from vmt_playback import ObjectAdapter, RecordingError, TradeRecord, open_run, record
from vmt_recorder import RecordingComparator, SimulationRecording, SimulationReplay

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@dataclass
class Household:
    money: float = 10
    employer: object = None


@dataclass
class Firm:
    money: float = 100
    workers: list = field(default_factory=list)


@dataclass(slots=True)
class Saver:
    id: object
    money: float = 10


class Model:
    """Has the given attributes, and calls `change` on itself at each step."""

    def __init__(self, change=lambda model: None, **attributes):
        self._change = change
        vars(self).update(attributes)

    def step(self):
        self._change(self)


def recorded(model, steps=1, stem="run", **options):
    with record(model, stem, **options):
        for _ in range(steps):
            model.step()
    return open_run(stem)


def last_agents(model, steps=1, **options):
    with recorded(model, steps, **options) as run:
        return run.frame(steps).agents


def pay_wages(model):
    for household in model.households:
        if household.employer is not None:
            household.employer.money -= 3
            household.money += 2
            model.treasury += 1


def economy():
    firms, households = [Firm(), Firm()], [Household() for _ in range(3)]
    for household, firm in zip(households, (firms[1], firms[1]), strict=False):
        household.employer = firm
        firm.workers.append(household)
    return Model(pay_wages, households=households, firms=firms, treasury=0, rate=0.5)


def test_agents_links_and_the_models_own_numbers_are_found_and_announced(capsys):
    with recorded(economy(), 2) as run:
        agents, steps, links = run.frame(2).agents, run.steps(), run.query("SELECT * FROM links")
        assert (run.omissions, run.metadata["parameters"]) == ((), {"treasury": 0, "rate": 0.5})
    assert [(a.id, a.kind, a.label, a.x, a.attributes["money"], a.links) for a in agents] == [
        (0, "Household", None, None, 14, {"employer": (4,)}),
        (1, "Household", None, None, 14, {"employer": (4,)}),
        (2, "Household", None, None, 10, {}),
        (3, "Firm", "Firm 0", None, 100, {}),
        (4, "Firm", "Firm 1", None, 88, {"workers": (0, 1)}),
    ]
    assert (steps.treasury.tolist(), "rate" in steps, len(links)) == ([0, 2, 4], False, 9)
    assert "found 3 Household and 2 Firm in households and firms" in capsys.readouterr().err


def test_a_plain_model_replays_from_a_factory():
    recorded(economy(), 5).close()
    assert SimulationReplay.from_recording("run", factory=economy).step_to(5).treasury == 10


@pytest.mark.parametrize(
    "hold",
    [
        list,
        tuple,
        deque,
        lambda agents: dict(enumerate(agents)),
        lambda agents: {"poor": agents[:1], "rich": agents[1:]},
        lambda agents: [[], agents[:2], [None, agents[2]]],
        lambda agents: np.array(agents, object),
        lambda agents: SimpleNamespace(registry=SimpleNamespace(everyone=agents)),
    ],
)
def test_agents_are_found_in_any_container(hold):
    people = hold([Saver(n, money=n * 5) for n in (7, 8, 9)])
    found = last_agents(Model(_people=people))
    assert [(a.id, a.attributes["money"]) for a in found] == [(7, 35), (8, 40), (9, 45)]


def test_agents_in_a_set_are_numbered_by_their_values_and_not_their_addresses():
    class Person:
        def __init__(self, money):
            self.money = money

    for seed in range(3):
        amounts = random.Random(seed).sample(range(1, 9), 8)
        found = last_agents(Model(people={Person(n) for n in amounts}), stem=f"run{seed}")
        assert [agent.attributes["money"] for agent in found] == list(range(1, 9))


def test_an_agent_keeps_its_id_through_shuffles_births_and_deaths():
    def churn(model):
        model.people.pop(0)
        model.people.append(Household(money=model.born))
        model.born += 1
        model.rng.shuffle(model.people)

    people = [Household(money=n) for n in range(5)]
    with recorded(Model(churn, people=people, born=5, rng=random.Random(1)), 40) as run:
        table = run.agents()
    assert (table.id == table.money).all()
    assert table.id.nunique() == 45


def test_text_ids_and_dict_keys_become_labels():
    model = Model(savers=[Saver("north"), Saver("south")], homes={"B01": Household(3)})
    assert [agent.label for agent in last_agents(model)] == ["north", "south", "B01"]


def test_random_uuids_do_not_make_equal_runs_differ():
    for stem in "ab":
        recorded(Model(people=[Saver(uuid.uuid4()), Saver(uuid.uuid4().hex)]), stem=stem).close()
    assert RecordingComparator.compare("a", "b").identical


def test_an_agent_in_the_far_corner_of_an_empty_grid_is_found_at_every_step():
    grid = [[None] * 150 for _ in range(150)]
    grid[149][148] = Saver(1)
    assert [(agent.x, agent.y) for agent in last_agents(Model(grid=grid), 2)] == [(149, 148)]


def test_ids_that_restart_for_each_kind_stay_apart_and_id_attributes_are_links():
    @dataclass
    class Shop:
        id: int

    @dataclass
    class Worker:
        id: int
        shop_id: int | None

    model = Model(shops=[Shop(0), Shop(1)], workers=[Worker(0, 1), Worker(1, None), Worker(2, 0)])
    assert [(a.id, a.label, a.links) for a in last_agents(model)] == [
        (0, None, {}),
        (1, None, {}),
        (1_000_000, "Worker 0", {"shop": (1,)}),
        (1_000_001, "Worker 1", {}),
        (1_000_002, "Worker 2", {"shop": (0,)}),
    ]


@dataclass(frozen=True)
class Frozen:
    money: float


class Member(NamedTuple):
    id: int
    money: float


@pytest.mark.parametrize(
    ("make", "enrich"),
    [
        (lambda n: Frozen(n), lambda a: replace(a, money=a.money + 10)),
        (lambda n: Member(n, n), lambda a: a._replace(money=a.money + 10)),
        (lambda n: Saver(n, n), lambda a: Saver(a.id, a.money + 10)),
        (lambda n: {"money": n}, lambda a: {"money": a["money"] + 10}),
    ],
)
def test_an_agent_that_is_replaced_by_a_changed_copy_is_still_the_same_agent(make, enrich):
    def change(model):
        model.people = list(map(enrich, model.people))

    with recorded(Model(change, people=[make(n) for n in range(3)]), 3) as run:
        found, has_id = run.frame(3).agents, hasattr(make(0), "id")
        assert ("Give each an id" in " ".join(run.omissions)) == (not has_id)
    assert [(a.id, a.attributes["money"]) for a in found] == [(0, 30), (1, 31), (2, 32)]


def test_a_bank_is_an_agent_but_a_market_and_the_richest_are_not_further_ones():
    @dataclass
    class Bank:
        money: float

    @dataclass
    class Market:
        price: float

    def change(model):
        model.market.price += 1
        model.people.pop()

    people = [Household(1), Household(2)]
    model = Model(change, bank=Bank(50), market=Market(4), people=people, richest=people[1])
    with recorded(model) as run:
        assert [(a.kind, a.label) for a in run.frame(1).agents] == [
            ("Household", None),
            ("Bank", "Bank"),
        ]
        assert run.steps()["market.price"].tolist() == [4, 5]


def test_two_people_who_are_attributes_of_the_model_are_its_agents():
    found = last_agents(Model(crusoe=Household(1), friday=Household(2)))
    assert [(a.label, a.attributes["money"]) for a in found] == [("Crusoe", 1), ("Friday", 2)]


def test_workers_that_only_their_firms_hold_are_found():
    found = last_agents(Model(firms=[Firm(workers=[Household(1), Household(2)])]))
    assert [(a.kind, a.links) for a in found] == [
        ("Firm", {"workers": (1, 2)}),
        ("Household", {}),
        ("Household", {}),
    ]


def test_a_log_is_not_taken_for_agents_and_a_growing_list_is_a_series():
    @dataclass
    class Sale:
        step: int
        price: float

    def change(model):
        model.sales += [Sale(1, 2.5), Sale(1, 3.5)]
        model.gdp.append(len(model.sales))
        model.history.append({"jobs": 2 * len(model.sales)})
        model.entrants.append(Firm())

    model = Model(change, people=[Household()], sales=[], gdp=[0], history=[], entrants=[])
    with recorded(model, 3) as run:
        assert [agent.kind for agent in run.frame(3).agents] == ["Household", *["Firm"] * 3]
        assert run.steps().gdp.tolist() == [0, 2, 4, 6]
        assert run.steps()["history.jobs"].tolist()[1:] == [4, 8, 12]
        assert run.omissions == ("These attributes of the model are left out: sales.",)


def test_the_list_that_an_agent_is_in_is_recorded_when_it_holds_only_some():
    def hire(model):
        model.employed.append(model.idle.pop())

    model = Model(hire, idle=[Household(), Household()], employed=[Household()])
    with recorded(model) as run:
        assert run.agents()["in"].tolist() == [
            *("idle", "idle", "employed"),
            *("idle", "employed", "employed"),
        ]


def test_values_inside_an_agents_own_objects_are_recorded():
    class Strategy:
        pass

    class Greedy(Strategy):
        pass

    class Person:
        vision = 3

        def __init__(self, model):
            self.model, self.rng, self.strategy = model, random.Random(1), Greedy()
            self.account = SimpleNamespace(balance=Decimal("2.5"), opened=date(2020, 2, 3))
            self.loans = {}

    model = Model()
    model.people = [Person(model), Person(model)]
    model.people[0].loans[model.people[1]] = 7
    first = last_agents(model)[0]
    assert first.attributes == {"account.balance": 2.5, "loans.total": 7, "vision": 3}
    assert first.states == {"account.opened": "2020-02-03", "strategy": "Greedy"}
    assert first.links == {"loans": (1,)}


def test_lists_that_keep_their_length_are_recorded_and_those_that_do_not_are_named():
    def change(model):
        model.prices[1][0] += 1
        model.firms[0].stock[1] += 5
        model.firms[0].queue += [1, 1]

    firm = SimpleNamespace(cash=[9], stock=[1, 2], queue=[4, 4], price_history=[3])
    with recorded(Model(change, firms=[firm], prices=[[1, 2], [3, 4]]), 2) as run:
        assert run.frame(2).agents[0].attributes == {"cash": 9, "stock[0]": 1, "stock[1]": 12}
        assert run.steps()["prices[1][0]"].tolist() == [3, 4, 5]
        assert run.omissions[0].endswith("left out: price_history and queue.")


@pytest.mark.parametrize("given", [7, "7", "firm_a"])
def test_an_attribute_may_refer_to_an_agent_by_any_of_its_ids(given):
    firms = [SimpleNamespace(id=7, agent_id="firm_a")]
    found = last_agents(Model(firms=firms, people=[SimpleNamespace(id=8, employer_id=given)]))
    assert [(a.label, a.links) for a in found] == [("firm_a", {}), (None, {"employer": (7,)})]


@pytest.mark.parametrize("name", ["tick", "run_one_tick", "simulate_month", "evolve"])
def test_a_step_method_with_a_usual_name_is_found(name):
    members = {"people": [], "step": 3, "update": lambda self: None, name: lambda self: None}
    with record(type("Town", (), members)(), "run") as town:
        getattr(town, name)()
    with open_run("run") as run:
        assert run.last_step == 1


def test_an_employer_that_is_a_firms_number_is_a_link_and_is_not_taken_for_an_amount():
    (worker, *_) = last_agents(Model(people=[Household(employer=1)], firms=[Firm(), Firm()]))
    assert (worker.links, worker.attributes) == (
        {"employer": (2,)},
        {"money": 10, "employer_id": 1},
    )


def test_a_property_that_would_draw_or_consume_is_named_and_not_run():
    class Person:
        draw = staticmethod(random.random)
        luck = property(lambda self: self.draw())
        owed = property(lambda self: sum(self.bills))

        def __init__(self):
            self.bills = iter([1, 2])

    model, state = Model(people=[Person()]), random.getstate()
    with recorded(model) as run:
        assert "left out: luck and owed" in run.omissions[-1]
    assert (random.getstate(), list(model.people[0].bills)) == (state, [1, 2])


def test_the_model_keeps_its_own_class_while_it_is_recorded():
    recorded(Model(lambda model: {Model: 1}[type(model)], people=[Household()])).close()


def test_a_list_that_is_named_after_its_class_holds_agents_even_if_it_fills_later():
    @dataclass
    class Factory:
        capital: float

    def change(model):
        model.factories.append(Factory(1))
        model.built.append(Factory(2))
        model.sites.append(SimpleNamespace(area=3))

    model = Model(change, people=[Household()], factories=[], built=[], sites=[])
    with recorded(model, 2) as run:
        assert [agent.kind for agent in run.frame(2).agents].count("Factory") == 4
        assert run.omissions == ("Only the latest entry of these lists is read: sites.",)


def test_dicts_that_are_agents_can_link_to_each_other():
    firms = [{"id": 7, "cash": 1}]
    found = last_agents(Model(firms=firms, workers=[{"id": 8, "employer": firms[0]}]))
    assert (found[1].links, found[1].attributes) == ({"employer": (7,)}, {})


TREASURY = 0


def test_a_global_that_the_model_assigns_is_recorded_and_a_private_value_is_named():
    class Debtor:
        def __init__(self):
            self._debt, self._limit = 0, 9

        def step(self):
            global TREASURY
            self._debt += 1
            TREASURY = self._debt * 5

    with recorded(Model(lambda model: model.people[0].step(), people=[Debtor()]), 2) as run:
        assert run.steps().TREASURY.tolist()[1:] == [5, 10]
        assert "left out: _debt. include" in run.omissions[0]


def test_a_change_after_the_last_step_and_a_step_that_returns_a_new_model_are_named():
    class Copying(Model):
        def step(self):
            return Copying(**vars(self))

    with record(Copying(people=[Household()], treasury=0), "run") as model:
        model.step()
        model.treasury = 10
    with open_run("run") as run:
        said = " ".join(run.omissions)
    assert "returns a new Copying" in said
    assert "changed after this last step" in said


def test_the_models_text_and_dates_are_recorded():
    def change(model):
        model.today += timedelta(days=1)
        model.regime = "bust"

    with recorded(Model(change, today=date(1970, 1, 2), regime="boom")) as run:
        rows = run.query("SELECT name, value, state FROM model_values WHERE step = 1 ORDER BY 1")
    assert rows.fillna(0).values.tolist() == [
        ["regime", 0, "bust"],
        ["today", 172_800, "1970-01-03"],
    ]


@pytest.mark.parametrize(
    "attributes",
    [
        lambda a, b: {"grid": [[None, a], [None, None], [b, None]]},
        lambda a, b: {"grid": {(0, 1): [a], (2, 0): [b]}},
        lambda a, b: {"people": [a, b], "positions": {a: (0, 1), b: (2, 0)}},
    ],
)
def test_an_agent_stands_at_its_cell_in_the_models_grid(attributes):
    found = last_agents(Model(**attributes(Member(1, 0), Member(2, 0))))
    assert [(agent.x, agent.y) for agent in found] == [(0, 1), (2, 0)]


def test_own_positions_are_the_space_and_a_graph_beside_them_is_links():
    people = [SimpleNamespace(id=n, x=-8.61 + n / 100, y=41.15) for n in range(3)]
    with recorded(Model(people=people, friends=networkx.path_graph(3))) as run:
        agents, metadata = run.frame(1).agents, run.metadata
    assert [(a.x, a.links["friends"]) for a in agents] == [
        (people[0].x, (1,)),
        (people[1].x, (0, 2)),
        (people[2].x, (1,)),
    ]
    assert -8.62 < metadata["x_min"] < -8.61 < -8.59 < metadata["x_min"] + metadata["grid_width"]


def test_a_graph_of_agents_with_no_positions_is_their_space():
    with recorded(Model(people=[Saver(n) for n in range(3)], G=networkx.path_graph(3))) as run:
        assert [edge[:2] for edge in run.frame(1).edges] == [(0, 1), (1, 2)]


def test_reading_runs_none_of_the_models_code_and_keeps_no_agent_alive():
    class Counting(list):
        reads = 0

        def __iter__(self):
            Counting.reads += 1
            return super().__iter__()

    class Person:
        def __init__(self):
            self.draws, self.tally, self.me = iter(range(9)), defaultdict(int), self
            self.cycle = [{}]
            self.cycle[0]["again"] = self.cycle

        missing = property(lambda self: self.tally["new"])

        def __getattr__(self, name):
            raise SystemExit(name)

    def remove_one(model):
        gone = weakref.ref(model.people.pop())
        gc.collect()
        model.was_freed = gone() is None

    model = Model(remove_one, people=Counting([Person(), Person()]), stream=(n for n in range(9)))
    model.itself, model.big, model.rng = model, list(range(500_000)), np.random.default_rng(42)
    with recorded(model) as run:
        said, seed = " ".join(run.omissions), run.metadata["seed"]
    (person,) = list.__iter__(model.people)
    assert (Counting.reads, next(person.draws), next(model.stream), person.tally) == (0, 0, 0, {})
    assert (model.was_freed, seed) == (True, 42)
    assert model.rng.random() == np.random.default_rng(42).random()
    assert all(name in said for name in ("cycle", "draws", "big", "stream", "missing"))


def test_agents_that_each_list_all_the_others_are_named_and_not_read():
    people = [SimpleNamespace(id=n) for n in range(300)]
    for person in people:
        person.others = list(people)
    with recorded(Model(people=people)) as run:
        assert (run.frame(1).agents[0].links, "others" in run.omissions[0]) == ({}, True)


def test_frame_0_waits_for_agents_that_are_made_just_before_the_first_step():
    model = Model(people=[])
    with record(model, "run"):
        model.people.append(Household(4))
        model.step()
    with open_run("run") as run:
        assert run.agents().money.tolist() == [4, 4]


def test_a_model_with_no_agents_records_its_own_numbers_and_says_so(capsys):
    def grow(model):
        model.capital *= 2
        model.accounts.append(SimpleNamespace(output=model.capital / 3))

    with recorded(Model(grow, capital=1.5, accounts=[]), 2) as run:
        assert run.steps()["accounts.output"].tolist()[1:] == [1, 2]
        assert run.steps().capital.tolist() == [1.5, 3, 6]
        assert run.metadata["parameters"] == {"capital": 1.5}
    assert "found no agents" in capsys.readouterr().err


def test_the_user_can_name_the_step_the_agents_and_what_to_leave_out():
    class Town:
        def __init__(self):
            self.orders, self.others, self.noise = [Saver(1)], [Saver(2)], 0

        def one_day(self):
            self.noise += 1

    with pytest.raises(RecordingError, match=r"step_method= \(it has one_day\)"):
        record(Town(), "run").__enter__()
    with pytest.raises(RecordingError, match="takes a function"):
        record(Town(), "run", agents=[Saver(1)]).__enter__()
    options = {"step_method": "one_day", "agents": lambda town: town.orders}
    with record(Town(), "run", exclude=["noise", "others"], **options) as town:
        town.one_day()
    with open_run("run") as run:
        assert (run.agents().id.tolist(), "noise" in run.steps()) == ([1, 1], False)
        assert run.omissions == ()


def test_trades_may_name_the_agents_themselves():
    model = economy()

    def trades(model):
        return [TradeRecord(0, model.firms[0], model.households[2], "bread", "money")]

    with recorded(model, adapter=ObjectAdapter(model, trades=trades)) as run:
        assert run.trades()[["agent1_id", "agent2_id"]].values.tolist() == [[3, 2]]


def test_trace_hears_every_method_and_leaves_saved_ones_equal():
    class Buyer:
        def __init__(self):
            self.money, self.plan = 9, self.haggle

        def haggle(self, offer):
            return self.plan == self.haggle and offer

    def change(model):
        model.answer = model.people[1].plan(5)

    model = Model(change, people=[Buyer(), Buyer()])
    recorded(model, level="TRACE").close()
    with SimulationRecording("run.vmtrec") as recording:
        (call,) = recording.calls_at_step(1)
    assert (call.function_name, call.agent_id, call.arguments) == ("haggle", 1, ["<Buyer 1>", 5])
    assert model.answer == 5


def test_trace_says_when_it_heard_nothing():
    with recorded(economy(), level="TRACE") as run:
        assert "TRACE heard no call" in run.omissions[0]


def test_two_equal_runs_are_identical():
    recorded(economy(), 3, "a").close()
    recorded(economy(), 3, "b").close()
    assert RecordingComparator.compare("a", "b").identical
