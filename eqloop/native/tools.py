"""Finding and calling mlir-opt, mlir-translate and clang."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event

from eqloop.mlir.source import EqloopError

_NAMES = ("mlir-opt", "mlir-translate", "clang")
_OLDEST = 22
_INSTALL = (
    f"install MLIR and clang of one version, {_OLDEST} or later "
    "(Debian and Ubuntu: `apt-get install mlir-22-tools clang-22`), and put them on PATH"
)
_POLL_SECONDS = 0.1
_SHOWN_LINES, _SHOWN_COLUMNS = 6, 200


class BuildError(EqloopError):
    """A tool refused its input, or ran out of time."""


@dataclass(frozen=True)
class Tools:
    mlir_opt: str
    mlir_translate: str
    clang: str

    @property
    def runtime(self) -> Path | None:
        """MLIR's support library, which `vector.print` and a strided `memref.copy` call."""
        folder = Path(self.mlir_opt).resolve().parent.parent / "lib"
        return min(folder.glob("libmlir_c_runner_utils.*"), default=None)

    @cached_property
    def openmp(self) -> Path:
        """LLVM's OpenMP runtime."""
        path = Path(self.clang).resolve().parent.parent / "lib" / "libomp.so"
        path = path if path.exists() else Path(run_tool([self.clang, "-print-file-name=libomp.so"]).strip())
        if not path.exists():
            raise EqloopError("threads need LLVM's OpenMP runtime (Debian and Ubuntu: `apt-get install libomp-22-dev`)")
        return path.resolve()


def find_tools() -> Tools:
    """The newest on PATH that work together."""
    if sys.platform in ("darwin", "win32", "cygwin"):
        raise EqloopError("eqloop builds and runs machine code only on Linux")
    return _find_tools(os.environ.get("PATH", os.defpath))


@cache
def _find_tools(path: str) -> Tools:
    found = {name: _versions(name, path) for name in _NAMES}
    if missing := [name for name, versions in found.items() if not versions]:
        raise EqloopError(f"cannot find {', '.join(missing)}; {_INSTALL}")
    opts, translators, clangs = found.values()
    # An older clang cannot read a newer LLVM's IR.
    usable = [version for version in opts if version in translators and _OLDEST <= version <= max(clangs)]
    if not usable:
        listed = (f"{name} {version or 'of an unknown version'}" for name in _NAMES for version in sorted(found[name]))
        raise EqloopError(f"PATH has only {', '.join(listed)}; {_INSTALL}")
    newest = max(usable)
    return Tools(opts[newest], translators[newest], clangs[min(version for version in clangs if version >= newest)])


def _versions(name: str, path: str) -> dict[int, str]:
    """The first program on the path for each major version, with 0 for one that does not tell its version."""
    found: dict[int, str] = {}
    files = (file for folder in path.split(os.pathsep) if folder for file in sorted(Path(folder).glob(f"{name}*")))
    for file in files:
        if (match := re.fullmatch(rf"{name}(?:-(\d+))?", file.name)) and shutil.which(file):
            found.setdefault(int(match[1]) if match[1] else _reported_version(file), str(file))
    return found


def _reported_version(program: Path) -> int:
    try:
        match = re.search(r"(?:LLVM|clang) version (\d+)", run_tool([str(program), "--version"], limit=30))
    except EqloopError:
        return 0
    return int(match[1]) if match else 0


def run_tool(command: Sequence[str], text: str = "", *, limit: float = 120, cancel: Event | None = None) -> str:
    """What the command prints for that input. It is killed after `limit` seconds, or once `cancel` is set."""
    name, deadline, pipe = Path(command[0]).name, time.monotonic() + limit, subprocess.PIPE
    # The input is a file because `communicate` stops feeding a pipe once it has timed out.
    with TemporaryFile() as stdin:
        stdin.write(text.encode("utf-8", "surrogateescape"))
        stdin.seek(0)
        try:
            process = subprocess.Popen(command, stdin=stdin, stdout=pipe, stderr=pipe)
        except OSError as error:
            raise EqloopError(f"cannot run {command[0]}: {error.strerror}") from None
    with process:
        try:
            while True:
                try:
                    output, errors = process.communicate(timeout=_POLL_SECONDS)
                    break
                except subprocess.TimeoutExpired:
                    if time.monotonic() > deadline or (cancel is not None and cancel.is_set()):
                        raise BuildError(f"{name} did not finish in time") from None
        finally:
            process.kill()
    if process.returncode:
        lines = errors.decode("utf-8", "replace").strip().splitlines() or [f"exit status {process.returncode}"]
        raise BuildError(f"{name} failed: " + "\n".join(line[:_SHOWN_COLUMNS] for line in lines[:_SHOWN_LINES]))
    return output.decode("utf-8", "surrogateescape")
