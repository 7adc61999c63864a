"""The sound of each of a lesson's scenes, compressed for its web page."""

from collections.abc import Sequence

from vmt_lessons.cache import Cache
from vmt_lessons.lesson import Lesson
from vmt_lessons.scene_tracks import scene_scripts, write_scene_tracks
from vmt_lessons.sound import encode_mp3
from vmt_recorder.progress import Progress
from vmt_recorder.temporary_folders import scratch_folder

SceneSounds = Sequence[bytes | None]
"""An MP3 file for each of a lesson's scenes, or None for one that is silent."""


def compress_scene_sounds(lesson: Lesson, cache: Cache, progress: Progress) -> SceneSounds:
    """Return each scene's own sound or else its words, spoken. Raises `RecordingError`."""
    scripts = scene_scripts(lesson, voice=True)
    with scratch_folder("sound") as folder:
        tracks = write_scene_tracks(filter(None, scripts), folder, cache, progress)
        files = {script: encode_mp3(track) for script, track in tracks}
    return [files.get(script) if script else None for script in scripts]
