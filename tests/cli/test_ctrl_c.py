"""Ctrl-C ends a command with status 130 and no traceback, at the moments that used to give one."""

import os
import subprocess
import sys

import pytest

from tests.runs import run_program

pytestmark = [pytest.mark.system, pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")]

DURING_AN_IMPORT = """
import signal, sys

def interrupt(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(interrupt)
sys.argv = ["vmt", *{arguments!r}]
from vmt_cli.main import {program}
{program}()
"""
INSIDE = """
import atexit, signal, time
from vmt_cli.main import run_program

def ctrl_c(*_):
    signal.raise_signal(signal.SIGINT)

def a_finalizer():
    type("Doomed", (), {{"__del__": ctrl_c}})()
    time.sleep(3600)

def code_that_raises_another_error():
    try:
        ctrl_c()
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None

def an_exit_handler():
    atexit.register(ctrl_c)
    ctrl_c()

run_program({place})
"""


@pytest.mark.parametrize(
    ("program", "arguments", "module"),
    [
        ("vmt", ["run", "edgeworth"], "typer"),
        ("vmt", ["run", "edgeworth"], "numpy"),
        ("vmt_playback", ["tax"], "typer"),
        ("vmt_explorer", ["run"], "typer"),
    ],
)
def test_ctrl_c_while_a_program_starts(tmp_path, program, arguments, module):
    script = DURING_AN_IMPORT.format(program=program, arguments=arguments, module=module)
    ended = run_program("python", "-c", script, cwd=tmp_path)
    assert (ended.returncode, ended.stderr.strip(), list(tmp_path.iterdir())) == (130, "", [])


@pytest.mark.parametrize(
    "place", ["a_finalizer", "code_that_raises_another_error", "an_exit_handler"]
)
def test_ctrl_c_inside(place):
    ended = run_program("python", "-c", INSIDE.format(place=place))
    assert (ended.returncode, ended.stderr) == (130, "")


def test_ctrl_c_does_not_reach_a_child_process_that_is_still_starting():
    script = """
import os, signal, time
from vmt_recorder.forks.background import start_fork_process
signal.signal(signal.SIGINT, lambda *_: None)
child = start_fork_process()
for _ in range(10):
    time.sleep(0.03)
    os.killpg(0, signal.SIGINT)
child.stop()
print(child.error)
"""
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, start_new_session=True
    )
    assert (ended.stdout, ended.stderr) == ("None\n", "")
