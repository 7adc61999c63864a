"""A shared page's diagram is the one that the explorer serves for that step and agent."""

from itertools import pairwise, product

import numpy as np
import pytest
from mesa.examples import WolfSheep
from playwright.sync_api import expect

from tests.explorer.drawings import assert_same_drawing, shared_drawings
from tests.explorer.pages import places_of
from tests.hosts.mesa_models import build
from tests.runs import advance, record_scenario
from tests.view.test_sampled_utility import Pair, quasilinear, recorded
from vmt_cli.commands.share import share
from vmt_cli.live import BundledScenarios
from vmt_explorer.sharing import lesson_scenes, prerendering
from vmt_lessons.lesson import open_lesson
from vmt_recorder import PlaybackReader, record
from vmt_recorder.economics.preferences import agent_bundle
from vmt_view import histories

pytestmark = pytest.mark.system

LESSON = """
scenario = "edgeworth"
set = { steps = 16 }

[runs.gift]
at = 2
give = { to = 1, good = "apples", units = 40 }

[[scenes]]
panel = "edgeworth"
layout = "diagram"
show = ["allocation", "lens", "first-prefers"]
to = 16

[[scenes]]
run = "gift"
compare = "main"
from = 0
to = 16
show = ["allocation", "path"]

[[scenes]]
panel = "utility"
from = 0
to = 16

[[scenes]]
panel = "winners"
from = 3
to = 16
"""


def page_of(run, **options):
    share(run, run.with_suffix(".html"), **options)
    return run.with_suffix(".html")


def frames_of(stem):
    with PlaybackReader(f"{stem}.vmtplay") as frames:
        return list(frames)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    stem = tmp_path_factory.mktemp("demo") / "demo"
    record_scenario("gains-from-trade", stem, steps=400)
    page_of(stem)
    return stem


@pytest.fixture
def tab(visit, served):
    return visit(served)


@pytest.fixture
def check(tab, client_of):
    """Compares a run's page with the explorer for some requests, and returns the drawings."""

    def compare(stem, requests):
        client, page = client_of(stem), stem.with_suffix(".html").read_bytes()
        drawings = shared_drawings(tab, page, requests)
        for request, drawing in zip(requests, drawings, strict=True):
            served = client.get("/api/diagram", params=request).json()
            assert_same_drawing(drawing, served, request)
        return drawings

    return compare


def every_diagram(client, steps, agents):
    """Return requests for all of a run's diagrams, for these agents and in every colouring."""
    run, requests = client.get("/api/run").json(), []
    colors = [{"color_by": each["name"]} for each in run["looks"]["colors"] if each["name"]]
    for diagram in run["diagrams"]:
        subjects = [{"agent": str(each)} for each in agents] if diagram["agents"] else [{}]
        subjects += colors if diagram["follows_color"] else []
        requests += [{"name": diagram["name"], "step": n} | s for s, n in product(subjects, steps)]
    return requests


def test_at_every_trade_of_the_demo_both_traders_have_their_own_box_and_curves(check, demo):
    trades = [trade for frame in frames_of(demo) for trade in frame.trades]
    pairs = [(t.step, t.agent1_id, t.agent2_id) for t in trades]
    sides = sorted([(a, step, b) for step, a, b in pairs] + [(b, step, a) for step, a, b in pairs])
    assert len(sides) > 500
    requests = [{"step": step, "agent": str(agent)} for agent, step, _ in sides]
    check(demo, [each | {"name": "curves"} for each in requests])
    boxes = check(demo, [each | {"name": "edgeworth"} for each in requests])
    titles = [f"The Edgeworth box of agent {agent} and agent {other}" for agent, _, other in sides]
    assert [box["panes"][0]["title"] for box in boxes] == titles


def test_stepping_through_the_demo_moves_the_dot_to_each_recorded_bundle(visit, demo):
    frames = frames_of(demo)
    own = [t for frame in frames for t in frame.trades if 3 in (t.agent1_id, t.agent2_id)]
    first = next(t for t, later in pairwise(own) if later.step == t.step + 1)
    moment = f"#step={first.step - 1}&agent=3&view=diagrams&diagram=edgeworth"
    page = visit(demo.with_suffix(".html").as_uri() + moment)
    other = first.agent1_id + first.agent2_id - 3
    for key, step in zip(("Right", "Right", "Left"), first.step + np.array((0, 1, 0)), strict=True):
        page.keyboard.press(f"Arrow{key}")
        expect(page.locator("#diagram-step")).to_have_text(f"Step {step}")
        expect(page.locator(".diagram-title")).to_contain_text(f"of agent 3 and agent {other}")
        held = {a.id: np.array(agent_bundle(a, ("apples", "fish"))) for a in frames[step].agents}
        (place,) = places_of(page, "[data-layer=allocation] circle")
        assert place == pytest.approx(held[3] / (held[3] + held[other]), abs=0.002)


@pytest.mark.parametrize(
    ("scenario", "steps"),
    [
        ("tax", (0, 9, 100, 161, 170)),
        ("baseline", (0, 17, 60)),
        ("second-welfare-theorem", (3, 21, 40)),
    ],
)
def test_every_diagram_of_a_scenario_is_the_served_one(check, client_of, tmp_path, scenario, steps):
    record_scenario(scenario, tmp_path / "run", steps=steps[-1])
    page_of(tmp_path / "run")
    check(tmp_path / "run", every_diagram(client_of(tmp_path / "run"), steps, (0, 1)))


@pytest.mark.parametrize("counted_frames", [1_000, 7], ids=["short", "too long to count all"])
def test_a_model_with_births_and_deaths_has_the_served_diagrams(
    check, client_of, tmp_path, monkeypatch, counted_frames
):
    monkeypatch.setattr(histories, "_MAX_COUNTED_FRAMES", counted_frames)
    stem, model = (
        tmp_path / "run",
        build(WolfSheep, width=6, height=6, initial_sheep=12, initial_wolves=6),
    )
    with record(model, stem) as observed:
        advance(observed, 25)
    first, *_, last = ({agent.id for agent in frame.agents} for frame in frames_of(stem))
    dead, born = min(first - last), max(last - first)
    page_of(stem)
    check(stem, every_diagram(client_of(stem), (0, 8, 17, 25), (dead, born)))


def test_curves_from_samples_are_the_served_ones_or_are_said_to_be_left_out(
    check, tab, tmp_path, monkeypatch, capsys
):
    stem = recorded(tmp_path / "run", Pair((quasilinear(1), quasilinear(3)), growth=1.1), steps=3)
    page_of(stem)
    requests = [
        {"name": n, "step": s, "agent": "1"} for n in ("curves", "edgeworth") for s in (1, 2)
    ]
    assert all(each["panes"][0]["charts"] for each in check(stem, requests))
    monkeypatch.setattr(prerendering, "MAX_SAMPLED_DRAWINGS", 2)
    for drawing in shared_drawings(tab, page_of(stem, force=True).read_bytes(), requests):
        assert drawing["panes"][0]["charts"] == []
        assert "only at the first and last steps" in drawing["panes"][0]["words"][0]["text"]
    assert "“Curves”" in capsys.readouterr().err


def test_each_scene_of_a_lesson_has_every_step_of_its_run_and_of_a_fork(tab, tmp_path):
    (path := tmp_path / "lesson.toml").write_text(LESSON, encoding="utf-8")
    page = page_of(path).read_bytes()
    with open_lesson(path, BundledScenarios()) as lesson:
        runs = lesson_scenes.PageRuns(lesson)
        for index, scene in enumerate(lesson.scenes):
            steps, renderer = (
                range(scene.step_range[0], 17),
                lesson_scenes.scene_renderer(scene, runs),
            )
            drawings = shared_drawings(
                tab, page, [{"scene": f"scene-{index}", "step": n} for n in steps], "0-"
            )
            for step, drawing in zip(steps, drawings, strict=True):
                assert_same_drawing(drawing, renderer.render(step), (index, step))
        # The fork's pane has the fork's own holdings, in a box that the gift has made wider.
        gift = next(pager.run for pager in runs.pagers.values() if pager.run.changes)
        apples = [gift.frame(step).agents.holdings()["apples"] for step in range(17)]
    drawings = shared_drawings(
        tab, page, [{"scene": "scene-1", "step": n} for n in range(17)], "0-"
    )
    dots = [each["panes"][1]["charts"][0]["marks"][-1]["deltas"][0] for each in drawings]
    assert dots == pytest.approx([10_000 * each[0] / each.sum() for each in apples], abs=1)


def test_a_scene_too_long_to_draw_has_a_sentence_between_its_ends(
    tab, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(lesson_scenes, "MAX_SCENE_DRAWINGS", 15)
    (path := tmp_path / "lesson.toml").write_text(LESSON, encoding="utf-8")
    requests = [{"scene": "scene-0", "step": step} for step in (15, 16)]
    between, end = (
        each["panes"][0]
        for each in shared_drawings(tab, page_of(path).read_bytes(), requests, "0-")
    )
    assert (between["charts"], between["words"][0]["text"]) == (
        [],
        "This page has no drawing of step 15.",
    )
    assert end["charts"]
    assert "Scene 1 plays too many steps" in capsys.readouterr().err
