import threading
from contextlib import ExitStack

import pytest

from tests.remote.recordings import TOKEN
from vmt_recorder.collector.collector import Collector
from vmt_recorder.collector.server import CollectorServer


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VMT_COLLECT_TOKEN", TOKEN)


@pytest.fixture
def inbox(tmp_path):
    return tmp_path / "deep" / "inbox"


@pytest.fixture
def serve(inbox):
    """Starts a collector on loopback, in this process."""
    with ExitStack() as stack:

        def start(*, max_run_bytes=10**9):
            collector = Collector(inbox, max_run_bytes=max_run_bytes)
            server = stack.enter_context(CollectorServer(collector, TOKEN, host="127.0.0.1"))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start
