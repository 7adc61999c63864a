"""A sweep never mixes two models, and resumes when only seeds or values were added."""

import importlib
import json
import sqlite3
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from textwrap import dedent

import pytest

from tests.runs import ROOT, run_program
from tests.sweeps.simulations import stamps, table_in
from vmt_recorder import RecordingError
from vmt_recorder.sweeps.fingerprint import fingerprint

FILES = {
    "study_rules.py": """
        import functools
        BONUS = 0
        UNUSED = 0

        @functools.cache
        def bonus():
            return BONUS

        def by_name():
            return 0
        """,
    "study_late.py": "LATE = 0",
    "rate.txt": "0",
    "study.py": '''
        import os
        from dataclasses import dataclass
        from pathlib import Path
        import numpy as np
        import study_rules
        from tests.sweeps.simulations import Swaps, SwapsAdapter
        from vmt_recorder import run_sweep

        WEIGHTS, TAGS = np.array([0.0, 0.0]), {"a", "b", "c"}
        seeds = [1, 2, 3]

        @dataclass(frozen=True)
        class Costs:
            fixed: int = 0

            @property
            def total(self):
                return self.fixed + 0

        class Adapter(SwapsAdapter):
            def trades(self):
                return () if self.host.seed == -1 else super().trades()

        def flat():
            return 0

        def steep():
            return 5

        def maker(closed):
            def build(seed, rule, default=0):
                """A model."""
                from study_late import LATE
                extra = closed + default + WEIGHTS[1] + len(TAGS) - 3 + Costs().total + LATE
                extra += study_rules.bonus() + getattr(study_rules, "by_" + str("name"))()
                extra += int(Path("rate.txt").read_text()) + rule()
                model = Swaps(seed, gain=1 + extra * (seed == 3) + int(os.environ.get("GAIN", 0)))
                model.seeds = 1
                return model
            return build

        def drive(model, seed):
            for _ in range(2 + 0 * (seed == 3)):
                model.step()

        def main(executor=None):
            return run_sweep(
                maker(0), "runs", steps=drive, seeds=seeds, vary={"rule": [flat]}, adapter=Adapter,
                metrics={"score": lambda model: 0 * (model.seed == 3)}, executor=executor,
            )
        ''',
}
RUNS = Path("runs")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, text in FILES.items():
        Path(name).write_text(dedent(text))


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def study():
    """Run the study with its files imported afresh, as a new session would."""
    importlib.invalidate_caches()
    try:
        with ThreadPoolExecutor(1) as executor:
            return importlib.import_module("study").main(executor)
    finally:
        for name in FILES:
            sys.modules.pop(Path(name).stem, None)


def welfare():
    return [float(row["welfare"]) for row in table_in(RUNS)]


def forget_the_fingerprint():
    """Leave the database as release 1.1 wrote it."""
    with closing(sqlite3.connect(RUNS / ".sweep.db")) as database, database:
        database.execute("DROP TABLE models")
        database.execute("REPLACE INTO sweep VALUES ('factory', 'maker.<locals>.build')")
        for name, text in database.execute("SELECT * FROM runs").fetchall():
            note = {key: value for key, value in json.loads(text).items() if key != "model"}
            database.execute("UPDATE runs SET note = ? WHERE name = ?", (json.dumps(note), name))


# Each edit changes only the run of seed 3, which is not the one that is run again as a sample.
@pytest.mark.parametrize(
    ("file", "old", "new", "part"),
    [
        ("study.py", "closed + default", "1 + closed + default", "the factory"),
        ("study.py", "maker(0)", "maker(1)", "the factory"),
        ("study.py", "default=0", "default=1", "the factory"),
        ("study.py", "[0.0, 0.0]", "[0.0, 1.0]", "study.WEIGHTS"),
        ("study.py", '"c"}', '"c", "d"}', "study.TAGS"),
        ("study.py", "int = 0", "int = 1", "study.Costs"),
        ("study.py", "self.fixed + 0", "self.fixed + 1", "study.Costs"),
        ("study.py", "flat():\n    return 0", "flat():\n    return 1", "the value rule="),
        ("study.py", "2 + 0 *", "2 + 1 *", "the steps function"),
        ("study.py", "model: 0 *", "model: 1 *", "the metric score"),
        ("study.py", "seed == -1", "seed == 3", "the adapter"),
        ("study_rules.py", "BONUS = 0", "BONUS = 1", "study_rules.BONUS"),
        ("study_rules.py", "return 0", "return 1", "study_rules.by_name"),
        ("study_late.py", "0", "1", "the file study_late.py"),
        ("rate.txt", "0", "1", "the file rate.txt"),
    ],
)
def test_an_edit_is_named_and_adds_nothing_to_the_table(file, old, new, part):
    study()
    before = table_in(RUNS), stamps(RUNS).keys()
    edit(file, old, new)
    edit("study.py", "[1, 2, 3]", "[1, 2, 3, 4]")
    with pytest.raises(
        RecordingError, match=rf"seed=3.* is run again.*changed since \(in .*{part}"
    ):
        study()
    assert (table_in(RUNS), stamps(RUNS).keys()) == before


def test_new_seeds_values_comments_and_unused_code_keep_the_finished_runs(capsys):
    study()
    before = stamps(RUNS)
    edit("study.py", "[1, 2, 3]", "[1, 2, 3, 4]\n\n# More seeds.\nprint(len(TAGS))")
    edit("study.py", "[flat]", "[flat, steep]")
    edit("study.py", "A model.", "The model.")
    assert (study().reused, capsys.readouterr().err) == (3, "")
    assert before.items() <= stamps(RUNS).items()
    assert welfare() == [3, 4, 5, 6, 3, 4, 15, 6]


def test_an_edit_that_changes_no_result_is_checked_once_and_then_trusted(capsys):
    study()
    edit("study.py", "model.seeds = 1", "model.seeds = 2")
    assert study().reused == 3
    assert "Running 3 earlier runs again as a check" in capsys.readouterr().err
    assert (study().reused, capsys.readouterr().err, welfare()) == (3, "", [3, 4, 5])


def test_the_sweep_goes_on_when_the_edit_is_taken_back():
    study()
    edit("rate.txt", "0", "1")
    with pytest.raises(RecordingError, match="welfare is 7 in place of 5"):
        study()
    edit("rate.txt", "1", "0")
    assert (study().reused, welfare()) == (3, [3, 4, 5])


def test_earlier_runs_that_are_not_asked_for_do_not_join_those_of_an_edited_model():
    study()
    edit("rate.txt", "0", "1")
    edit("study.py", "[1, 2, 3]", "[4]")
    study()
    assert (welfare(), len(stamps(RUNS))) == ([6], 4)


def test_an_input_that_no_fingerprint_sees_is_found_by_running_again(monkeypatch):
    study()
    monkeypatch.setenv("GAIN", "10")
    edit("study.py", "[1, 2, 3]", "[4]")
    with pytest.raises(RecordingError, match="welfare is 23 in place of 3"):
        study()
    assert welfare() == [3, 4, 5]


def test_a_file_that_is_edited_during_the_sweep_gives_no_mixed_table():
    edit("study.py", "extra * (seed == 3)", "extra")
    rewrite = 'lambda done, _: done == 1 and Path("rate" + str(".txt")).write_text("1")'
    edit("study.py", "executor=executor", f"executor=executor, on_progress={rewrite}")
    with pytest.raises(RecordingError, match=r"During the sweep, the file rate\.txt changed"):
        study()
    assert table_in(RUNS) == []


def test_a_log_that_the_runs_write_is_no_edit(capsys):
    log = 'with open("log.txt", "a") as log: log.write("x")'
    edit("study.py", "model.seeds = 1", log)
    for _ in range(3):
        study()
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("model: 0 * (model.seed == 3)", "model: int.from_bytes(os.urandom(6))", ""),
        ("gain=1 +", "gain=int.from_bytes(os.urandom(4)) +", "does not follow its seed"),
    ],
)
def test_a_timing_or_a_model_that_ignores_its_seed_still_resumes(capsys, old, new, said):
    edit("study.py", old, new)
    study()
    edit("study.py", "[1, 2, 3]", "[1, 2, 3, 4]")
    assert study().reused == 3
    assert said in capsys.readouterr().err


def test_a_folder_without_a_fingerprint_is_checked_in_full(capsys):
    study()
    forget_the_fingerprint()
    assert study().reused == 3
    assert "does not say which code made its runs" in capsys.readouterr().err
    forget_the_fingerprint()
    edit("rate.txt", "0", "1")
    with pytest.raises(RecordingError, match=r"seed=3.* is run again"):
        study()
    assert (welfare(), len(stamps(RUNS))) == ([3, 4, 5], 3)


def test_a_released_sweep_resumes_although_its_mean_price_was_geometric():
    metadata = "    def metadata(self):\n        return super().metadata() | {'minor_version': 1}\n"
    edit("study.py", "    def trades(self):", f"{metadata}    def trades(self):")
    study()
    forget_the_fingerprint()
    with closing(sqlite3.connect(RUNS / ".sweep.db")) as database, database:
        database.execute("UPDATE runs SET note = json_set(note, '$.measures.mean_price', 1.414)")
    edit("study.py", metadata, "")
    assert study().reused == 3
    assert {row["mean_price"] for row in table_in(RUNS)} == {"1.5"}


def test_the_engine_version_is_in_the_fingerprint_of_the_bundled_economy(monkeypatch):
    import vmt_sim

    roots = {"the factory": lambda: vmt_sim.SimulationCoordinator}
    before = fingerprint(roots)
    monkeypatch.setattr(vmt_sim, "ENGINE_VERSION", -1)
    assert dict(fingerprint(roots).items() - before.items()) == {"the version of vmt_sim": "-1"}


def test_cycles_and_values_that_cannot_be_copied_have_a_fingerprint():
    class Node:
        pass

    nodes = [Node() for _ in range(20)]
    for node in nodes:
        node.neighbours, node.lock, node.gone = set(nodes), threading.Lock(), weakref.proxy(Node())
    before = fingerprint({"graph": nodes})
    assert fingerprint({"graph": nodes}) == before
    nodes[7].weight = 2
    assert fingerprint({"graph": nodes}) != before


@pytest.mark.system
def test_a_value_that_is_changed_in_a_session_is_noticed(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    typed = """
from tests.sweeps.simulations import Swaps, SwapsAdapter
from vmt_recorder import RecordingError, run_sweep
def build(seed): return Swaps(seed, gain=GAIN if seed == 2 else 1)

for GAIN in (1, 10):
    try:
        run_sweep(build, "runs", steps=2, seeds=[1, 2], adapter=SwapsAdapter)
    except RecordingError as error:
        open("error.log", "w").write(str(error))
"""
    run_program("python", "-", input=typed)
    assert (
        "welfare is 22 in place of 4. The model has changed since (in GAIN)"
        in Path("error.log").read_text()
    )


@pytest.mark.system
def test_a_script_resumes_in_new_processes_whatever_their_hash_seed(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    Path("study.py").write_text(Path("study.py").read_text() + 'if __name__ == "__main__": main()')
    for hash_seed in ("1", "2"):
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        before = stamps(RUNS)
        run_program("python", "-B", "study.py")
        edit("study.py", "[1, 2, 3", "[1, 2, 3, 4")
    assert before.items() < stamps(RUNS).items()
