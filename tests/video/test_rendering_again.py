"""Rendering a lesson again redoes what has changed, and only that."""

import os
import shutil
import stat
import sys
from dataclasses import replace
from pathlib import Path

import matplotlib
import pytest
from PIL import Image

from tests.runs import record_scenario
from tests.video.films import SMALL, video, write_lesson
from vmt_cli.live import BundledScenarios
from vmt_lessons import cache, fingerprints, recordings
from vmt_lessons.cache import open_cache
from vmt_viewer.lessons.shots import Shot
from vmt_viewer.paint import fonts, prose
from vmt_viewer.video import ffmpeg, output

pytestmark = pytest.mark.system

FONTS = Path(matplotlib.get_data_path(), "fonts/ttf")


@pytest.fixture
def painted_words(monkeypatch):
    """The words of each scene that is painted. A dissolve counts for the scene that it starts."""
    words, paint = set(), Shot.paint

    def paint_and_note(shot, surface):
        if shot.view.clock.playing:
            words.add(shot.scene.words + (" (dissolve)" if shot.previous else ""))
        return paint(shot, surface)

    monkeypatch.setattr(Shot, "paint", paint_and_note)
    return words


def render(*options):
    video("lesson.toml", "-o", "a.mp4", "--force", "--fps", 10, *SMALL, *options)
    return Path("a.mp4").read_bytes()


def edit(old, new, name="lesson.toml"):
    text = Path(name).read_text("utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), "utf-8")


def swap_font():
    shutil.copy(FONTS / "DejaVuSerif-Bold.ttf", "font.ttf")
    # A command never outlives a change of its font, as this process does.
    for each in (fonts._load_font, fonts.render_text, prose._typeset_at_size):
        each.cache_clear()


def record_another_run():
    record_scenario("gains-from-trade", "other", steps=6, seed=2)
    for path in list(Path().glob("other.*")):
        path.replace(path.with_stem("demo"))


def test_a_longer_caption_redoes_its_scene_and_the_dissolve_out_of_it(demo, painted_words):
    names = "One", "Two", "Three", "Four"
    write_lesson(*(f'caption = "{n}"\nat = {at}\nseconds = 0.64' for at, n in enumerate(names)))
    render()
    painted_words.clear()
    # This moves the later scenes by a part of a frame, and makes one of them a frame longer.
    edit('"Two"\nat = 1\nseconds = 0.64', '"Second"\nat = 1\nseconds = 0.79')
    render()
    assert painted_words == {"Second (dissolve)", "Second", "Three (dissolve)"}


def test_after_each_kind_of_edit_the_video_is_that_of_a_first_render(demo, monkeypatch):
    Image.new("RGB", (8, 8), "red").save("slide.bmp")
    shutil.copy(FONTS / "DejaVuSans.ttf", "font.ttf")
    scenes = 'image = "slide.bmp"\nseconds = 0.1', 'caption = "∀ x"\nto = 2\nseconds = 0.6'
    write_lesson(*scenes, top='recording = "demo"\nfont = "font.ttf"')
    options = []
    edits = {
        "caption": lambda: edit("∀ x", "∀ y"),
        "length": lambda: edit("0.1", "0.16"),
        "image": lambda: Image.new("RGB", (8, 8), "blue").save("slide.bmp"),
        "font": swap_font,
        "run": record_another_run,
        "run's title": lambda: edit('"font.ttf"', '"font.ttf"\nruns.main.title = "Mine"'),
        "theme": lambda: options.extend(("--theme", "light")),
        "size": lambda: options.extend(("--size", "200x120")),
        "fps": lambda: options.extend(("--fps", 5)),
        "encoder": lambda: monkeypatch.setitem(
            output.FORMATS, ".mp4", replace(output.MP4, picture=f"{output.MP4.picture} -qp 40")
        ),
    }
    if os.name == "nt":
        # Windows cannot replace a font that this process has open.
        del edits["font"]
    before = render()
    for kind, make_edit in edits.items():
        make_edit()
        again = render(*options)
        with monkeypatch.context() as patch:
            patch.setenv("VMT_CACHE_DIR", f"empty/{kind}")
            assert before != again == render(*options), kind
        before = again


@pytest.mark.parametrize(
    "part",
    [
        (cache, "software_fingerprint"),
        (ffmpeg, "ffmpeg_version"),
        ("matplotlib.font_manager.findSystemFonts",),
    ],
    ids=["software", "ffmpeg", "installed fonts"],
)
def test_nothing_is_reused_once_the_software_has_changed(demo, monkeypatch, painted_words, part):
    write_lesson('caption = "One"\nseconds = 0.3')
    render()
    painted_words.clear()
    monkeypatch.setattr(*part, lambda: [str(FONTS / "cmr10.ttf")])
    render()
    assert painted_words == {"One"}


def test_the_software_changes_with_its_source_and_its_libraries(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "files", lambda package: tmp_path / package)
    monkeypatch.syspath_prepend(tmp_path)
    seen = [fingerprints.software_fingerprint.__wrapped__()]
    for name, text in (
        ("vmt_view/world/labels.py", "a"),
        ("vmt_view/world/labels.py", "ab"),
        ("vmt_assets/sprites/apple.svg", ""),
        ("pygame-9.0.dist-info/METADATA", ""),
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        seen.append(fingerprints.software_fingerprint.__wrapped__())
    assert len(set(seen)) == 5


def test_a_scenario_and_its_fork_are_recorded_again_only_when_they_change(demo, monkeypatch):
    started, record, fork = [], BundledScenarios.record, recordings.start_fork_process
    monkeypatch.setattr(BundledScenarios, "record", lambda *a: started.append("run") or record(*a))
    monkeypatch.setattr(recordings, "start_fork_process", lambda: started.append("fork") or fork())
    Path("world.toml").write_text("width = 6\nheight = 6\nagents = 3\nsteps = 4")
    top = 'scenario = "world.toml"\nruns.other = { at = 1, set = { trade = false } }'
    write_lesson('compare = "other"\nat = 3\nseconds = 0.1', top=top)
    first = render()
    assert (render(), started) == (first, ["run", "fork"])
    edit("at = 1", "at = 2")
    render()
    edit("agents = 3", "agents = 4", "world.toml")
    assert (render() != first, started[2:]) == (True, ["fork", "run", "fork"])


def test_a_damaged_run_is_reported_at_every_render(demo):
    content = bytearray(Path("demo.vmtplay").read_bytes())
    content[len(content) // 3] ^= 0xFF
    Path("demo.vmtplay").write_bytes(content)
    write_lesson("to = 200\nseconds = 1")
    for name in ("a.mp4", "b.mp4"):
        said = video("lesson.toml", "-o", name, "--fps", 10, *SMALL)
        assert "Some of the video lacks the world" in said


def test_an_unusable_cache_is_named_and_the_video_is_still_made(demo, monkeypatch):
    monkeypatch.setenv("VMT_CACHE_DIR", "demo.vmtplay")
    said = video(write_lesson("seconds = 0.1"), "-o", "a.mp4", *SMALL)
    assert ("Cannot use the cache" in said, "Video saved" in said) == (True, True)


def store(entry, **files):
    (folder := Path(f"made-{len(list(Path().iterdir()))}")).mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    entry.store(folder)


def restored(entry):
    (folder := Path(f"restored-{len(list(Path().iterdir()))}")).mkdir()
    was_found = entry.restore(folder)
    files = {path.name: path.read_text() for path in folder.iterdir()}
    assert was_found == bool(files)
    return files


@pytest.mark.parametrize("name", ["a", "checksum"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("X")])
def test_a_damaged_entry_is_made_again(in_empty_folder, cache_folder, name, damage):
    with open_cache() as kept:
        store(kept.entry("key"), a="1", b="2")
        damage(*cache_folder.glob(f"*/{name}"))
        assert restored(kept.entry("key")) == {}
        store(kept.entry("key"), a="1", b="2")
        assert restored(kept.entry("key")) == {"a": "1", "b": "2"}


def test_of_two_renders_that_store_one_entry_the_first_is_kept_whole(in_empty_folder, cache_folder):
    with open_cache() as one, open_cache() as other:
        first, second = one.entry("key"), other.entry("key")
        store(first, a="1")
        store(second, a="2", b="2")
        assert (restored(second), len(list(cache_folder.iterdir()))) == ({"a": "1"}, 1)


def test_what_was_made_while_its_input_changed_is_not_kept(in_empty_folder, cache_folder):
    (source := Path("slide.png")).write_text("old")
    with open_cache() as kept:
        entry = kept.entry(source)
        source.write_text("newer")
        store(entry, a="made from either")
    assert not list(cache_folder.iterdir())


def test_the_cache_drops_what_was_used_longest_ago(in_empty_folder, cache_folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 2500)
    with open_cache() as kept:
        (cache_folder / "mine").mkdir()
        (cache_folder / "mine/notes.txt").write_text("x" * 9000)
        for key in "ab":
            store(kept.entry(key), file=key * 1000)
        for path in cache_folder.iterdir():
            os.utime(path, (1, 1))
        restored(kept.entry("a"))
        store(kept.entry("c"), file="c" * 1000)
        store(kept.entry("d"), file="d" * 3000)
    assert [key for key in "abcd" if restored(kept.entry(key))] == ["a", "c"]
    assert (cache_folder / "mine/notes.txt").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_only_its_owner_can_read_the_cache(cache_folder):
    cache_folder.mkdir(parents=True)
    cache_folder.chmod(0o755)
    with open_cache():
        assert stat.S_IMODE(cache_folder.stat().st_mode) == 0o700
