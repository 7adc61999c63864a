import re

import pytest

from tests.explorer.runs import MARKUP
from tests.runs import record_scenario
from vmt_cli.commands.share import share
from vmt_cli.explorer import open_pager
from vmt_cli.terminal import BadInputError
from vmt_explorer.sharing import account_pages, frame_pages
from vmt_explorer.sharing.page import build_shared_page
from vmt_recorder import RecordingError
from vmt_recorder.accounts.account import build_account, read_account
from vmt_recorder.accounts.recorded_step import read_steps


def size_of_diagrams(page):
    return sum(
        map(len, re.findall(rb'<script[^>]* id="data-sequence[^"]+">[^<]*</script>\n', page))
    )


def test_a_thousand_steps_of_the_benchmark_fit_in_five_megabytes(tmp_path):
    record_scenario("benchmark", tmp_path / "run", steps=1_000)
    with open_pager(tmp_path / "run") as pager:
        assert len(build_shared_page(pager)) < 5_000_000


def test_other_processes_write_the_same_page_as_this_one(village, monkeypatch):
    with open_pager(village) as pager:
        alone = build_shared_page(pager, end=140)
    monkeypatch.setattr(account_pages, "AGENT_STEPS_PER_WORKER", 100)
    monkeypatch.setattr(account_pages, "count_cores", lambda: 2)
    monkeypatch.setattr(account_pages, "pack_accounts", None)
    with open_pager(village) as pager:
        assert build_shared_page(pager, end=140) == alone


def test_a_page_is_written_all_the_same_where_no_process_can_start(village, monkeypatch):
    def refuse(*_, **__):
        raise BlockingIOError

    monkeypatch.setattr(account_pages, "AGENT_STEPS_PER_WORKER", 100)
    monkeypatch.setattr(account_pages, "count_cores", lambda: 2)
    monkeypatch.setattr(account_pages, "process_pool", refuse)
    with open_pager(village) as pager:
        assert build_shared_page(pager).count(b'id="data-accounts-') == 3


def test_diagrams_give_way_before_any_step_does(village, monkeypatch, capsys):
    with open_pager(village) as pager:
        whole = build_shared_page(pager)
        monkeypatch.setattr(frame_pages, "MAX_SHARED_FILE_BYTES", len(whole) - 1)
        page = build_shared_page(pager)
    assert len(page) < len(whole)
    assert "is too big for all its diagrams" in capsys.readouterr().err
    assert 0 < size_of_diagrams(page) < size_of_diagrams(whole)
    assert page.count(b'id="data-frames-') == whole.count(b'id="data-frames-')


def test_the_file_holds_the_very_accounts_that_the_server_gives(village):
    with open_pager(village) as pager:
        steps = read_steps(pager.run, (29, 30, 31))
        agents = [(step, agent) for step in steps for agent in step.frame.agents.records()]
        served = [read_account(pager.run, step.frame.step, agent.id) for step, agent in agents]
        assert [build_account(step, agent) for step, agent in agents] == served
    assert len(served[0].options) == 2


@pytest.mark.parametrize("limit", ["MAX_SHARED_FILE_BYTES", "MAX_AGENT_STEPS"])
def test_a_run_too_big_is_refused_with_a_range_that_does_fit(village, monkeypatch, limit):
    with open_pager(village) as pager:
        page = build_shared_page(pager, start=10)
        most = len(page) - size_of_diagrams(page) - 1 if limit == "MAX_SHARED_FILE_BYTES" else 200
        monkeypatch.setattr(frame_pages, limit, most)
        with pytest.raises(RecordingError, match="too much for one file") as refusal:
            build_shared_page(pager, start=10)
        start, end = map(int, re.search(r"--start (\d+) --end (\d+)", str(refusal.value)).groups())
        assert start == 10
        assert 70 < end < 150
        assert (
            len(build_shared_page(pager, start=start, end=end)) <= frame_pages.MAX_SHARED_FILE_BYTES
        )


def test_the_file_holds_no_recorded_markup_and_none_of_the_servers_tools(village, tmp_path):
    share(village, tmp_path / "new" / "page.html")
    text = (tmp_path / "new" / "page.html").read_text(encoding="utf-8")
    assert MARKUP not in text
    assert '"vmt/panels/inspector.js"' in text
    assert "vmt/tools/" not in text


def test_share_replaces_nothing_unasked_and_never_a_recording(village, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("mine")
    with pytest.raises(BadInputError, match="--force"):
        share(village, page)
    with pytest.raises(RecordingError, match="from 0 to 150"):
        share(village, page, start=90, end=20, force=True)
    with pytest.raises(BadInputError, match=r"\.html"):
        share(village, village.with_suffix(".vmtrec"), force=True)
    assert page.read_text() == "mine"
    share(village, page, end=3, force=True)
    assert page.read_text(encoding="utf-8").startswith("<!doctype html>")


def test_a_run_that_its_counts_show_to_be_too_big_is_refused_before_any_is_packed(
    village, monkeypatch
):
    monkeypatch.setattr(frame_pages, "MAX_AGENT_STEPS", 200)
    monkeypatch.delattr(frame_pages, "_pack_frames")
    with open_pager(village) as pager, pytest.raises(RecordingError, match="--end 79"):
        build_shared_page(pager)


def test_share_says_what_the_recording_lacks(holed, village, tmp_path, capsys):
    share(village, tmp_path / "whole.html", end=1)
    assert capsys.readouterr().err == ""
    share(holed, tmp_path / "holed.html")
    assert re.search("41 to 59.*\n.*decisions of step 10", capsys.readouterr().err)
