"""A sweep notices an edit of any file that its runs read, and its folder holds no credential."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.hosts.walkers import Walker, WalkerAdapter
from vmt_recorder import RecordingError, run_sweep

SECRET = "made-up-0123456789"

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def sweep(factory, seeds, **vary):
    with ThreadPoolExecutor(1) as executor:
        how = {"adapter": WalkerAdapter, "executor": executor}
        return run_sweep(factory, "study", steps=2, seeds=seeds, vary=vary, **how)


def paid_walker(seed, region):
    walker = Walker()
    walker.coins = int(Path("wages", f"{region}.txt").read_text())
    return walker


def test_an_edit_of_a_file_whose_name_is_computed_is_noticed():
    Path("wages").mkdir()
    for region in ("east", "west"):
        Path("wages", f"{region}.txt").write_text("1")
    sweep(paid_walker, [1, 2], region=["east", "west"])
    assert sweep(paid_walker, [1, 2, 3], region=["east", "west"]).reused == 4
    Path("wages", "west.txt").write_text("100")
    with pytest.raises(RecordingError, match=r"has changed since \(in the file wages.west\.txt"):
        sweep(paid_walker, [1, 2, 3, 4], region=["east", "west"])


def refused_walker(seed, api_key):
    if seed == 2:
        raise PermissionError(f"{api_key} may not read {Path('prices.csv').absolute()}")
    return Walker()


def test_a_varied_key_and_an_error_leave_no_credential_or_folder(tmp_path):
    result = sweep(refused_walker, [1, 2], api_key=[f"{SECRET}a", f"{SECRET}b"])
    assert len({run.setting["api_key"] for run in result.runs}) == 2
    assert "[redacted] may not read …/prices.csv" in result.failed[0].error
    for path in Path("study").iterdir():
        assert SECRET.encode() not in path.read_bytes() + path.name.encode()
    assert tmp_path.name not in result.table.read_text(encoding="utf-8")
