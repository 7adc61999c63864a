"""docs/debugging.md, carried out as it is written."""

import doctest
import re
import shlex
import shutil

import pytest

from examples import overloaded
from tests.runs import ROOT, advance, run_program
from vmt_recorder import record

BLOCKS = re.findall(
    r"```(console|pycon)\n(.*?)```",
    (ROOT / "docs" / "debugging.md").read_text(encoding="utf-8"),
    re.DOTALL,
)


def run_commands(vmt, block):
    for entry in block.split("$ ")[1:]:
        command, _, expected = entry.partition("\n")
        program, *arguments = shlex.split(command)
        # `vmt record` takes the place of its own process.
        is_ours = program == "vmt" and arguments[0] != "record"
        output = vmt(*arguments)[1] if is_ours else run_program(program, *arguments).stdout
        # Windows writes paths with backslashes, and quotes them.
        output = output.replace("\\", "/").replace('"', "")
        assert doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS), output


@pytest.mark.system
def test_the_hunt_prints_what_the_page_shows_and_its_fix_works(vmt, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    assert {kind for kind, _ in BLOCKS} == {"console", "pycon"}
    names = {}
    for kind, block in BLOCKS:
        if kind == "console":
            run_commands(vmt, block)
        else:
            session, failures = (
                doctest.DocTestParser().get_doctest(block, names, "hunt", None, 0),
                [],
            )
            doctest.DocTestRunner(verbose=False).run(
                session, out=failures.append, clear_globs=False
            )
            assert not failures, "".join(failures)
            names = session.globs

    monkeypatch.setattr(overloaded.Porter, "burden", lambda a: sum(a.carrying_inventory.values()))
    with record(overloaded.build(), "runs/fixed") as observed:
        advance(observed, 1000)
    assert vmt("diff", "runs/before", "runs/fixed")[:2] == (0, "Recordings are identical\n")
