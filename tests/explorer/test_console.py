import csv
import io

import pytest

from tests.explorer.runs import BIG
from vmt_explorer.serving import console

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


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
        ("SELECT zeroblob(900000000)", "larger than the limit"),
        (" \n", "no query"),
    ],
)
def test_what_is_not_plain_reading_is_refused_and_changes_nothing(
    client, village, monkeypatch, sql, words
):
    def contents():
        return {path.name: path.read_bytes() for path in village.parent.iterdir()}

    monkeypatch.setattr(console, "SECONDS", 0.1)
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
    monkeypatch.setattr(console, "MOST_ROWS_SAVED", 1500)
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
