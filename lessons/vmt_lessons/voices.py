"""Offline text-to-speech: finding or downloading a Piper voice, and running it.

Piper is under the GPL, so it only ever runs as a program of its own.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from vmt_assets.checked_toml import describe_unknown
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.progress import Progress
from vmt_recorder.wording import install_advice

_REPOSITORY = "rhasspy/piper-voices"
_REVISIONS = "787e2bde51f316fdd6727dbe37b765f37c766413", "main"
"""The pinned revision, and then the branch, which is used only for a voice that the first lacks."""
_SHORT_NAMES = {
    "ljspeech": "en_US-ljspeech-medium",
    "john": "en_US-john-medium",
    "cori": "en_GB-cori-high",
}
DEFAULT_VOICE = _SHORT_NAMES["ljspeech"]
_FULL_NAME = re.compile(r"([a-z]{2,3})_([a-z]{2})-(\w+)-(x_low|low|medium|high)", re.IGNORECASE)
# With no noise, the same words give the same bytes.
_NO_NOISE_OPTIONS = "--noise-scale", "0", "--noise-w-scale", "0"


def parse_voice_name(given: object) -> object:
    """Return a voice's full name, or the name of its model file. Raises `ValueError`."""
    if not isinstance(given, str) or (name := given.strip()).lower().endswith(".onnx"):
        return given
    if match := _FULL_NAME.fullmatch(name):
        language, region, speaker, quality = match.groups()
        # A few speakers' names have capitals, so those are kept unless the whole is in capitals.
        speaker = speaker.lower() if name.isupper() else speaker
        return f"{language.lower()}_{region.upper()}-{speaker}-{quality.lower()}"
    if name.lower() in _SHORT_NAMES:
        return _SHORT_NAMES[name.lower()]
    hint = "Any Piper voice’s full name, such as de_DE-thorsten-medium, or .onnx file will do too."
    raise ValueError(f"{describe_unknown('voice', name, _SHORT_NAMES)} {hint}")


@dataclass(frozen=True, slots=True)
class Voice:
    """A Piper text-to-speech model, whose `.json` configuration is beside its file."""

    model: Path
    is_english: bool

    @classmethod
    def load(cls, name: str) -> Self:
        """Load a voice by its full name or its model file. Raises `RecordingError`."""
        if not (find_spec("piper") and find_spec("huggingface_hub")):
            raise RecordingError(f"--voice needs Piper. {install_advice('voice')}")
        model = Path(name) if name.lower().endswith(".onnx") else _fetch_model(name)
        try:
            model.stat()
            language = json.loads(Path(f"{model}.json").read_bytes())["espeak"]["voice"]
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise RecordingError(
                f"There is no voice at {model}. It needs that file, and its .json beside it."
            ) from error
        return cls(model, str(language).startswith("en"))

    def say(self, sentences: Sequence[str], folder: Path, progress: Progress) -> list[Path]:
        """Synthesize a WAV file for each sentence inside `folder`, and return their paths."""
        script, output = folder / "sentences.txt", folder / "spoken"
        script.write_text("\n".join(sentences), encoding="utf-8")
        output.mkdir()
        files = "--model", self.model.absolute(), "--input-file", script, "--output-dir", output
        command = [sys.executable, "-P", "-m", "piper", *map(str, files), *_NO_NOISE_OPTIONS]
        # Piper runs on onnxruntime, which otherwise sends usage data to Microsoft.
        environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment
            )
            try:
                while process.poll() is None:
                    progress(len(list(output.iterdir())), len(sentences))
                    time.sleep(0.05)
            finally:
                process.kill()
                process.wait()
            # Piper names each file by the time at which it began it.
            wav_files = sorted(output.iterdir(), key=lambda path: int(path.stem))
            if process.returncode or len(wav_files) != len(sentences):
                log.seek(0)
                last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise RecordingError(f"The voice {self.model.name} could not speak: {last_line}")
        return wav_files


def _fetch_model(name: str) -> Path:
    """Return a voice's model from the Hugging Face cache, downloading it on first use."""
    # The hub's client reads this when it is imported.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub as hub

    region, speaker, quality = name.split("-")
    model = f"{region.split('_')[0]}/{region}/{speaker}/{quality}/{name}.onnx"
    files = f"{model}.json", model
    for revision in _REVISIONS:
        paths = [hub.try_to_load_from_cache(_REPOSITORY, file, revision=revision) for file in files]
        if all(isinstance(path, str) for path in paths):
            return Path(str(paths[-1]))
    print_to_stderr(f"Fetching the voice {name} from huggingface.co. This is needed only once.")
    for revision in _REVISIONS:
        # The voices are public, so the hub has no need of the user's own token.
        try:
            # This fails immediately, whereas a download would retry for half a minute.
            address = hub.hf_hub_url(_REPOSITORY, model, revision=revision)
            hub.get_hf_file_metadata(address, token=False)
            download = partial(hub.hf_hub_download, _REPOSITORY, revision=revision, token=False)
            return Path([download(file) for file in files][-1])
        # What it raises comes from whichever HTTP library its version uses.
        except Exception as error:
            if getattr(getattr(error, "response", None), "status_code", None) != 404:
                raise RecordingError(
                    f"The voice {name} cannot be fetched: {_describe_download_failure(error)}"
                ) from error
    raise RecordingError(
        f"The voice {name} cannot be fetched: huggingface.co/{_REPOSITORY} has no voice of that "
        "name. Check its spelling."
    )


def _describe_download_failure(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno:
        return f"{error.strerror}."
    return (
        "huggingface.co cannot be reached, or refuses it. Connect to the internet, or name a model "
        'that you have, with voice = "FILE.onnx" in the lesson.'
    )
