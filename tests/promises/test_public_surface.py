"""A program written against one release runs on every later one: these may only be added to."""

import importlib
import re

import pytest

from tests.promises import surface
from tests.runs import ROOT


def test_names_signatures_and_flags_are_those_that_were_released():
    assert list(surface.lines()) == surface.PINNED.read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("module", surface.documented())
def test_the_reference_lists_exactly_what_a_package_exports(module):
    assert set(surface.documented()[module]) == set(importlib.import_module(module).__all__)


def test_the_reference_lists_every_command_and_option():
    reference = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    for name, command in surface.commands().items():
        usage = re.search(rf"^{name}\b.*(\n .*)*", reference, flags=re.MULTILINE)[0]
        listed = set(re.findall(r"(?<![\w])--?[a-z][a-z-]*", usage))
        for each in command.params:
            names = set(each.opts) & set(surface.options_of(command))
            assert not names or names & listed, f"{name} {names}"
