"""Each of Mesa's examples takes the recorded steps when rewritten, and its lines add up."""

import math
from functools import partial

import pytest
from mesa import examples

import vmt_playback as vmt
from tests.hosts.mesa_models import SMALL, build, record_example, tick
from tests.why.scripts import conditions, section
from vmt_recorder.replay import model_code
from vmt_recorder.run import open_reader
from vmt_recorder.why import Explainer, Question

OPTIONS = SMALL | {"MultiLevelAllianceModel": {"n": 12}, "WolfSheep": {"width": 8, "height": 8}}


def build_and_step(name):
    model = build(getattr(examples, name), **OPTIONS[name])
    return model, partial(tick, model)


@pytest.fixture
def explained(tmp_path, request):
    def explained(name):
        record_example(name, tmp_path / "run", 11, **OPTIONS[name])
        request.addfinalizer((run := open_reader(tmp_path / "run")).close)
        explainer = Explainer(run, model_code(run, factory=partial(build_and_step, name)))
        request.addfinalizer(explainer.close)
        return run, explainer

    return explained


@pytest.mark.parametrize("name", sorted(OPTIONS))
def test_the_lines_account_for_each_recorded_change(explained, name):
    run, explainer = explained(name)
    compared = 0
    for step in (1, 2, 10, 11):
        before, after = (run.frame(each).agents for each in (step - 1, step))
        for agent in [each for each in before.id.tolist() if each in after.id][:25]:
            report = explainer.explain(Question(step, agent))
            was, now = before.state_of(agent), after.state_of(agent)
            keys = {each.key for each in report.sections}
            assert (
                (was.x, was.y) == (now.x, now.y)
                or keys & {"cell", "position"}
                or not run.has_space
                or name[0] == "M"
            )
            assert {n for n, state in now.states.items() if was.states.get(n) != state} <= keys
            for part in (each for each in report.sections if each.key in now.attributes):
                if None not in (amounts := [each.amount for each in part.entries]):
                    change = now.attributes[part.key] - was.attributes.get(part.key, 0)
                    assert math.isclose(sum(amounts), change, abs_tol=1e-9)
            compared += len(keys)
    assert compared > 10
    assert not explainer._checks_every_step


def test_an_infection_names_a_neighbour_and_a_draw_below_the_chance(explained, tmp_path):
    _, explainer = explained("VirusOnNetwork")
    with vmt.open_run(tmp_path / "run") as run:
        states = run.agents().pivot(index="step", columns="id", values="state")
        is_new = ((states == "INFECTED") & (states.shift() == "SUSCEPTIBLE")).stack()
        step, agent = is_new[is_new].index[0]
    report = explainer.explain(Question(int(step), int(agent)))
    entry = section(report, "state").entries[0]
    source = report.agents[entry.remark.removeprefix("run by ")]
    infected = next(a for a in build_and_step("VirusOnNetwork")[0].agents if a.unique_id == agent)
    assert source in {each.unique_id for each in infected.cell.neighborhood.agents}
    draw, chance = conditions(entry)[-1][1].removeprefix("yes: ").split(" < ")
    assert float(draw) < float(chance) == 0.4
