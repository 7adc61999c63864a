"""Making and comparing the recordings that the remote tests send."""

import sqlite3
import sys
import time
from contextlib import closing

from tests.runs import simulation
from vmt_recorder import PlaybackReader, RecordingError

VMT = [sys.executable, "-c", "from vmt_cli.main import vmt; vmt()"]
TOKEN = "a-token-for-tests"


def economy():
    return simulation("market", agents=12)


def dump(path):
    """Every table, row and view of a `.vmtrec`, as SQLite itself lists them."""
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


def only(folder, suffix):
    (path,) = folder.glob(f"*{suffix}")
    return path


def last_frame_in(folder):
    try:
        with PlaybackReader(only(folder, ".vmtplay")) as reader:
            return reader.last_step
    except (RecordingError, ValueError):
        return None


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
