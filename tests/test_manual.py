"""The manual's examples run, and its links lead somewhere."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from tests.runs import ROOT, debug_of, installed, record_scenario, run_program

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BUILD = """
import random
from vmt_recorder import SimulationReplay
from vmt_sim import SimulationCoordinator, load_scenario
def build_my_simulation():
    return SimulationCoordinator.from_config(load_scenario("edgeworth"))
model = build_my_simulation()
"""
MINE = """
from vmt_recorder import record
with record(model, "runs/mine"):
    rng = random.Random(7)
    for _ in range(500):
        model.step(rng)
"""


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, flags=re.DOTALL | re.MULTILINE)


def run_script(folder, *parts):
    (folder / "example.py").write_text("\n".join(parts), encoding="utf-8")
    result = run_program("python", "example.py", cwd=folder)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.system
@pytest.mark.parametrize(
    "page",
    [
        "README",
        "docs/adapters",
        "docs/models",
        "docs/python",
        "docs/economy",
        "docs/figures",
        "docs/what-if",
    ],
)
def test_the_python_of_a_page_runs(page, tmp_path):
    assert blocks(f"{page}.md", "python")
    run_script(tmp_path, *blocks(f"{page}.md", "python"))


@pytest.mark.system
def test_the_recording_page_runs_with_its_pytest_example(tmp_path):
    (tmp_path / "test_page.py").write_text(
        "\n".join(blocks("docs/recording.md", "python")), "utf-8"
    )
    assert "1 passed" in run_program("python", "-m", "pytest", cwd=tmp_path).stdout


@pytest.mark.system
def test_the_debugging_page_compares_and_replays(tmp_path):
    for name, seed in (("before", 1), ("after", 2)):
        record_scenario("market", tmp_path / name, steps=2, seed=seed)
    printed = run_script(
        tmp_path, BUILD, MINE, *blocks("docs/debugging.md", "python"), "print(simulation.steps)"
    )
    assert printed.endswith("500\n")


@pytest.mark.system
def test_the_sweep_example_runs(tmp_path):
    example = blocks("docs/sweeps.md", "python")[0].replace("range(1, 21)", "range(1, 3)")
    assert len(run_script(tmp_path, example).splitlines()) == 2


@pytest.mark.system
def test_the_remote_examples_reach_a_collector(tmp_path, monkeypatch):
    monkeypatch.setenv("VMT_COLLECT_TOKEN", "a-token-for-this-test")
    command = [installed("vmt"), "collect", tmp_path / "inbox", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            found = (re.search(r"127\.0\.0\.1:\d+", line) for line in server.stdout)
            address = next(filter(None, found))[0]
            examples = [
                b.replace("127.0.0.1:8080", address) for b in blocks("docs/remote.md", "python")
            ]
            assert "trial-7" in run_script(tmp_path, BUILD, *examples)
        finally:
            server.terminate()
    assert len(list((tmp_path / "inbox").glob("*.vmt*"))) == 3


def test_the_class_market_page_goes_from_its_tables_to_the_debrief(vmt):
    page = (ROOT / "docs/class-market.md").read_text("utf-8")
    for command in "".join(blocks("docs/class-market.md", "sh")).splitlines():
        if command.startswith("vmt "):
            status, said, problem = vmt(*command.split()[1:])
            assert status == 0, problem
            assert all(line.strip() in page for line in re.findall(r"^1 .*", said, re.MULTILINE))
    assert {"prices.pdf", "efficiency.pdf", "class.html"} <= {p.name for p in Path().iterdir()}


def test_the_sql_examples_give_rows(recorded_pair):
    statements = "".join(blocks("docs/formats/vmtrec.md", "sql")).splitlines()
    with closing(sqlite3.connect(debug_of(recorded_pair))) as connection:
        assert [bool(connection.execute(sql).fetchall()) for sql in statements] == [True, True]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), flags=re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.system
def test_the_sweep_over_taxes_draws_a_laffer_curve_and_a_loss_like_a_square(tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    (command,) = [b for b in blocks("docs/markets.md", "sh") if b.startswith("vmt sweep")]
    words = command.replace("1..20", "1..2").split()
    assert "tax_revenue" in run_program(*words, cwd=tmp_path).stdout
    script = *blocks("docs/markets.md", "python"), "print(means.to_json(orient='split'))"
    table = json.loads(run_script(tmp_path, *script))
    taxes, (revenue, loss) = np.array(table["index"]), np.array(table["data"]).T
    assert (tmp_path / "laffer.pdf").stat().st_size > 1000
    assert (revenue[0], revenue[-1]) == (0, 0)
    assert 60 <= taxes[revenue.argmax()] <= 100
    middle = (taxes >= 60) & (taxes <= 140)
    assert 1.7 <= np.polyfit(np.log(taxes[middle]), np.log(loss[middle]), 1)[0] <= 2.5
