import os
import shutil
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from tests.explorer.runs import MARKUP, record_holed_village, record_village
from vmt_cli.explorer import open_pager
from vmt_explorer.serving.app import create_app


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
            app = create_app(stack.enter_context(open_pager(stem)))
            return stack.enter_context(TestClient(app, base_url="http://127.0.0.1"))

        yield client


@pytest.fixture
def client(client_of, village):
    return client_of(village)


@pytest.fixture
def alone(village, tmp_path):
    """One file of the village's pair, in a folder of its own."""
    return lambda suffix: tmp_path / shutil.copy(village.with_suffix(suffix), tmp_path)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("The browser tests need chromium on PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens an address. The test fails on a console error, or on a request to anywhere else."""
    context = browser.new_context(viewport={"width": 1280, "height": 720}, color_scheme="dark")
    context.set_default_timeout(15_000)
    problems = []

    def open_page(address, *, expected=()):
        own = (address.partition("#")[0], "data:", "blob:")

        def heard(error):
            if not any(text in error for text in expected):
                problems.append(error)

        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and heard(message.text))
        page.on("pageerror", lambda error: heard(error.message))
        page.on("request", lambda r: r.url.startswith(own) or problems.append(r.url))
        page.goto(address)
        page.locator("#legend li").first.wait_for(state="attached")
        return page

    yield open_page
    context.close()
    assert problems == []
