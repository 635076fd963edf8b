"""Reading and writing the user's files. `-` is standard input or output."""

import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from eqloop.mlir.reader import MAX_CHARACTERS
from eqloop.mlir.source import EqloopError, Source


def read_source(path: str) -> Source:
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            data = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise EqloopError(f"cannot read {path}: {error.strerror}") from None
    name = "<stdin>" if path == "-" else path
    if len(data) > MAX_CHARACTERS:
        raise EqloopError(f"{name} is larger than the limit of {MAX_CHARACTERS >> 20} MiB")
    return Source(data.decode("utf-8", "surrogateescape"), name)


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuses, ahead of any writing, an output that would replace an input or another output."""
    taken = {os.path.realpath(path) for path in inputs if path and path != "-"}
    for path in outputs:
        if path and path != "-" and (os.path.isfile(path) or not os.path.exists(path)):
            if os.path.realpath(path) in taken:
                raise EqloopError(f"will not write {path}: this command already reads or writes that file")
            taken.add(os.path.realpath(path))


def check_writable(paths: Iterable[str | None]) -> None:
    """For a command that would otherwise find out only after a long run."""
    for path in paths:
        if path and path != "-" and (os.path.isdir(path) or not Path(path).resolve().parent.is_dir()):
            raise EqloopError(f"cannot write {path}: it must be a file in a folder that exists")


def make_folder(path: str) -> None:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EqloopError(f"cannot make the folder {path}: {error.strerror}") from None


def write_text(path: str, text: str) -> None:
    """A file is replaced whole or not at all."""
    data = text.encode("utf-8", "surrogateescape")
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)
        else:
            _replace(Path(path).resolve(), data)
    except OSError as error:
        raise EqloopError(f"cannot write {path}: {error.strerror}") from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".eqloop-{os.getpid()}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
