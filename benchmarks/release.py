"""Runs commands in an earlier release of this project, to compare it with today's code."""

import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

LAST_RELEASE = "566ed99"
_PROJECT = Path(__file__).parent.parent


@dataclass(frozen=True, slots=True)
class Source:
    """A copy of the project's source, which runs with the libraries that are installed now."""

    folder: Path

    @property
    def package_folders(self) -> list[str]:
        return sorted({str(path.parent.parent) for path in self.folder.glob("*/vmt_*/*.py")})

    @property
    def lessons(self) -> dict[str, Path]:
        return _toml_files(self.folder / "assets/vmt_assets/lessons")

    @property
    def scenarios(self) -> dict[str, Path]:
        return _toml_files(self.folder / "simulation/vmt_sim/scenario/shipped")

    def compile(self) -> None:
        subprocess.run(
            [sys.executable, "-m", "compileall", "-q", *self.package_folders], check=True
        )

    def python(self, *arguments: str | Path, cwd: Path, **environment: str) -> str:
        """Run Python with this copy's packages first on its path, and return what it printed."""
        path = os.pathsep.join(filter(None, [*self.package_folders, os.getenv("PYTHONPATH")]))
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, "PYTHONPATH": path, **environment},
            check=True,
            stdout=subprocess.PIPE,
            text=True,
        ).stdout

    def vmt(self, *arguments: str | Path, cwd: Path, **environment: str) -> str:
        """Run this copy's `vmt` command, and return what it printed."""
        start = "from vmt_cli.main import vmt; vmt()"
        return self.python("-c", start, *arguments, cwd=cwd, **environment)


def _toml_files(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


TODAY = Source(_PROJECT)


@contextmanager
def last_release() -> Iterator[Source]:
    """Unpack the last release from git, and compile it so that its first run is not slower."""
    with TemporaryDirectory() as folder:
        archive = Path(folder, "release.tar")
        subprocess.run(["git", "archive", "-o", archive, LAST_RELEASE], cwd=_PROJECT, check=True)
        with tarfile.open(archive) as files:
            files.extractall(folder, filter="data")
        source = Source(Path(folder))
        source.compile()
        yield source
