"""The collector, spoken to as `docs/remote.md` says and without the sender's code."""

import hashlib
import shutil
import sqlite3
import zlib
from contextlib import closing, suppress
from http.client import HTTPConnection
from types import SimpleNamespace

import msgpack
import pytest

from tests.remote.recordings import TOKEN, dump, only
from tests.windows import contents
from vmt_recorder.collector.collector import Collector
from vmt_recorder.remote.protocol import CollectorError

MAGIC = b"\x89VMTPLAY\r\n\x1a\n"
ENVELOPE = {"protocol": 1, "schema": 1, "id": "ab" * 16}
HELLO = {"type": "hello", "name": "trial", "streams": ["frames", "rows"]}


@pytest.fixture
def post(serve):
    address = serve().server_address

    def post(message, token=TOKEN):
        body = message if isinstance(message, bytes) else msgpack.packb(ENVELOPE | message)
        with closing(HTTPConnection(*address, timeout=30)) as link:
            link.request("POST", "/upload", body, {"Authorization": f"Bearer {token}"})
            response = link.getresponse()
            return response.status, msgpack.unpackb(response.read())

    return post


def rows(*parts, number=0):
    return {"type": "rows", "number": number, "data": zlib.compress(msgpack.packb(parts))}


def frames(data, number=0):
    return {"type": "frames", "number": number, "data": data}


@pytest.mark.parametrize(
    ("message", "token", "status", "reason"),
    [
        (HELLO, "wrong", 401, "The token is wrong"),
        (HELLO, "", 401, "The token is wrong"),
        (HELLO | {"protocol": 2}, TOKEN, 400, "protocol version 2, and the collector version 1"),
        (HELLO | {"schema": 99}, TOKEN, 400, "schema version 99"),
        (HELLO | {"name": "../x"}, TOKEN, 400, "'../x' cannot name a run"),
        (HELLO | {"name": "..\\x"}, TOKEN, 400, "cannot name a run"),
        (HELLO | {"name": "x" * 51}, TOKEN, 400, "cannot name a run"),
        (HELLO | {"id": "../x"}, TOKEN, 400, "32 hexadecimal digits"),
        (HELLO | {"streams": ["other"]}, TOKEN, 400, "streams should be"),
        (frames(MAGIC), TOKEN, 409, "must begin with a hello"),
        (b"plain text", TOKEN, 400, "not a MessagePack map"),
    ],
)
def test_a_bad_opening_is_refused_and_makes_no_file(post, tmp_path, message, token, status, reason):
    answered, answer = post(message, token)
    assert answered == status
    assert reason in answer["error"]
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_an_oversized_message_is_refused_with_the_limit(post, inbox):
    post(HELLO)
    status, answer = post(frames(MAGIC + bytes(16_000_000)))
    assert status == 413
    assert "the limit is 16,000,000" in answer["error"]
    assert only(inbox, ".vmtplay").read_bytes() == b""


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        (["steps; DROP TABLE trades", None, [[1]]], "no table"),
        (["sqlite_master", ["sql"], [["x"]]], "no table"),
        (["decisions", ["step"], [[1]]], "no table"),
        (["steps", ["step) SELECT 1 --"], [[1]]], "no column"),
        (["steps", None, [[1]]], "columns, not 1"),
        (["steps", ["step", "price"], [[1, 2], [1.0]]], "one length"),
        (["steps", ["step"], [[[1]]]], "not a number"),
        (["steps", ["step"], [["text"]]], "mismatch"),
        (["steps", ["step"], [[2**64 - 1]]], "too large"),
        (["metadata", ["key"], [["x" * 16_000_000]]], "unpacks to more than"),
    ],
)
def test_rows_that_do_not_fit_the_schema_change_nothing(post, inbox, part, reason):
    post(HELLO)
    before = dump(only(inbox, ".vmtrec"))
    status, answer = post(rows(["steps", ["step"], [[7]]], part))
    assert status == 400
    assert reason in answer["error"]
    assert dump(only(inbox, ".vmtrec")) == before


def test_a_message_sent_twice_or_too_early_is_ignored(post, inbox):
    assert post(HELLO) == post(HELLO)
    first, second = (rows(["steps", ["step", "price"], [[1], [n]]], number=n) for n in (0, 1))
    for message in (second, first, second, first, frames(b"end", 12), frames(MAGIC), frames(MAGIC)):
        status, answer = post(message)
        assert status == 200
    assert answer["next"] == {"frames": 12, "rows": 2}
    assert only(inbox, ".vmtplay").read_bytes() == MAGIC
    with closing(sqlite3.connect(only(inbox, ".vmtrec"))) as connection:
        assert connection.execute("SELECT step, price FROM steps").fetchall() == [(1, 1.0)]


def test_two_runs_of_one_name_get_files_of_their_own(post, inbox):
    names = {post(HELLO | {"id": digit * 32})[1]["name"] for digit in "12"}
    assert {path.stem for path in inbox.glob("*.vmtrec")} == names
    assert len(names) == 2


def test_only_a_whole_and_equal_copy_is_confirmed(post):
    post(HELLO)
    assert post(frames(b"some other file"))[0] == 400
    post(frames(MAGIC))
    checksum = hashlib.sha256(MAGIC).hexdigest()
    close = {"type": "close", "next": {"frames": 12, "rows": 0}, "sha256": checksum}
    assert post(close | {"next": {"frames": 12, "rows": 1}})[0] == 409
    assert post(close | {"sha256": "0" * 64})[0] == 400
    assert post(close)[0] == post(close)[0] == 200
    assert "closed" in post(frames(b"more", 12))[1]["error"]


def test_a_locked_recording_asks_the_sender_to_try_again(post, inbox):
    post(HELLO)
    message = rows(["steps", ["step"], [[1]]])
    with closing(sqlite3.connect(only(inbox, ".vmtrec"))) as other:
        other.execute("BEGIN IMMEDIATE")
        assert post(message)[0] == 503
    assert post(message)[1]["next"]["rows"] == 1


def size_of(folder):
    return sum(path.stat().st_size for path in folder.glob("*.vmt*"))


def send(collector, message):
    return collector.handle_message(msgpack.packb(ENVELOPE | message))


@pytest.mark.parametrize(
    "message",
    [
        frames(MAGIC + bytes(999_000)),
        rows(["snapshots", ["step", "data"], [[1], [bytes(15_000_000)]]]),
        # These take a few bytes each when unpacked, and several times that as rows with an index.
        rows(["calls", ["step"], [[1] * 100_000]]),
        rows([None, None, [list(range(100_000))]]),
    ],
    ids=["frames", "one value", "many rows", "steps"],
)
def test_a_message_that_would_pass_the_runs_limit_writes_nothing(inbox, message):
    collector = Collector(inbox, max_run_bytes=1_000_000)
    send(collector, HELLO)
    before = contents(inbox)
    with pytest.raises(CollectorError, match="limit of 1 MB") as refusal:
        send(collector, message)
    assert (refusal.value.status, contents(inbox)) == (413, before)


def test_both_files_share_the_limit_and_may_nearly_fill_it(inbox):
    collector = Collector(inbox, max_run_bytes=1_000_000)
    send(collector, HELLO)
    send(collector, frames(MAGIC + bytes(500_000)))
    for number in range(100):
        with suppress(CollectorError):
            part = ["snapshots", ["step", "data"], [[number], [bytes(10_000)]]]
            send(collector, rows(part, number=number))
    assert 980_000 < size_of(inbox) <= 1_000_000


def test_a_run_is_not_begun_if_its_empty_tables_would_pass_the_limit(inbox):
    with pytest.raises(CollectorError, match="--max-run-mb"):
        send(Collector(inbox, max_run_bytes=10_000), HELLO)
    assert contents(inbox) == {}


def test_rows_that_would_fill_the_disk_get_a_temporary_error(inbox, monkeypatch):
    collector = Collector(inbox, max_run_bytes=10**10)
    send(collector, HELLO)
    message = rows(["snapshots", ["step", "data"], [[1], [bytes(2_000_000)]]])
    with monkeypatch.context() as disk:
        disk.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=201_000_000))
        with pytest.raises(CollectorError, match="nearly full") as refusal:
            send(collector, message)
    assert refusal.value.is_temporary
    assert send(collector, message)["next"]["rows"] == 1
