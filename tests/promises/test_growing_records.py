"""A record may gain a field without costing any released file."""

import os
import re
import shutil
from pathlib import Path

import pytest

import vmt_recorder
from tests.runs import copy_pair, run_program

GROWTH = {
    "model/records.py": [
        "DecisionRecord",
        "TradeRecord",
        "PartnershipRecord",
        "EventRecord",
        "OptionRecord",
        "CallRecord",
        "StepSummary",
    ],
    "model/frames.py": ["PlaybackAgentState"],
    "model/columns.py": ["AgentColumns"],
}
READ_ALL = """
import sys
from vmt_recorder import PlaybackReader, SimulationRecording
from vmt_recorder.integrity.repairing import repair
from vmt_recorder.integrity.verifying import verify

repair("pair", "copy", force=True)
for stem in ("pair", "copy"):
    print(verify(stem))
    with PlaybackReader(f"{stem}.vmtplay") as frames, SimulationRecording(f"{stem}.vmtrec") as rows:
        print(list(frames), list(rows.step_summaries()), rows.snapshot_at_step(10).agents)
        for step in range(frames.last_step + 1):
            print(rows.decisions_at_step(step), rows.trades_at_step(step), rows.calls_at_step(step))
            print(rows.events_at_step(step), rows.partnerships_at_step(step))
            print(rows.options_at_step(step, 0))
"""


def add_field(path, record):
    """Give the class a last field, after those that it has."""
    field = "    novel: Floats\n" if record == "AgentColumns" else "    novel: int | None = None\n"
    pattern = rf"(^class {record}\b.*?^(?:    \w+: [^\n]+\n)+)(\n|\Z)"
    text, count = re.subn(pattern, rf"\1{field}\2", path.read_text("utf-8"), flags=re.M | re.S)
    assert count == 1
    path.write_text(text, "utf-8")


@pytest.mark.system
def test_released_files_read_alike_after_every_record_gains_a_field(tmp_path):
    copy_pair(Path(__file__).with_name("version_1") / "pair", tmp_path / "pair")
    package = tmp_path / "grown" / "vmt_recorder"
    shutil.copytree(Path(vmt_recorder.__file__).parent, package)
    for module, records in GROWTH.items():
        for record in records:
            add_field(package / module, record)
    today = run_program("python", "-c", READ_ALL, cwd=tmp_path)
    grown = os.environ | {"PYTHONPATH": str(package.parent)}
    later = run_program("python", "-c", READ_ALL, cwd=tmp_path, env=grown)
    assert (today.returncode, later.returncode, later.stderr) == (0, 0, "")
    assert all(f"{name}(" in later.stdout for name in GROWTH["model/records.py"])
    assert "novel=None" in later.stdout
    assert later.stdout.replace(", novel=None", "") == today.stdout
