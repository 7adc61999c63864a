"""No credential of a model reaches its recording, and its ordinary text all does."""

import json

import mesa
import numpy as np
import pandas as pd
import pytest

from tests.hosts.walkers import Walker, WalkerAdapter, omissions
from tests.runs import advance, debug_of, playback_of
from vmt_playback import record_table
from vmt_recorder import (
    ArrayAdapter,
    HostAdapter,
    MesaAdapter,
    PlaybackAgentState,
    PlaybackReader,
    PlaybackRecorder,
    SimulationReplay,
    record,
)
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.omissions import read_omissions
from vmt_recorder.model.path_redaction import redact_paths
from vmt_recorder.run.reader import open_reader

SECRET = "made-up-0123456789"


@pytest.fixture(autouse=True)
def uncompressed(in_empty_folder, monkeypatch):
    monkeypatch.setenv("ECONSIM_PLAYBACK_COMPRESSION", "0")


def leaks(stem="run"):
    return [
        p.name for p in (playback_of(stem), debug_of(stem)) if SECRET.encode() in p.read_bytes()
    ]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("api_key", "abc", "[redacted]"),
        ("openaiApiKey", "abc", "[redacted]"),
        ("DB_PASSWORD", "correct horse", "[redacted]"),
        ("api_keys.first", "abc", "[redacted]"),
        ("aws_secret_access_key", "abc", "[redacted]"),
        ("token", "tok-a1b2c3", "[redacted]"),
        ("api_key_openai", "a1b2c3", "[redacted]"),
        ("db_pass", "hunter2", "[redacted]"),
        ("token_github", "0123456789abcdef", "[redacted]"),
        ("dsn", "Server=db;Pwd=abc;", "Server=db;Pwd=[redacted];"),
        ("note", "AKIA0123456789ABCDEF, ghp_0123456789abcdef", "[redacted], [redacted]"),
        ("hf_token", "abcdefghijklmnopqrstuvwxyz", "[redacted]"),
        ("key", "0123456789abcdef", "[redacted]"),
        ("llm", "uses sk-0123456789abcdefgh today", "uses [redacted] today"),
        ("url", "postgres://ann:hunter2@db/town", "postgres://[redacted]@db/town"),
        (
            "url",
            "https://x.test/?q=1&api_key=abc&n=2",
            "https://x.test/?q=1&api_key=[redacted]&n=2",
        ),
        ("client", "Client(password='abc', retries=2)", "Client(password='[redacted]', retries=2)"),
        ("header", "Bearer 0123456789abcdef", "[redacted]"),
    ],
)
def test_credentials_are_found_by_their_name_or_their_form(name, text, expected):
    assert Redactor().redact_text(text, name) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("token", "ETH"),
        ("credential", "PhD"),
        ("credential", "high_school"),
        ("held_token", "WETH-USDC"),
        ("token_type", "ERC20"),
        ("token", "0x6B175474E89094C44Da98b954EedeAC495271d0F"),
        ("sort_key", "household_2024_q1"),
        ("sector", "sk_manufacturing_2020"),
        ("bus_pass", "monthly"),
        ("secret", "Plans to defect, and to deny it."),
        ("password_policy", "strict-2"),
        ("sort_key", "wealth_2020"),
        ("turkey", "0123456789abcdef"),
        ("author", "agent_17"),
        ("task", "ask-for-a-raise-before-the-end"),
        ("why", "missing key: wealth"),
        ("source", "https://x.test:8080/a@b"),
    ],
)
def test_an_economys_own_words_are_kept(name, text):
    assert Redactor().redact_text(text, name) == text


class Talker(mesa.Agent):
    def decide(self, password, **options):
        return {"access_token": password}


class Town(mesa.Model):
    def __init__(self):
        super().__init__(rng=1)
        self.api_key, self.max_tokens, self.city = f"{SECRET}a", 500, "Oslo"
        talker = Talker(self)
        talker.auth_token, talker.config = f"{SECRET}b", {"secret": f"{SECRET}c", "mood": "calm"}
        talker.memory, talker.tokens = f"I was given {self.api_key}", 3

    def step(self):
        self.agents.do("decide", f"{SECRET}d", client_secret=f"{SECRET}e")


def test_a_mesa_model_is_recorded_without_its_credentials_and_still_replays(vmt):
    with record(Town(), "run", level="TRACE") as town:
        advance(town, 2)
    assert leaks() == []
    with open_reader("run") as run:
        (agent,) = run.playback.get_frame(2).agents
        assert len(run.debug.calls_at_step(2)) == 1
    assert (agent.attributes, agent.states["config.mood"]) == ({"tokens": 3}, "calm")
    assert agent.states["memory"] == "I was given [redacted]"
    parameters = json.loads(vmt("info", "run", "--json")[1])["parameters"]
    assert parameters == {"api_key": "[redacted]", "max_tokens": 500, "city": "Oslo"}
    said = omissions("run")[-1]
    assert all(name in said for name in ("api_key", "auth_token", "config.secret", "memory"))
    assert SimulationReplay.from_recording("run", factory=Town).step_to(2).steps == 2


def test_exclude_covers_the_model_and_include_keeps_what_only_looks_secret():
    town = Town()
    adapter = MesaAdapter(town, exclude=["city"], include=["api_key", "auth_token"])
    with record(town, "run", adapter=adapter):
        town.step()
    with open_reader("run") as run:
        assert run.metadata["parameters"] == {"api_key": f"{SECRET}a", "max_tokens": 500}
        assert run.playback.get_frame(1).agents[0].states["auth_token"] == f"{SECRET}b"


class Careless(HostAdapter):
    def metadata(self):
        wording = {"reasons": {"no_token": "$agent has 0 tokens."}}
        return {"settings": {"servers": [{"password": SECRET}]}, "wording": wording}

    def agents(self):
        return [PlaybackAgentState(1, 0, 0, states={"apiKey": f"{SECRET}x"})]

    def reasons(self):
        return {1: f"The server refused {SECRET}x"}


class CarelessArrays(ArrayAdapter):
    def arrays(self):
        return {"x": [0], "y": [0], "password": np.array([SECRET])}


@pytest.mark.parametrize("adapter", [Careless, CarelessArrays])
def test_an_adapter_cannot_pass_on_a_credential(adapter):
    with record(Walker(), "run", adapter=adapter, level="ECONOMIC") as walker:
        advance(walker, 2)
    assert (leaks(), "password" in omissions("run")[-1]) == ([], True)


def test_sentences_for_reasons_are_no_credentials():
    with record(Walker(), "run", adapter=Careless) as walker:
        walker.step()
    with open_reader("run") as run:
        assert run.metadata["wording"] == {"reasons": {"no_token": "$agent has 0 tokens."}}


def test_a_table_and_metadata_written_by_hand_are_redacted():
    record_table(pd.DataFrame({"step": [0, 1], "id": 1, "api_key": SECRET, "job": "cook"}), "run")
    assert (leaks(), "api_key" in omissions("run")[-1]) == ([], True)
    with PlaybackRecorder("hand.vmtplay") as recorder:
        recorder.record_metadata({"seed": 1, "api_key": SECRET})
    with PlaybackReader("hand.vmtplay") as reader:
        assert reader.metadata == {"seed": 1, "api_key": "[redacted]"}


@pytest.mark.parametrize("source", ["model", "environment"])
def test_an_error_is_stored_without_credentials_or_folders(tmp_path, monkeypatch, capsys, source):
    walker, path = Walker(), tmp_path / "grant 2027" / "prices.csv"
    if source == "model":
        walker._api_key = SECRET
    else:
        monkeypatch.setenv("PRICES_TOKEN", SECRET)

    def price(_):
        raise PermissionError(f"{SECRET} may not read {path}")

    with record(walker, "run", adapter=WalkerAdapter) as observed:
        observed.register_metric("price", price)
        observed.step()
    assert "PermissionError: [redacted] may not read …/prices.csv (" in omissions("run")[0]
    assert (leaks(), b"grant" in debug_of("run").read_bytes()) == ([], False)
    assert str(path) in capsys.readouterr().err


def test_an_error_that_an_earlier_release_stored_is_read_without_them():
    text = "OSError: '/home/ann/a.csv' for password=abc (m.py, line 3)."
    stored = {"kind": "values", "text": text, "first_step": 1, "last_step": 1, "count": 1}
    (loss,) = read_omissions({"omissions": [stored]})
    assert loss.text == "OSError: '…/a.csv' for password=[redacted] (m.py, line 3)."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No such file: '/home/ann/grant 2027/a b.csv'", "No such file: '…/a b.csv'"),
        (r"No such file: 'C:\\Users\\Ann Lee\\a.csv'", "No such file: '…/a.csv'"),
        ('No such file: "/home/o\'neil/a.csv"', 'No such file: "…/a.csv"'),
        ("No such file: 'grant/a.csv'", "No such file: '…/a.csv'"),
        (r"cannot read \\server\ann\a.csv, sorry", "cannot read …/a.csv, sorry"),
        ("copy /home/ann/a.csv to ~/my data/b.csv.", "copy …/a.csv to …/b.csv."),
        ("no 'x' in 'm' (/home/ann/m.py)", "no 'x' in 'm' (…/m.py)"),
        ("no database sqlite:////home/ann/a.db", "no database sqlite://…/a.db"),
        ("no /opt/ann/../Acme Inc./a.csv", "no …/a.csv"),
        ("not on PATH:/home/ann/lib:/opt/ann/lib", "not on PATH:…:…"),
        ("/home/ann.lee is a folder", "… is a folder"),
        ("Is a directory: '/home/ann'", "Is a directory: '…'"),
        ("cut short at '/home/ann/gra…", "cut short at '…"),
    ],
)
def test_a_path_is_shortened_to_its_file_name(text, expected):
    assert redact_paths(text) == expected == redact_paths(expected)


@pytest.mark.parametrize(
    "text",
    [
        "unsupported operand type(s) for /: 'int' and 'str'",
        "KeyError: 'buy/sell'",
        "time data '1/2/2027' does not match",
        "price a / b / c in coins/apple/day",
        "404 for https://x.test/v1/prices.json",
    ],
)
def test_other_slashes_stay(text):
    assert redact_paths(text) == text
