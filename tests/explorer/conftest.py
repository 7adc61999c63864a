import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from tests.explorer.runs import (
    BEARER,
    LESSON,
    MARKUP,
    TOKEN,
    record_holed_village,
    record_village,
    serving,
)
from vmt_cli.commands.share import share
from vmt_cli.explorer import open_pager
from vmt_explorer.serving.app import create_app

CHROMIUMS = "chromium-headless-shell", "chromium", "chromium-browser"
# The first has no address bar. In the others each window would load that as two more pages.
LEAN = [
    "--disable-gpu",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess",
]


@pytest.fixture(scope="package")
def village(tmp_path_factory):
    stem = record_village(tmp_path_factory.mktemp("village") / "village")
    stem.with_suffix(".bookmarks.txt").write_text(f"25 {MARKUP}\n120 Late\n", encoding="utf-8")
    return stem


@pytest.fixture(scope="package")
def holed(tmp_path_factory):
    return record_holed_village(tmp_path_factory.mktemp("holed") / "holed")


@pytest.fixture
def client_of():
    with ExitStack() as stack:

        def client(stem):
            app = create_app(stack.enter_context(open_pager(stem)), TOKEN)
            return stack.enter_context(TestClient(app, base_url="http://127.0.0.1", headers=BEARER))

        yield client


@pytest.fixture
def client(client_of, village):
    return client_of(village)


@pytest.fixture
def alone(village, tmp_path):
    """One file of the village's pair, in a folder of its own."""
    return lambda suffix: tmp_path / shutil.copy(village.with_suffix(suffix), tmp_path)


@pytest.fixture
def few_drawings(monkeypatch):
    """For tests of other things than diagrams, which take most of the time of sharing."""
    monkeypatch.setattr("vmt_explorer.sharing.prerendering.MAX_AGENT_DRAWINGS", 4)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, CHROMIUMS)), None)
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("The browser tests need chromium on PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=LEAN)


@pytest.fixture
def visit(browser):
    """Opens an address. The test fails on a console error, or on a request to anywhere else."""
    contexts, problems = [], []

    def open_page(address, *, expected=(), size=(1280, 720), touch=False, theme="dark"):
        viewport = {"width": size[0], "height": size[1]}
        context = browser.new_context(
            viewport=viewport, color_scheme=theme, has_touch=touch, is_mobile=touch
        )
        context.set_default_timeout(15_000)
        contexts.append(context)
        own = (address.partition("#")[0], "data:", "blob:")

        def heard(error):
            if not any(text in error for text in expected):
                problems.append(error)

        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and heard(message.text))
        page.on("pageerror", lambda error: heard(error.message))
        page.on("request", lambda r: r.url.startswith(own) or problems.append(r.url))
        base, sign, moment = address.partition("#")
        page.goto(f"{base}?token={TOKEN}{sign}{moment}" if base.startswith("http") else address)
        page.locator("#legend li, #picture > *, .only-series .series").first.wait_for(
            state="attached"
        )
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="package")
def served(village):
    """The real command, as a user starts it."""
    program = [sys.executable, "-c", "from vmt_cli.main import vmt_explorer; vmt_explorer()"]
    command = [*program, village, "--port", "0", "--no-browser"]
    environment = os.environ | {"VMT_EXPLORER_TOKEN": TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process.stdout.readline().split()[-1].removesuffix(f"?token={TOKEN}")
        finally:
            process.terminate()


@pytest.fixture(scope="package")
def shared(village, tmp_path_factory):
    page = tmp_path_factory.mktemp("shared") / "village #1.html"
    share(village, page)
    return page.as_uri()


@pytest.fixture(scope="package")
def lesson(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lesson")
    (folder / "lesson.toml").write_text(LESSON, encoding="utf-8")
    Image.new("RGB", (40, 30), "red").save(folder / "slide.png")
    share(folder / "lesson.toml", folder / "lesson.html")
    return (folder / "lesson.html").as_uri()


@pytest.fixture(params=["served", "shared"])
def address(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["served", "shared"])
def open_either(request, visit, tmp_path):
    with ExitStack() as stack:

        def open_page(stem, moment):
            if request.param == "served":
                return visit(stack.enter_context(serving(stem)) + moment, expected=["ERR_"])
            share(stem, tmp_path / "page.html")
            return visit((tmp_path / "page.html").as_uri() + moment)

        yield open_page
