"""Finding and calling mlir-opt, mlir-translate and clang."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event

from eqloop.mlir.source import EqloopError

_NAMES = ("mlir-opt", "mlir-translate", "clang")
_INSTALL = (
    "install MLIR and clang of one version, 22 or later "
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


def find_tools() -> Tools:
    return _find_tools(os.environ.get("PATH", os.defpath))


@cache
def _find_tools(path: str) -> Tools:
    names = (file.name for folder in path.split(os.pathsep) for file in Path(folder).glob("mlir-opt-*"))
    versions = {int(match[1]) for name in names if (match := re.fullmatch(r"mlir-opt-(\d+)", name))}
    suffixes = [f"-{version}" for version in sorted(versions, reverse=True)]
    # An older clang cannot read a newer LLVM's IR, so a complete set of one version beats a mixed one.
    choices = [*([suffix] for suffix in suffixes), ["", *suffixes]]
    for choice in choices:
        found = {name: _which(name, choice, path) for name in _NAMES}
        if all(found.values()):
            return Tools(*found.values())
    missing = ", ".join(name for name, tool in found.items() if not tool)
    raise EqloopError(f"cannot find {missing}; {_INSTALL}")


def _which(name: str, suffixes: list[str], path: str) -> str:
    return next(filter(None, (shutil.which(name + suffix, path=path) for suffix in suffixes)), "")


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
