import csv
import io
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.explorer.runs import BIG
from tests.recorder.queries import ENDLESS, SLOW_CALLS, busy_child_of, wait_for_end
from vmt_explorer.serving import console


def ask(client, sql, route="query"):
    return client.post(f"/api/{route}", json={"sql": sql})


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("DROP TABLE trades", "can only be read"),
        ("ATTACH '{folder}/other.db' AS other", "can only be read"),
        ("VACUUM INTO '{folder}/copy.db'", "can only be read"),
        ("PRAGMA user_version = 9", "can only be read"),
        ("SELECT 1; DELETE FROM trades", "one statement"),
        (ENDLESS.format("count(*)"), "stopped after 0.1 seconds"),
        pytest.param(SLOW_CALLS, "stopped after 0.1 seconds", id="slow calls"),
        ("SELECT zeroblob(900000000)", "larger than the limit"),
        (" \n", "no query"),
    ],
)
def test_what_is_not_plain_reading_is_refused_and_changes_nothing(
    client, village, monkeypatch, sql, words
):
    def contents():
        return {path.name: path.read_bytes() for path in village.parent.iterdir()}

    if "stopped" in words:
        monkeypatch.setattr(console, "QUERY_TIMEOUT_SECONDS", 0.1)
    before = contents()
    for route in ("query", "csv"):
        response = ask(client, sql.format(folder=village.parent.as_posix()), route)
        assert response.status_code == 400
        assert words in response.json()["error"]
    assert contents() == before


def test_a_result_that_was_cut_says_so(client, monkeypatch):
    answer = ask(client, ENDLESS.format("i")).json()
    assert (answer["rows"][-1], answer["truncated"]) == ([1000], True)
    assert not ask(client, ENDLESS.format("i") + " LIMIT 1000").json()["truncated"]
    monkeypatch.setattr(console, "MAX_CSV_ROWS", 1500)
    saved = ask(client, ENDLESS.format("i"), "csv")
    assert (saved.text.split()[-1], saved.headers["x-truncated-at"]) == ("1500", "1500")


def test_values_that_a_browser_cannot_hold_arrive_as_text(client):
    answer = ask(client, "SELECT max(agent_id), 1e999, x'00ff', NULL, 0.5 FROM agents").json()
    assert answer["rows"] == [[str(BIG), "inf", "(2 bytes)", None, 0.5]]


def test_text_in_a_csv_is_never_a_formula(client):
    saved = ask(client, """SELECT '=1+1' AS "@sum", -2 AS n, 'a,"é"' AS t""", "csv")
    rows = list(csv.reader(io.StringIO(saved.content.decode("utf-8-sig"))))
    assert rows == [["'@sum", "n", "t"], ["'=1+1", "-2", 'a,"é"']]


def test_every_example_finds_rows_and_the_schema_names_the_columns(client):
    schema = client.get("/api/schema").json()
    assert schema["examples"]
    for example in schema["examples"]:
        assert ask(client, example["sql"]).json()["rows"], example["title"]
    columns = {table["name"]: table["columns"] for table in schema["tables"]}
    assert columns["metrics"] == ["name", "step", "value"]
    assert columns["decisions"] == ask(client, "SELECT * FROM decisions LIMIT 0").json()["columns"]


def test_large_values_are_cut_by_their_bytes(client, monkeypatch):
    monkeypatch.setattr(console, "MAX_CSV_BYTES", 1_100_000)
    blobs = ENDLESS.format("zeroblob(250000)")
    saved = ask(client, blobs, "csv")
    assert (len(saved.text.split()), saved.headers["x-truncated-at"]) == (1 + 4, "4")
    shown = ask(client, blobs).json()
    assert (len(shown["rows"]), shown["truncated"]) == (2**24 // 250_000, True)


@pytest.mark.system
@pytest.mark.skipif(sys.platform != "linux", reason="It finds the query's process in /proc.")
def test_ctrl_c_ends_the_server_and_a_query_that_would_run_for_an_hour(village):
    program = """from vmt_explorer.serving import console; console.QUERY_TIMEOUT_SECONDS = 3600
from vmt_cli.main import vmt_explorer; vmt_explorer()"""
    command = [sys.executable, "-c", program, village, "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with ThreadPoolExecutor() as pool, subprocess.Popen(command, **pipes) as server:
        try:
            address, token = server.stdout.readline().split()[-1].split("?token=")
            options = {"params": {"token": token}, "timeout": 60, "trust_env": False}
            with httpx.Client(base_url=address, **options) as client:
                answer = pool.submit(ask, client, SLOW_CALLS)
                child = busy_child_of(server.pid)
                server.send_signal(signal.SIGINT)
                assert server.wait(20) == 0
                assert answer.result().status_code == 400
            assert "Traceback" not in server.stderr.read()
            wait_for_end(child)
        finally:
            server.kill()
