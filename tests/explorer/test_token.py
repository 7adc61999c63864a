"""The explorer answers only whoever has its token, and a browser gets that without typing."""

import os
import re
import signal
import stat
import subprocess
import sys
import time
from queue import Queue
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx
import pytest
from playwright.sync_api import expect

from tests.explorer.pages import expect_step
from tests.explorer.runs import TOKEN, serving
from vmt_explorer.serving.browser import open_in_browser
from vmt_explorer.serving.server import choose_token
from vmt_recorder import RecordingError

EXPLORER = sys.executable, "-c", "from vmt_cli.main import vmt_explorer; vmt_explorer()"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX modes and signals.")


@pytest.fixture
def stranger(client):
    del client.headers["Authorization"]
    return client


def test_without_the_token_no_route_answers_and_the_page_says_what_to_do(stranger):
    paths = stranger.app.openapi()["paths"]
    requests = [(method, path) for path in paths for method in paths[path]]
    for method, path in [*requests, ("get", "/web/app.js")]:
        answer = stranger.request(method, path)
        assert (answer.status_code, "token" in answer.json()["error"]) == (401, True)
    page = stranger.get("/")
    assert (page.status_code, "printed in its terminal" in page.text) == (401, True)
    assert "/web/served.js" not in page.text


@pytest.mark.parametrize("wrong", ["", TOKEN[:-1], f"{TOKEN}x", TOKEN.upper(), "sésame"])
def test_a_wrong_token_is_refused_however_it_is_sent(stranger, wrong):
    ways = (
        {"params": {"token": wrong}},
        {"headers": {"Authorization": f"Bearer {wrong}".encode()}},
        {"headers": {"Cookie": f"vmt-token-={wrong}".encode()}},
    )
    for way in ways:
        answer = stranger.get("/api/run", **way)
        assert (answer.status_code, "set-cookie" in answer.headers) == (401, False)


def test_the_token_works_as_a_bearer_as_a_parameter_and_then_as_a_cookie(stranger):
    assert stranger.get("/api/run", headers={"Authorization": f"bearer {TOKEN}"}).is_success
    assert stranger.get("/api/run").status_code == 401
    assert "HttpOnly" in stranger.get(f"/?token={TOKEN}").headers["set-cookie"]
    assert stranger.post("/api/query", json={"sql": "SELECT 6 * 7"}).json()["rows"] == [[42]]


def test_each_start_has_a_new_token_unless_the_user_sets_one(monkeypatch):
    monkeypatch.delenv("VMT_EXPLORER_TOKEN", raising=False)
    assert len(first := choose_token()) >= 32
    assert choose_token() != first
    monkeypatch.setenv("VMT_EXPLORER_TOKEN", "my own")
    with pytest.raises(RecordingError, match=r"VMT_EXPLORER_TOKEN.*without spaces"):
        choose_token()


@pytest.mark.system
def test_two_explorers_share_a_browser_and_neither_address_keeps_its_token(visit, village):
    with serving(village) as first, serving(village, token="another") as second:
        page = visit(f"{first}#step=30", expected=["ERR_"])
        other = page.context.new_page()
        other.goto(f"{second}?token=another#step=40")
        for tab, address, step in ((page, first, 30), (other, second, 40)):
            expect(tab).to_have_url(f"{address}#step={step}")
            tab.reload()
            expect_step(tab, step)


@pytest.mark.system
def test_a_page_goes_on_once_the_restarted_explorers_address_has_been_opened(visit, village):
    with serving(village) as address:
        page = visit(f"{address}#step=30", expected=["ERR_", "401", "409"])
    with serving(village, urlsplit(address).port, token="new"):
        expect(page.get_by_role("alert")).to_contain_text("has a new token")
        page.context.new_page().goto(f"{address}?token=new")
        expect(page.get_by_role("alert")).to_be_hidden()
        expect_step(page, 30)
        page.keyboard.press("End")
        expect_step(page, 150)


@posix_only
@pytest.mark.system
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM"])
def test_the_browser_gets_in_by_a_private_file_and_not_by_its_command_line(
    browser, village, tmp_path, stop
):
    environment = os.environ | {"BROWSER": "echo", "TMPDIR": str(tmp_path), "HOME": str(tmp_path)}
    environment.pop("WSL_DISTRO_NAME", None)
    command = [*EXPLORER, village, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as explorer:
        try:
            token = re.search(r"\?token=(\w+)", explorer.stdout.readline())[1]
            argument = explorer.stdout.readline().strip()
            (redirect,) = tmp_path.iterdir()
            assert (argument, stat.S_IMODE(redirect.stat().st_mode)) == (redirect.as_uri(), 0o600)
            with browser.new_context() as context:
                (page := context.new_page()).goto(argument)
                expect_step(page, 0)
                assert token not in argument + page.url
        finally:
            explorer.send_signal(getattr(signal, stop))
    assert list(tmp_path.iterdir()) == []


@posix_only
def test_with_snaps_installed_the_file_is_where_a_confined_browser_can_read_it(
    tmp_path, monkeypatch
):
    (tmp_path / "snap").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("WSL_DISTRO_NAME", raising=False)
    monkeypatch.setattr("webbrowser.open", (opened := Queue()).put)
    with open_in_browser("http://127.0.0.1:1/?token=a"):
        folder, name = os.path.split(url2pathname(urlsplit(opened.get(timeout=30)).path))
        assert (folder, name.startswith(".")) == (str(tmp_path), False)


@posix_only
@pytest.mark.system
def test_a_double_ctrl_c_stops_the_explorer_without_a_traceback(village):
    command = [*EXPLORER, village, "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as explorer:
        try:
            httpx.get(explorer.stdout.readline().split()[-1], trust_env=False, timeout=60)
            for _ in range(2):
                explorer.send_signal(signal.SIGINT)
                time.sleep(0.02)
            assert explorer.communicate(timeout=60)[1] == "Press Ctrl-C to stop it.\n"
        finally:
            explorer.kill()
