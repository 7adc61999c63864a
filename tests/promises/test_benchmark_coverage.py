"""The benchmark of every command leaves out no command or function of the manual."""

from benchmarks.every_command import CASES, NOT_TIMED
from tests.promises import surface


def test_every_command_and_function_is_timed_or_has_a_reason_not_to_be():
    lines = (line for line in surface.lines() if line.startswith("vmt_") and "(" in line)
    # A line starts with its module's name, which the benchmark leaves out.
    functions = {
        line.partition("(")[0].replace(".testing.", ".").split(".", 1)[1] for line in lines
    }
    timed = {name.partition(" (")[0] for case in CASES for name in case.split(", ")}
    excused = {name for names in NOT_TIMED.values() for name in names}
    assert {*functions, *surface.commands()} - timed - excused == set()
