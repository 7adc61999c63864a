"""Record some scenarios and Mesa's examples, and draw the manual's pictures from them."""

import io
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pygame
from playwright.sync_api import sync_playwright

import vmt_assets
from tests.hosts.mesa_models import record_example
from vmt_assets.themes import LIGHT
from vmt_cli.commands.share import share
from vmt_cli.importing import import_files
from vmt_cli.live import BundledScenarios
from vmt_cli.recording import record_scenario, scenario_destination
from vmt_lessons.course import shipped_lessons
from vmt_lessons.lesson import open_lesson
from vmt_playback import fork, open_run
from vmt_recorder.tables import ImportOptions
from vmt_sim import load_scenario
from vmt_view.playback.run_set import RunSet
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.state.view import ViewState
from vmt_viewer import PlaybackViewer
from vmt_viewer.lessons.shots import Shot
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.picture import draw, save_png


def an_agent_choosing_a_partner(run: ViewedRun) -> ViewState:
    """Return a view with trades in the world, of an agent that has weighed several options."""
    for index in range(run.last_position):
        frame = run.frame_at(index)
        for agent in frame.agents.records() if len(frame.trades) >= 3 else ():
            account = run.accounts.get(frame.step, agent.id)
            options, proposed = account.options, account.decision.reason == "best_partner"
            alone = ((frame.agents.x == agent.x) & (frame.agents.y == agent.y)).sum() == 1
            if alone and proposed and sum(option.value > 0 for option in options) >= 2:
                return ViewState(selection=(agent.id,), panel="inspector").at(index)
    raise SystemExit("The run has no moment at which an agent chooses a partner amid trades.")


def half_way_to_the_contract_curve(run: ViewedRun) -> ViewState:
    trading = [index for index in range(run.last_position) if run.frame_at(index).trades]
    return ViewState(panel="edgeworth", theme=LIGHT).at(trading[len(trading) // 3])


def late_in_a_taxed_day(run: ViewedRun) -> ViewState:
    trading = (n for n in range(run.last_position, 0, -1) if len(run.frame_at(n).trades) == 1)
    return ViewState(selection=(9,)).at(next(trading))


PICTURES = {
    "market.png": ("tax", late_in_a_taxed_day),
    "viewer.png": ("gains-from-trade", an_agent_choosing_a_partner),
    "edgeworth.png": ("edgeworth", half_way_to_the_contract_curve),
}
# Each example, the steps that it takes, and the step that is shown.
EXAMPLES = (
    ("Schelling", 20, 3),
    ("SugarscapeG1mt", 40, 20),
    ("BoltzmannWealth", 40, 30),
    ("ConwaysGameOfLife", 40, 20),
    ("VirusOnNetwork", 40, 10),
    ("WolfSheep", 40, 10),
    ("EpsteinCivilViolence", 20, 3),
    ("PdGrid", 20, 3),
    ("BoidFlockers", 40, 40),
    ("MultiLevelAllianceModel", 5, 5),
)
TILE = (960, 600)
PHONE, GAP = (360, 640), 24
PHONE_PLACES = "scene=4&answer=1", "scene=6", "scene=7&answer=1", "scene=4&run=1&step=156&agent=2"


def picture_of(scenario, choose_view, folder: Path) -> pygame.Surface:
    surface, loaded = new_surface((1600, 900)), load_scenario(scenario)
    record_scenario(loaded, scenario_destination(loaded, folder / scenario, level="FULL_DEBUG"))
    with RunSet.open(folder / scenario) as runs:
        draw(surface, runs, choose_view(runs.main))
    return surface


def a_quota_in_time(folder: Path) -> pygame.Surface:
    surface, loaded = new_surface((1600, 1000)), load_scenario("commons")
    record_scenario(loaded, scenario_destination(loaded, folder / "commons"))
    fork(folder / "commons", folder / "quota", at=30, set={"quota": 2}, repeats=10)
    with RunSet.open(folder / "commons", compare=folder / "quota") as runs:
        draw(surface, runs, ViewState().at(250))
    return surface


def the_loss_from_a_tax() -> pygame.Surface:
    surface = new_surface((1600, 900))
    with open_lesson(shipped_lessons()["tax"], BundledScenarios()) as lesson:
        Shot.last_frame(lesson.scenes[-2]).paint(surface)
    return surface


def a_lesson_on_a_phone(folder: Path) -> pygame.Surface:
    share(Path("gains-from-trade"), file := folder / "lesson.html")
    (width, height), shots = PHONE, []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": height}, is_mobile=True)
        for place in PHONE_PLACES:
            page.goto(f"{file.as_uri()}#{place}")
            page.wait_for_timeout(1500)
            shots.append(pygame.image.load(io.BytesIO(page.screenshot())))
    sheet = new_surface((len(shots) * (width + GAP) + GAP, height + 2 * GAP))
    sheet.fill(LIGHT.line)
    sheet.blits([(shot, (GAP + rank * (width + GAP), GAP)) for rank, shot in enumerate(shots)])
    return sheet


def the_example_economy(folder: Path) -> dict[str, pygame.Surface]:
    """Return the economy in its slump, and with the code by which a worker was let go."""
    script = Path(__file__).parents[2] / "examples" / "economy.py"
    command = [Path(sys.executable).with_name("vmt"), "record", script, "--seed", "1"]
    subprocess.run([*command, "-o", folder / "economy"], check=True)
    with open_run(folder / "economy") as run:
        step, agent = run.find("step > 100 and change(employer) and employer is None").iloc[0]
    shown = {"step": int(step), "agent": int(agent), "script": script}
    pictures = {}
    for name, options in (("economy.png", {"step": 110}), ("why.png", shown)):
        PlaybackViewer(folder / "economy", size=(1600, 900), **options).screenshot(folder / name)
        pictures[name] = pygame.image.load(folder / name)
    return pictures


def a_class_beside_its_robots(folder: Path) -> pygame.Surface:
    tables = sorted(Path(vmt_assets.__file__).with_name("class_market").glob("made-up-*"))
    result = import_files(tables[::-1], ImportOptions(), folder / "class", robots=True)
    shown = {"step": 44, "compare": result.robots, "panel": "efficiency"}
    PlaybackViewer(result.run, **shown).screenshot(folder / "class.png")
    return pygame.image.load(folder / "class.png")


def sheet_of_examples(folder: Path) -> pygame.Surface:
    width, height = TILE
    sheet = new_surface((2 * width, len(EXAMPLES) // 2 * height))
    for rank, (name, steps, shown) in enumerate(EXAMPLES):
        record_example(name, folder / name, steps)
        PlaybackViewer(folder / name, step=shown, size=TILE).screenshot(folder / "tile.png")
        sheet.blit(pygame.image.load(folder / "tile.png"), (rank % 2 * width, rank // 2 * height))
    return sheet


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        pictures = {name: picture_of(*how, Path(folder)) for name, how in PICTURES.items()}
        pictures["what-if.png"] = a_quota_in_time(Path(folder))
        pictures["lesson.png"] = the_loss_from_a_tax()
        pictures["phone.png"] = a_lesson_on_a_phone(Path(folder))
        pictures |= the_example_economy(Path(folder))
        pictures["class-market.png"] = a_class_beside_its_robots(Path(folder))
        pictures["mesa.png"] = sheet_of_examples(Path(folder))
    for name, surface in pictures.items():
        save_png(surface, Path(__file__).with_name(name))
        print(Path(__file__).with_name(name))
