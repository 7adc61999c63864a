"""A video does not show where its author keeps their files."""

from pathlib import Path

from tests.video.films import painted
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import ViewState
from vmt_viewer.video.film import Clip


def test_a_damaged_step_is_named_by_its_file_and_not_by_its_folder(demo):
    content = bytearray(Path("demo.vmtplay").read_bytes())
    content[len(content) // 3] ^= 0xFF
    (folder := Path("Ann O'Brien").absolute()).mkdir()
    (folder / "run.vmtplay").write_bytes(content)
    with RunSet.open(folder / "run") as runs:
        damaged = next(
            index for index in range(runs.main.last_position) if runs.main.frame_at(index) is None
        )
        still = Clip.from_range(runs, ViewState(), (damaged, damaged)).still(0)
        words = " ".join(text for text, _ in painted(still, (1280, 720))[1].canvas.labels)
    assert "run.vmtplay is damaged" in words
    assert ("Brien" in words, "/" in words) == (False, False)
