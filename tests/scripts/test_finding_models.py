"""Which objects of a script `vmt record` takes for models, and what it says if there are none."""

import hashlib
from pathlib import Path

import pytest

from tests.scripts.models import TOWN, metadata, recorded_stems, total_money, with_town
from vmt_recorder import RecordingError

THREE_STEPS = "town = Town()\nfor _ in range(3):\n    town.step()\n"
FIRMS = """
class Firm:
    def __init__(self):
        self.workers = [Person(0)]

    def step(self):
        self.workers[0].money += 1

firms = [Firm(), Firm()]
"""


@pytest.mark.parametrize(
    "source",
    [
        TOWN + THREE_STEPS,
        (TOWN + THREE_STEPS).replace("step", "next_period"),
        with_town("step = Town().step\nstep(); step(); step()"),
        with_town("town = Town()\nfor _ in range(3): Town.step(town)"),
        with_town("""
            class Eager(Town):
                def __init__(self):
                    super().__init__()
                    self.update()
                    for _ in range(3):
                        self.step()

                def update(self):
                    pass

                def step(self):
                    super().step()
            Eager()
        """),
        with_town("""
            import functools
            calls = []
            def logged(method):
                @functools.wraps(method)
                def wrapper(self):
                    calls.append(1)
                    return method(self)
                return wrapper

            def main():
                class Local(Town):
                    @logged
                    def step(self):
                        Town.step(self)
                town = Local()
                for _ in range(3):
                    town.step()
            main()
            assert len(calls) == 3
        """),
        with_town("""
            import asyncio
            class Waiting(Town):
                async def step(self):
                    Town.step(self)
            async def main(town):
                for _ in range(3):
                    await town.step()
            asyncio.run(main(Waiting()))
        """),
    ],
    ids=["plain", "named", "saved", "unbound", "in init", "decorated", "async"],
)
def test_a_model_is_recorded_from_before_its_first_step(record_script, source):
    record_script(source)
    assert recorded_stems() == ["run"]
    assert total_money() == [0, 2, 4, 6]


def test_agents_run_their_own_code_again_once_the_model_is_found(record_script):
    check = "assert Person.step.__code__.co_name == 'step'"
    record_script(TOWN + "assert Person.step.__code__.co_name != 'step'\n" + THREE_STEPS + check)


def test_the_users_files_are_hashed_by_relative_name_even_if_imported_late(record_script):
    Path("places").mkdir()
    files = {"places/__init__.py": "", "places/town.py": TOWN, "late.py": "x = 1\n"}
    for name, source in files.items():
        Path(name).write_text(source, encoding="utf-8")
    files["model.py"] = f"from places.town import Town\n{THREE_STEPS}import late, this"
    record_script(files["model.py"])
    assert total_money() == [0, 2, 4, 6]
    hashes = {name: hashlib.sha256(source.encode()).hexdigest() for name, source in files.items()}
    assert metadata()["script"]["sources"] == hashes


def test_an_installed_model_is_found_and_is_not_hashed(record_script):
    Path("site-packages").mkdir()
    Path("site-packages/published.py").write_text(TOWN.replace("Town", "Economy"), "utf-8")
    imports = (
        "import sys; sys.path.append('site-packages')\nfrom published import Economy as Town\n"
    )
    record_script(imports + THREE_STEPS)
    assert total_money() == [0, 2, 4, 6]
    assert list(metadata()["script"]["sources"]) == ["model.py"]


def test_arguments_are_stored_without_credentials_or_the_home_folder(record_script):
    home = Path.home()
    given = ["--api-key", "hunter2", "--password=abc", "--token", "ETH", "-n", "5", f"{home / 'a'}"]
    record_script(TOWN + THREE_STEPS, arguments=given)
    hidden = ["--api-key", "[redacted]", "--password=[redacted]"]
    assert metadata()["script"]["arguments"] == [*hidden, *given[3:7], str(Path("~/a"))]


def test_models_that_step_in_turn_get_a_recording_each(record_script):
    said = record_script(
        with_town("""
            baseline, reform = Town(0), Town(100)
            for _ in range(2):
                for town in (baseline, reform):
                    town.step()
        """)
    )
    assert (total_money("run"), total_money("run-2")) == ([0, 2, 4], [200, 202, 204])
    assert "run-2: Town, 2 steps" in said


def test_a_reset_starts_another_recording(record_script):
    record_script(
        with_town("""
            class Episodes(Town):
                def reset(self, money):
                    self.__init__(money)
            town = Episodes()
            for money in (10, 20):
                town.reset(money)
                town.step()
        """)
    )
    assert (total_money("run"), total_money("run-2")) == ([20, 22], [40, 42])


def test_only_so_many_models_are_recorded_and_the_script_goes_on(record_script, monkeypatch):
    monkeypatch.setattr("vmt_recorder.scripts.recording.MAX_RUNS", 2)
    said = record_script(with_town("for n in range(5): Town(n).step()\nopen('done', 'w').close()"))
    assert recorded_stems() == ["run", "run-2"]
    assert "Only the first 2 runs were recorded" in said
    assert Path("done").exists()


def test_a_model_inside_anothers_step_is_no_run_of_its_own(record_script):
    record_script(
        with_town("""
            class Planner(Town):
                def step(self):
                    Town(50).step()
                    super().step()
            Planner().step()
        """)
    )
    assert (recorded_stems(), total_money()) == (["run"], [0, 2])


def test_force_replaces_a_scripts_later_runs_but_not_a_run_that_the_user_named(record_script):
    record_script(with_town("Town(50).step()"), "run-2")
    for money in (1, 2):
        record_script(with_town(f"Town().step(); Town({money}).step()"), force=True)
    assert recorded_stems() == ["run", "run-2", "run-3"]
    assert (total_money("run-2"), total_money("run-3")) == ([100, 102], [4, 6])


def test_an_existing_run_is_refused_before_the_script_runs(record_script):
    record_script(TOWN + THREE_STEPS)
    with pytest.raises(RecordingError, match="--force"):
        record_script("open('ran', 'w').close()")
    assert not Path("ran").exists()
    record_script("pass", force=True)
    assert total_money() == [0, 2, 4, 6]


def test_the_default_name_is_the_scripts_wherever_it_moves_and_is_never_reused(record_script):
    record_script(TOWN + THREE_STEPS, None)
    folder = Path("sim_runs").absolute()
    said = record_script(f"import os; os.chdir('sim_runs')\n{TOWN}{THREE_STEPS}", None)
    assert recorded_stems(folder) == ["model", "model-2"]
    assert "model-2" in said.partition("vmt-playback")[2]


def test_a_script_that_raises_leaves_the_steps_that_it_finished(record_script):
    with pytest.raises(AttributeError):
        record_script(f"{TOWN}{THREE_STEPS}town.people.append(None)\ntown.step()")
    assert total_money() == [0, 2, 4, 6]


def test_an_agent_that_holds_others_is_not_taken_for_the_model(record_script):
    loop = "def day():\n    for firm in firms: firm.step()\nfor t in range(3): day()"
    said = record_script(TOWN + FIRMS + loop, None)
    assert not Path("sim_runs").exists()
    for way_out in ("`--every day`", "record_frames", "`--every Firm.step`"):
        assert way_out in said


def test_agents_that_step_beside_the_model_are_pointed_out(record_script):
    loop = "town = Town()\nfor _ in range(2):\n    for firm in firms: firm.step()\n    town.step()"
    assert "also calls Firm.step()" in record_script(TOWN + FIRMS + loop)
    assert "also calls" not in record_script(f"{TOWN}{FIRMS}firms[0].step()\n{THREE_STEPS}", "b")


def test_a_model_whose_agents_are_born_later_is_found(record_script):
    source = with_town("""
        class Village:
            def __init__(self):
                self.people = []
            def step(self):
                self.people.append(Person(1))
        village = Village()
        for _ in range(3):
            village.step()
    """)
    assert "starts after 1 call of Village.step()" in record_script(source)
    assert total_money() == [1, 2, 3]
    assert "starts after" not in record_script(source.replace("Village", "VillageModel"), "b")
    assert metadata("b")["num_agents"] == 0


@pytest.mark.parametrize("warm_up", [0, 1])
def test_a_script_that_records_itself_gets_its_own_files_and_the_seed(record_script, warm_up):
    said = record_script(
        with_town(f"""
            from vmt_recorder import record
            town = Town()
            for _ in range({warm_up}):
                town.step()
            with record(town, "own"):
                town.step()
            town.step()
        """)
    )
    assert recorded_stems() == ["own", "run"][: 1 + warm_up]
    assert total_money("own") == [2 * warm_up, 2 * warm_up + 2]
    assert metadata("own")["script"]["seed"] == 7
    assert "records a model itself" in said
