"""Queries that would never end, and how to watch the process that runs them (on Linux)."""

import time
from contextlib import suppress
from pathlib import Path

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
SLOW_CALLS = f"""SELECT {" + ".join(["(text LIKE pattern)"] * 100)} FROM (SELECT
    hex(zeroblob(120000)) AS text, '%' || hex(zeroblob(20000)) || '1' AS pattern)"""
"""Minutes of work in one row, during which SQLite calls no progress handler."""


def _eventually(look):
    deadline = time.monotonic() + 20
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def _status(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return None


def busy_child_of(parent):
    """The id of its child, once that has worked for longer than it takes to start."""

    def look():
        statuses = {path.name: _status(path.name) for path in Path("/proc").glob("[0-9]*")}
        return [pid for pid, s in statuses.items() if s and int(s[1]) == parent and int(s[11]) > 20]

    return int(_eventually(look)[0])


def wait_for_end(pid):
    _eventually(lambda: (_status(pid) or "Z")[0] == "Z")
