import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.remote.recordings import VMT, dump, economy, last_frame_in, only, wait_until
from tests.runs import advance
from vmt_recorder import record
from vmt_recorder.analysis.comparison import RecordingComparator

pytestmark = pytest.mark.system


@contextmanager
def collector(inbox, port):
    """A real `vmt collect` with a token of its own making, killed when the block ends."""
    environment = {k: v for k, v in os.environ.items() if k != "VMT_COLLECT_TOKEN"}
    command = [*VMT, "collect", str(inbox), "--host", "127.0.0.1", "--port", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            yield process.stdout.readline().split()[-1], process.stderr.readline().split("=")[-1]
        finally:
            process.kill()


def test_killing_the_collector_mid_run_ends_in_the_same_recording_as_a_local_one(inbox, capfd):
    with record(economy(), "local") as observed:
        advance(observed, 120)

    with collector(inbox, 0) as (url, token):
        sending = record(economy(), "sent", url=url, token=token)
        observed = sending.__enter__()
        advance(observed, 40)
        wait_until(lambda: last_frame_in(inbox))
    advance(observed, 40)
    wait_until(lambda: "Waiting for" in capfd.readouterr().err)
    assert last_frame_in(inbox) <= 40
    with collector(inbox, urlsplit(url).port):
        advance(observed, 40)
        sending.__exit__(None, None, None)

    assert only(inbox, ".vmtplay").read_bytes() == Path("sent.vmtplay").read_bytes()
    assert dump(only(inbox, ".vmtrec")) == dump("sent.vmtrec")
    assert RecordingComparator.compare("local", only(inbox, ".vmtplay")).identical
