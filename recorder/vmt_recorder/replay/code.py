"""The code that reproduces a recorded run: the user's script, or a function that builds the model.

Both are plain data until `run` is called, which happens only in a `ReplayProcess`.
"""

import io
import linecache
import marshal
import os
import pickle
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from types import CodeType
from typing import Any, Protocol

from vmt_recorder.analysis.comparison.rules import as_names
from vmt_recorder.capture.observer import unwrap_host
from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.reader_factory import AdapterArgument, create_reader
from vmt_recorder.model.credentials import REDACTED
from vmt_recorder.model.omissions import to_one_line
from vmt_recorder.model.world import metadata_dict, metadata_names
from vmt_recorder.replay.live_simulation import Factory, recorded_adapter
from vmt_recorder.replay.script_models import ModelListener, ScriptModels
from vmt_recorder.run.reader import RunReader
from vmt_recorder.scripts.chance import fix_chance
from vmt_recorder.scripts.execution import run_as_main
from vmt_recorder.scripts.loading import SourceLoader, hash_source
from vmt_recorder.scripts.recording import check_runnable
from vmt_recorder.scripts.script import SCRIPT_KEY, Script
from vmt_recorder.wording import format_command, join_words

_MAX_FOLDERS_SEARCHED = 200


class Rewriter(Protocol):
    """Alters the user's code before the model is built."""

    def rewrite_module(self, tree: Any, path: str) -> None:
        """Alter the syntax tree of a script, or of a module that it imports."""

    def rewrite_loaded_code(self) -> None:
        """Alter the functions that a factory has brought with it."""


@dataclass(kw_only=True)
class ModelCode(ABC):
    """Code that builds a recorded run's model and steps it."""

    name: str
    """What messages call the code."""
    metadata: Mapping[str, Any]
    """The metadata of the recording."""
    folder: Path = field(default_factory=Path.cwd)
    """The working folder to run it in."""
    exclude: tuple[str, ...] = ()
    """The names of values that differ on every run, and are not checked."""
    rewriter: Rewriter | None = None

    @property
    def recorded_script(self) -> Mapping[str, Any]:
        return describe_recorded_script(self.metadata)

    @property
    def command(self) -> str:
        """What to tell a user is going to be run: a script's name comes with its arguments."""
        return "the factory"

    @abstractmethod
    def run(self, on_model: ModelListener) -> None:
        """Take over this process and run the code. `on_model` gets the model before it steps."""

    def changed_files(self) -> list[str]:
        """Return the source files that `run` has loaded, and that differ from the recorded ones."""
        return []

    def source_files(self) -> list[Path]:
        """Return those of the user's source files that are known without running anything."""
        return []

    @abstractmethod
    def describe_drift(self) -> str:
        """Return the likely causes of a difference from the recording."""

    def describe_end(self, step: int | None) -> str:
        """Say that the code has ended after `step`, or before there was a model."""
        when = describe_when(step)
        return f"{self.name} ended {when}, but the recording goes on. {self.describe_drift()}"


@dataclass(kw_only=True)
class ScriptCode(ModelCode):
    """A script, with the arguments and the seed of the recorded run."""

    script: Script
    run_name: str
    _loader: SourceLoader | None = None
    _models: ScriptModels | None = None

    @property
    def command(self) -> str:
        return format_command(_shortest(Path(self.script.path)), *self.script.arguments)

    def run(self, on_model: ModelListener) -> None:
        fix_chance(self.script.seed)
        number = self.recorded_script.get("run_number")
        self._models = ScriptModels(self.metadata, on_model, self.script, number, self.run_name)
        rewrite = self.rewriter.rewrite_module if self.rewriter else None
        self._loader = SourceLoader(self._models.finder, rewrite)
        sys.meta_path.insert(0, self._loader)
        run_as_main(self.script, self._loader.compile_script)

    def changed_files(self) -> list[str]:
        recorded, loaded = self._recorded_hashes(), self._loader and self._loader.source_hashes()
        return [name for name, now in (loaded or {}).items() if recorded.get(name, now) != now]

    def source_files(self) -> list[Path]:
        script = Path(self.script.path)
        names = (name for name in self._recorded_hashes() if ".." not in name)
        files = (script.parent / name.lstrip("/") for name in names)
        return [*dict.fromkeys([script, *filter(Path.is_file, files)])]

    def describe_drift(self) -> str:
        if changed := self.changed_files():
            verb = "has" if len(changed) == 1 else "have"
            return (
                f"{join_words(changed)} {verb} changed since the run was recorded. Restore the "
                "earlier version, or record the run again."
            )
        if not self.recorded_script:
            return (
                f"Either {self.name} has changed, needs arguments, or does not repeat. `vmt record "
                f"{self.name}` fixes its seeds, and stores its arguments."
            )
        if self.recorded_script.get("name") != self.name:
            return f"The run was recorded from {self.recorded_script.get('name')}."
        return (
            f"{self.name} does not repeat, although its code is unchanged. It may read a file that "
            "has changed or a clock, use threads, or loop over a set of objects."
        )

    def describe_end(self, step: int | None) -> str:
        if step is None and self._models and self._models.mismatch:
            found = f"built no model like the recorded one: {self._models.mismatch}."
            return f"{self.name} {found} {self.describe_drift()}"
        return super().describe_end(step)

    def _recorded_hashes(self) -> Mapping[str, Any]:
        return metadata_dict(self.recorded_script, "sources")


@dataclass(kw_only=True)
class FactoryCode(ModelCode):
    """A pickled factory and its adapter, with what another process needs to load and show them."""

    pickled: bytes
    import_paths: list[str]
    cells: dict[str, Any]
    """The entries of `linecache` for source that is in no file, such as a notebook's."""

    def run(self, on_model: ModelListener) -> None:
        sys.path[:] = self.import_paths
        linecache.cache.update(self.cells)
        # This keeps a factory that starts a recording from writing one.
        ScriptModels(self.metadata, lambda *_: None)
        factory, adapter = pickle.loads(self.pickled)
        if self.rewriter is not None:
            self.rewriter.rewrite_loaded_code()
        built = factory()
        simulation, step = built if isinstance(built, tuple) else (built, None)
        host, adapter = unwrap_host(simulation), adapter or recorded_adapter(self.metadata)
        reader = create_reader(host, adapter)
        reader.set_up()
        on_model(host, adapter)
        while True:
            (step or reader.take_step)()

    def describe_drift(self) -> str:
        return (
            "The factory must give the same run in a new process: seed every random generator in "
            "it, and have its step function repeat any edit that was made between steps."
        )


def model_code(
    run: RunReader,
    script: str | Path | None = None,
    factory: Factory | None = None,
    adapter: AdapterArgument = None,
    exclude: Iterable[str] = (),
) -> ModelCode | None:
    """Return the code that the user has named for a run, or None if they have named none."""
    if script is not None and (factory or adapter):
        raise RecordingError("script= cannot be combined with factory= or adapter=.")
    if script is not None:
        return replace(_script_code(run, script), exclude=as_names(exclude))
    if factory is None:
        return None
    try:
        pickled = _pickle_with_file_names((factory, adapter))
    except Exception as error:
        raise RecordingError(
            f"The factory cannot be sent to another process ({type(error).__name__}: {error}). "
            "Make files, locks and connections inside the factory, rather than beside it."
        ) from error
    cells = {k: v for k, v in linecache.cache.items() if len(v) > 1 and v[1] is None}
    paths = [str(Path(each).absolute()) for each in sys.path]
    return FactoryCode(
        name="The factory",
        metadata=run.metadata,
        pickled=pickled,
        exclude=as_names(exclude),
        import_paths=paths,
        cells=cells,
    )


def _pickle_with_file_names(value: object) -> bytes:
    """Pickle as cloudpickle does, but keep the file of each function, which leads to its source."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, each: object) -> Any:
            if isinstance(each, CodeType):
                return marshal.loads, (marshal.dumps(each),)
            return super().reducer_override(each)

    Pickler(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()


def describe_when(step: int | None) -> str:
    """Return "after step 7" for the latest step of a model, or words for before it had any."""
    return "before its first step" if step is None else f"after step {step:,}"


def describe_recorded_script(metadata: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return what `vmt record` stored about a run's script, which is nothing for other runs."""
    return metadata_dict(metadata, SCRIPT_KEY)


def find_recorded_script(run: RunReader) -> Path | None:
    """Return a file near a run or the working folder that is exactly the script that made it."""
    recorded = describe_recorded_script(run.metadata)
    name, hashes = Path(str(recorded.get("name"))).name, metadata_dict(recorded, "sources")
    if name not in hashes:
        return None
    near = [*dict.fromkeys([Path.cwd(), *run.path.absolute().parents[:2]])]
    inside = (each for folder in near for each in islice(folder.glob("*/"), _MAX_FOLDERS_SEARCHED))
    for folder in (*near, *inside):
        is_file = os.path.isfile(file := folder / name) and os.access(file, os.R_OK)  # noqa: PTH113
        if is_file and hash_source(file.read_bytes()) == hashes[name]:
            return _shortest(file)
    return None


def _shortest(file: Path) -> Path:
    return file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file


def script_to_name(run: RunReader) -> str | None:
    """Return what to suggest after `--script` for a run, or None if it is the bundled economy's."""
    script = find_recorded_script(run) or describe_recorded_script(run.metadata).get("name")
    return to_one_line(script) if script else None if "engine_version" in run.metadata else "FILE"


def describe_how_to_name_code(run: RunReader) -> str:
    """Return the advice to give where a run's code is needed, and the user has named none."""
    option = format_command("--script", script_to_name(run) or "FILE")
    return f"Name the script that runs it with {option} or, in Python, pass script= or factory=."


def missing_code_error(run: RunReader) -> RecordingError:
    """Return the error for a question that only the model's code can answer."""
    advice = describe_how_to_name_code(run)
    return RecordingError(f"That needs the model’s code, which no recording holds. {advice}")


def _script_code(run: RunReader, given: str | Path) -> ScriptCode:
    """Return the script that `given` names. Arguments after the name replace the recorded ones."""
    recorded, path = describe_recorded_script(run.metadata), Path(given)
    home = f"~{os.sep}", f"{Path.home()}{os.sep}"
    arguments = [each.replace(*home, 1) for each in metadata_names(recorded, "arguments")]
    name, suffix, typed = str(given).partition(".py ")
    if suffix and not os.path.exists(path):  # noqa: PTH110
        try:
            path, arguments = Path(f"{name}.py"), shlex.split(typed, posix=os.name == "posix")
        except ValueError as error:
            raise RecordingError(f"The arguments of {name}.py cannot be read: {error}.") from None
    check_runnable(path)
    if any(REDACTED in each for each in arguments):
        raise RecordingError(
            f"{run.name} does not hold the credential among its script's arguments. Give them all "
            f'after the script, in one pair of quotes: --script "{path} {" ".join(arguments)}".'
        )
    seed, every, up = (recorded.get(key) for key in ("seed", "every", "folders_up"))
    seed = seed if isinstance(seed, int) and 0 <= seed < 2**32 else 0
    script = Script(str(path.absolute()), arguments, seed, every if type(every) is str else None)
    folders = dict(enumerate(path.absolute().parents))
    folder = folders.get(up, Path.cwd()) if isinstance(up, int) else Path.cwd()
    return ScriptCode(
        name=path.name, metadata=run.metadata, folder=folder, script=script, run_name=run.name
    )
