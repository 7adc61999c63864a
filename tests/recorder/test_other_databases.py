"""A `.vmtrec` under an older SQLite, and under DuckDB."""

import sqlite3
from contextlib import closing

import pytest

from tests.runs import debug_of, record_scenario

VIEWS = ["decisions", "options", "events", "partnerships"]


def rows_of(stem, sql):
    with closing(sqlite3.connect(debug_of(stem))) as connection:
        return connection.execute(sql).fetchall()


def test_a_limit_of_999_variables_loses_no_row(tmp_path, monkeypatch):
    connect = sqlite3.connect

    def limited(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        return connection

    record_scenario("market", tmp_path / "usual", steps=40, level="FULL_DEBUG")
    monkeypatch.setattr(sqlite3, "connect", limited)
    record_scenario("market", tmp_path / "limited", steps=40, level="FULL_DEBUG")
    assert rows_of(tmp_path / "limited", "SELECT count(*) FROM decisions") == [(40 * 50,)]
    for view in VIEWS:
        sql = f"SELECT * FROM {view}"
        assert set(rows_of(tmp_path / "limited", sql)) == set(rows_of(tmp_path / "usual", sql))


@pytest.mark.parametrize("view", ["events", "partnerships"])
def test_a_filter_on_step_is_a_look_up(recorded_pair, view):
    plan = rows_of(recorded_pair, f"EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE step = 9")
    assert {row[3] for row in plan if row[3].startswith("SCAN")} <= {f"SCAN {view}"}


@pytest.mark.parametrize("view", [*VIEWS, "attributes", "links", "model_values"])
def test_duckdb_can_parse_the_view_as_it_does_on_attaching(recorded_pair, view):
    duckdb = pytest.importorskip("duckdb")
    ((text,),) = rows_of(recorded_pair, f"SELECT sql FROM sqlite_master WHERE name = '{view}'")
    assert len(duckdb.extract_statements(text)) == 1
