import pytest

from tests.windows import contents, held_open
from vmt_recorder import RecordingError
from vmt_viewer.video.output import CAPTIONS_DRAFT, VideoFiles


def render(path, drafts):
    with VideoFiles.for_path(path, force=True).drafting(
        captions=CAPTIONS_DRAFT in drafts
    ) as folder:
        for name in drafts:
            (folder / name).write_bytes(b"new")


@pytest.mark.parametrize(
    ("name", "old", "drafts", "new"),
    [
        ("a.mp4", ["a.mp4"], ["video.mp4"], ["a.mp4"]),
        ("a.mp4", ["a.mp4", "a.vtt"], ["video.mp4", CAPTIONS_DRAFT], ["a.mp4", "a.vtt"]),
        ("a.png", ["a-000001.png", "a-000002.png"], ["000001.png"], ["a-000001.png"]),
    ],
)
def test_a_render_is_kept_when_a_file_of_the_old_video_is_open(tmp_path, name, old, drafts, new):
    for each in old:
        (tmp_path / each).write_bytes(b"old")
    with held_open(tmp_path / old[-1]), pytest.raises(RecordingError) as refusal:
        render(tmp_path / name, drafts)
    (kept,) = (path for path in tmp_path.iterdir() if path.is_dir())
    assert contents(tmp_path) == dict.fromkeys(old, b"old")
    assert contents(kept) == dict.fromkeys(new, b"new")
    assert str(kept) in str(refusal.value)
