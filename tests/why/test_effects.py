"""A script that is run again leaves the disk alone, and one that cannot be is refused clearly."""

import shutil
import socket

import pytest

from tests.why.scripts import TOWN, record_script
from vmt_recorder.replay.compiled_writers import has_write_restriction

MESSY = TOWN.replace(
    "# Before the loop",
    """
import glob, os, pathlib, shutil, sqlite3, tempfile
import numpy
import matplotlib; matplotlib.use('agg')
import matplotlib.pyplot as plt
os.remove("stale.txt")
shutil.rmtree("plots", ignore_errors=True)
os.mkdir("plots")
pathlib.Path("settings.tmp").write_text("0.25")
os.replace("settings.tmp", "settings.txt")
town.grant = float(open("settings.txt").read())
for number in range(2):
    pathlib.Path(f"plots/{number}.part").touch()
town.treasury += len(parts := glob.glob("plots/*.part"))
for part in parts:
    os.remove(part)
with tempfile.NamedTemporaryFile() as spare:
    spare.write(b"spare")
plt.plot([1, 2])
plt.savefig("plots/first.png")
database = sqlite3.connect("results.db")
database.execute("CREATE TABLE IF NOT EXISTS days (treasury)")
print("Starting")
""",
).replace(
    "# After each step",
    """with open("results.csv", "a") as file:
        file.write(f"{day},{town.treasury}\\n")
    database.execute("INSERT INTO days VALUES (?)", [town.treasury])
    database.commit()
    numpy.savetxt("money.txt", [person.money for person in town.people])
    pathlib.Path("precious.txt").unlink(missing_ok=True)
""",
)


def disk(folder):
    files = (path for path in folder.rglob("*") if not path.name.startswith("fork."))
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_why_and_fork_write_and_delete_nothing_and_print_none_of_the_scripts_output(vmt, tmp_path):
    (tmp_path / "stale.txt").touch()
    record_script(tmp_path, MESSY)
    (tmp_path / "precious.txt").write_text("Made after the recording.")
    before = disk(tmp_path)
    assert {".csv", ".png", ".db"} <= {path.suffix for path in before}
    status, said, _ = vmt("why", "run", "--step", 15, "--agent", 2, "--script", "model.py")
    assert (status, "person.money += self.grant" in said, "Starting" in said) == (0, True, False)
    assert (
        vmt("fork", "run", "--at", 5, "--set", "grant=2", "--script", "model.py", "-o", "fork")[0]
        == 0
    )
    assert disk(tmp_path) == before


@pytest.fixture
def why_with(recorded_town, vmt, tmp_path, monkeypatch):
    """Asks about step 15 of the town, with one part of its script replaced."""
    shutil.copytree(recorded_town, tmp_path, dirs_exist_ok=True)

    def why_with(old, new):
        (tmp_path / "model.py").write_text(TOWN.replace(old, new))
        return vmt("why", "run", "--step", 15, "--agent", 2, "--script", "model.py")

    return why_with


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "# After each step",
            "town.people[3].money += day == 6",
            "drifts from it at step 8:",
        ),
        ("TAX = 0.25", "TAX = 0.3", "model.py has changed since the run was recorded"),
        ("# Before the loop", "input('How many?')", "tries to ask for input, at model.py:28"),
        (
            "# Before the loop",
            "import os; os.system('echo > made')",
            "tries to start another process",
        ),
        ("# Before the loop", "import no_such_package", "needs no_such_package, at model.py:28"),
        ("# After each step", "1 / (day - 3)", "failed after step 4, at model.py:31: ZeroDivision"),
        ("range(20)", "range(9)", "ended after step 9, but the recording goes on"),
        ("# Before the loop", "def (", "SyntaxError"),
    ],
)
def test_a_script_that_cannot_give_the_run_gives_a_message_and_no_explanation(
    why_with, tmp_path, old, new, message
):
    status, said, error = why_with(old, new)
    assert (status, said, "Traceback" in error) == (2, "", False)
    assert message in error
    assert not (tmp_path / "made").exists()


def test_a_parquet_file_is_written_to_the_scratch_folder_and_read_back(why_with, tmp_path):
    pytest.importorskip("pyarrow")
    (tmp_path / "days.parquet").write_text("The user's own.")
    write = "import pandas as pd; pd.DataFrame({'day': [7]}).to_parquet('days.parquet'); "
    read = "assert pd.read_parquet('days.parquet').day[0] == 7"
    assert why_with("# Before the loop", write + read)[0] == 0
    assert (tmp_path / "days.parquet").read_text() == "The user's own."


@pytest.mark.skipif(not has_write_restriction(), reason="needs Linux with Landlock")
def test_a_write_by_unknown_compiled_code_is_refused(why_with, tmp_path):
    write = "import ctypes; assert ctypes.CDLL(None).creat(b'made', 0o644) == -1"
    assert why_with("# Before the loop", write)[0] == 0
    assert not (tmp_path / "made").exists()


def test_a_connection_is_refused_before_it_is_made(why_with):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        assert "tries to open a connection" in why_with("# Before the loop", connect)[2]
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_script_that_never_ends_is_stopped_with_the_place_where_it_is(why_with, monkeypatch):
    monkeypatch.setenv("VMT_REPLAY_TIMEOUT", "5")
    status, _, error = why_with("# After each step", "while day == 4: pass")
    assert (status, "the end of step 6 in 5 seconds, and was stopped, at model.py:31" in error) == (
        2,
        True,
    )


def test_an_edit_that_changes_no_step_is_allowed_and_mentioned(why_with):
    status, said, _ = why_with("# Before the loop", "print('A new line')")
    assert (status, "but giving the same steps: model.py" in said) == (0, True)


def test_a_script_that_does_not_repeat_is_named_with_its_first_different_step(vmt, tmp_path):
    record_script(
        tmp_path,
        TOWN.replace(
            "# After each step", "import os; town.people[1].money += (day == 7) * os.getpid()"
        ),
    )
    status, said, error = vmt(
        "why", "run", "--step", 15, "--value", "money", "--script", "model.py"
    )
    assert (status, said) == (2, "")
    assert "at step 9:" in error
    assert "does not repeat, although its code is unchanged" in error


def test_random_identifiers_and_an_excluded_value_do_not_stop_an_explanation(vmt, tmp_path):
    edit = (
        "import os, uuid; town.people[0].loan = f'L-{uuid.uuid4()}'; town.host = str(os.getpid())"
    )
    record_script(tmp_path, TOWN.replace("# After each step", edit))
    question = "why", "run", "--step", 15, "--agent", 2, "--script", "model.py"
    assert "add --exclude host" in vmt(*question)[2]
    status, said, _ = vmt(*question, "--exclude", "host")
    assert (status, "random UUIDs, which are not compared: loan." in said) == (0, True)


def test_no_code_runs_unless_it_is_named(why_with, vmt):
    status, said, advice = vmt("why", "run", "--step", 15, "--agent", 2)
    assert (status, "Its money went from" in said, "model.py" in said) == (0, True, False)
    assert "--script model.py" in advice
    assert vmt("why", "run", "--step", 15, "--value", "money")[0] == 2
