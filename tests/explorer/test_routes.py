import os
import re
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient

from tests.explorer.runs import BEARER, BIG, MARKUP, STEPS, TOKEN, record_frames, record_village
from tests.runs import copy_pair
from vmt_cli.explorer import open_pager
from vmt_explorer.content import frame_data as frame_content
from vmt_explorer.content.legend import MAX_LOOKS
from vmt_explorer.content.overlays import differing_ids
from vmt_explorer.content.series import MAX_SERIES_POINTS, series_to_json
from vmt_explorer.serving import server
from vmt_explorer.serving.app import create_app
from vmt_recorder import (
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackRecorder,
    PlaybackResourceState,
    TradeRecord,
)
from vmt_recorder.formats.vmtplay.block import Block
from vmt_recorder.run.series import Series

DOCS = Path(__file__).parents[2] / "docs" / "explorer.md"


@pytest.fixture(params=["both files", ".vmtrec", ".vmtplay"])
def any_client(request, client_of, village, alone):
    return client_of(village if request.param == "both files" else alone(request.param))


def test_either_file_alone_gives_the_world_its_series_and_its_events(any_client):
    def get(route):
        return any_client.get(f"/api/{route}").json()

    frame = get("frames?first=30&last=31")["frames"][0]
    places = zip(*(frame["agents"][name] for name in ("id", "x", "y")), strict=True)
    assert set(places) == {("7", 0, 0), (str(BIG), 2, 4), (str(BIG - 1), 8, 3)}
    assert (frame["resources"]["x"], frame["phase"]) == ([9], "Dawn")
    assert frame["trades"][0]["gains"] == ["+1", "+0.50"]
    assert [trade["step"] for trade in get("frames?first=101&last=101")["earlier_trades"]] == [
        30,
        100,
    ]
    assert get("utility?agent=7&first=4&last=6")["values"] == [2, 2.5, 3]
    assert get("series?first=19&last=20")["agent_count"]["values"] == [2, 3]
    assert [get(f"event?step={step}")["step"] for step in (0, 30, 60)] == [20, 60, 100]
    assert get(f"event?step=100&agent={BIG}&backwards=true")["step"] == 30
    assert get("event?step=100") == {
        "step": None,
        "none": "There is no later trade, birth or death.",
    }
    account = get("account?step=30&agent=7")
    assert account["what"] == f"Traded 3 figs for 2 {MARKUP} with {MARKUP}."
    assert get(f"account?step=60&agent={BIG - 1}") is None
    assert get(f"absence?step=70&agent={BIG - 1}")["text"] == f"Agent {BIG - 1} died at step 60."
    assert get("absence?step=70&agent=7") is None


def test_the_history_of_an_overlay_lists_what_it_counts(any_client):
    def history(overlay):
        return any_client.get(f"/api/history?overlay={overlay}").json()

    assert history("network") == {"steps": [30, 100], "rows": [["7", str(BIG)]] * 2}
    assert history("trade-map") == {"steps": [30, 30, 100, 100], "rows": [[0, 0], [2, 4]] * 2}
    assert history("visits")["rows"].count([8, 3]) == 40
    assert "overlay: " in history("ids")["error"]


def test_agents_differ_between_two_runs_only_at_steps_that_both_have(tmp_path):
    def record(name, steps, speed):
        def agents_at(step):
            return [PlaybackAgentState(1, 0, 0), PlaybackAgentState(BIG, speed * step, 1)]

        return open_pager(record_frames(tmp_path / name, steps, agents_at))

    with record("slow", range(5), 1) as slow, record("fast", (0, 1, 3, 4), 2) as fast:
        assert differing_ids(slow.run, fast.run, 0, 3) == {0: [], 1: [str(BIG)], 3: [str(BIG)]}


def test_a_run_without_decisions_says_why_it_has_no_reasons_and_no_sql(client_of, alone):
    client = client_of(alone(".vmtplay"))
    assert client.get("/api/account?step=5&agent=7").json()["why"] is None
    assert ".vmtrec" in client.get("/api/run").json()["no_decisions"]
    assert ".vmtrec" in client.post("/api/query", json={"sql": "SELECT 1"}).json()["error"]


def test_a_summary_alone_has_charts_and_says_why_it_has_no_world(client_of, tmp_path):
    record_village(tmp_path / "brief", "SUMMARY").with_suffix(".vmtplay").unlink()
    client = client_of(tmp_path / "brief")
    assert "SUMMARY" in client.get("/api/frames?first=0&last=0").json()["frames"][0]["problem"]
    assert sum(client.get("/api/series").json()["trade_count"]["values"]) == 2
    assert "only totals" in client.get("/api/run").json()["notice"]
    assert "not known" in client.get("/api/event?step=0&agent=7").json()["error"]
    assert "only totals" in client.get("/api/absence?step=0&agent=7").json()["text"]
    assert client.get("/api/event?step=30").json()["step"] == 60
    assert "number of agents" in client.get("/api/event?step=100").json()["none"]


def test_numbers_that_json_cannot_hold_become_null(client_of, tmp_path):
    agent = PlaybackAgentState(1, float("nan"), 2.5, {"figs": float("inf")}, utility=float("-inf"))
    other = PlaybackAgentState(2, 1, 1)
    client = client_of(record_frames(tmp_path / "odd", range(2), lambda _: [agent, other]))
    agents = client.get("/api/frames?first=1&last=1").json()["frames"][0]["agents"]
    assert (agents["x"], agents["y"], agents["utility"]) == ([None, 1], [2.5, 1], [None, None])
    assert client.get("/api/account?step=1&agent=1").json()["utility"] == "−∞"


@pytest.mark.parametrize(
    ("route", "status", "words"),
    [
        ("frames?first=500&last=501", 404, "from 0 to 150"),
        ("frames?first=0&last=150", 400, "at most 64 frames"),
        ("account?step=1&agent=seven", 400, "agent: "),
        (f"utility?agent={2**70}", 400, "agent: "),
        ("series?first=9&last=3", 404, "no steps from 9 to 3"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(client, route, status, words):
    response = client.get(f"/api/{route}")
    assert response.status_code == status
    assert words in response.json()["error"]


def test_only_the_explorers_own_host_and_page_are_answered(client):
    def status(**headers):
        return client.get("/api/run", headers=headers).status_code

    assert status(host="localhost:8000") == status(origin="http://127.0.0.1") == 200
    assert status(host="site.invalid") == status(host="localhost.site.invalid:5000") == 403
    assert status(origin="http://site.invalid") == status(origin="null") == 403


def test_no_route_takes_a_path(client):
    assert client.get("/web/app.js").headers["content-type"].startswith("text/javascript")
    assert client.get("/web/%2e%2e/shell.py").status_code == 404
    assert client.get("/openapi.json").status_code == 404


def test_the_manual_lists_exactly_the_json_routes(client):
    listed = re.findall(r"^\| `(GET|POST) (/api/\w+)", DOCS.read_text(encoding="utf-8"), re.M)
    paths = client.app.openapi()["paths"]
    assert set(listed) == {(method.upper(), path) for path in paths for method in paths[path]}


def searched(client):
    while not (search := client.get("/api/findings").json())["done"]:
        time.sleep(0.02)
    return search


def test_the_agent_that_stops_short_of_its_target_is_found(client):
    stuck = next(finding for finding in searched(client)["findings"] if finding["kind"] == "stuck")
    assert stuck["agent"] == "7"
    assert 40 < stuck["first_step"] < stuck["last_step"] <= STEPS


def test_thinning_keeps_each_peak_and_trough_at_its_own_step():
    steps = np.arange(5, 100_005)
    values = np.random.default_rng(1).random(len(steps))
    values[[12_345, 77_777, 50_000]] = 9, -9, np.nan
    thinned = Series(5)
    for start in range(0, len(steps), 32):
        thinned.add(steps[start : start + 32], values[start : start + 32])
    data = series_to_json(thinned)
    kept = dict(zip(data["steps"], data["values"], strict=True))
    assert (kept[12_350], kept[77_782], data["thinned"]) == (9, -9, True)
    assert MAX_SERIES_POINTS * 0.9 < len(kept) <= MAX_SERIES_POINTS
    assert (data["steps"][0], data["steps"][-1]) == (5, 100_004)
    assert data["values"] == pytest.approx(values[np.array(data["steps"]) - 5], rel=1e-6)


def test_opening_and_scrubbing_a_long_run_decode_only_the_frames_shown(
    client_of, tmp_path, monkeypatch
):
    stem = record_frames(
        tmp_path / "long", range(3001), lambda s: [PlaybackAgentState(1, s % 7, 0)]
    )
    monkeypatch.setattr("vmt_explorer.serving.findings.find_freezes", lambda *_, **__: [])
    decoded, decode = [], Block.frame
    monkeypatch.setattr(Block, "frame", lambda *given: decoded.append(1) or decode(*given))
    client = client_of(stem)
    assert client.get("/api/run").json()["steps"] is None
    assert client.get("/api/series").json()["moves"]["thinned"]
    frames = client.get("/api/frames?first=2500&last=2509").json()["frames"]
    assert [frame["agents"]["x"] for frame in frames] == [[s % 7] for s in range(2500, 2510)]
    # Sixteen more are surveyed, to choose the colours, and three to see if there is a space.
    assert len(decoded) < 20 + 16 + 3


def test_loading_the_page_again_takes_in_what_a_live_run_has_added(client_of, tmp_path):
    frame = PlaybackFrame(0, [PlaybackAgentState(1, 0, 0)], [])
    with PlaybackRecorder(tmp_path / "live.vmtplay") as recorder:
        recorder.record_frame(0, frame)
        recorder.flush()
        client = client_of(tmp_path / "live")
        assert client.get("/api/run").json()["last_step"] == 0
        recorder.record_frame(1, frame)
        recorder.flush()
        assert client.get("/api/run").json()["last_step"] == 1


def test_a_taken_usual_port_gives_way_to_a_free_one_but_a_named_one_does_not(monkeypatch):
    with server.listen(0) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(server, "DEFAULT_PORT", port)
        with server.listen(None) as other:
            assert other.getsockname()[0] == "127.0.0.1"
            assert other.getsockname()[1] != port
        with pytest.raises(OSError, match="bind"):
            server.listen(port)


def test_a_page_of_another_explorer_is_refused_on_every_route(client, client_of, village):
    def status(method, path, of):
        headers = {"X-Explorer-Id": of.get("/api/run").json()["explorer_id"]}
        return client.request(method, path, headers=headers).status_code

    earlier, paths = client_of(village), client.app.openapi()["paths"]
    assert {status(method, path, earlier) for path in paths for method in paths[path]} == {409}
    assert status("get", "/api/series", client) == 200


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps an open file in its place.")
@pytest.mark.parametrize("queried_before", [True, False])
def test_a_run_that_is_recorded_over_is_never_mixed_with_the_new_one(
    village, recorded_pair, tmp_path, queried_before
):
    def last_step():
        return client.post("/api/query", json={"sql": "SELECT max(step) FROM steps"}).json()

    stem = copy_pair(village, tmp_path / "run")
    with open_pager(stem) as pager:
        client = TestClient(create_app(pager, TOKEN), base_url="http://127.0.0.1", headers=BEARER)
        assert client.get("/api/status").json() == {"replaced": False}
        if queried_before:
            last_step()
        for path in list(tmp_path.iterdir()):
            path.unlink()
        copy_pair(recorded_pair, stem)
        with client:
            assert client.get("/api/status").json() == {"replaced": True}
            assert client.get("/api/run").json()["last_step"] == STEPS
            assert "7" in [finding["agent"] for finding in searched(client)["findings"]]
            assert "I like" in client.get(f"/api/account?step=5&agent={BIG}").json()["why"]
            if queried_before:
                assert last_step()["rows"] == [[STEPS]]
            else:
                assert "replaced" in last_step()["error"]


@pytest.mark.parametrize("suffix", [".vmtplay", ".vmtrec"])
def test_a_run_that_is_copied_over_in_place_is_not_mixed_with_the_new_one(
    client_of, village, recorded_pair, tmp_path, suffix
):
    file = copy_pair(village, tmp_path / "run").with_suffix(suffix)
    searched(client := client_of(file))
    os.utime(file, (1, 1))
    assert client.get("/api/frames?first=1&last=1").status_code == 200
    shutil.copyfile(recorded_pair.with_suffix(suffix), file)
    query = client.post("/api/query", json={"sql": "SELECT max(step) FROM steps"})
    for answer in (client.get("/api/frames?first=140&last=140"), query):
        assert (answer.status_code, "copied over" in answer.json()["error"]) == (409, True)


def test_a_crowded_step_is_cut_to_what_a_page_can_show_and_says_so(
    client_of, tmp_path, monkeypatch
):
    for module in ("frame_data", "pager"):
        monkeypatch.setattr(f"vmt_explorer.content.{module}.MAX_PAGE_AGENTS", 300)
    monkeypatch.setattr(frame_content, "MAX_PAGE_RESOURCES", 2)
    agents = [PlaybackAgentState(n, n, 0, kind=f"kind {n}", action="idle") for n in range(400)]
    resources = [PlaybackResourceState(n, 0, "figs") for n in range(3)]
    trades = [TradeRecord(1, 0, 1, "figs", "fish", quantity_from_agent1=n) for n in range(6_000)]
    with PlaybackRecorder(tmp_path / "crowd.vmtplay") as recorder:
        for step in range(9):
            held = (agents, resources, trades) if step == 1 else (agents[:2], [])
            recorder.record_frame(step, PlaybackFrame(step, *held))
    client = client_of(tmp_path / "crowd")
    assert client.get("/api/run").json()["page_frames"] == 3
    page = client.get("/api/frames?first=0&last=1").json()
    calm, crowded = page["frames"]
    assert calm["cut"] is None
    assert crowded["counts"] == {"agents": 400, "resources": 3, "trades": 6_000}
    assert (len(crowded["agents"]["id"]), len(crowded["resources"]["x"])) == (300, 2)
    assert [trade["quantities"][0] for trade in crowded["trades"][::4_999]] == ["1,000", "5,999"]
    for part in ("300 of its 400 agents", "2 of its 3 resources", "5,000 of its 6,000 trades"):
        assert part in crowded["cut"]
    assert len(page["sorts"]) == MAX_LOOKS + 1
    assert page["sorts"][crowded["agents"]["sort"][-1]]["title"] == "all others"
    assert "6,000 trades" in client.get("/api/account?step=1&agent=0").json()["lacks"]
    assert "too crowded" in searched(client)["notes"][0]
