"""Reading and writing the user's files. `-` is standard input or output."""

import errno
import os
import shutil
import stat
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from eqloop.mlir.reader import MAX_CHARACTERS
from eqloop.mlir.source import EqloopError, Source

_STDIN, _STDOUT = 0, 1
_MOST_LINKS = 40  # in a row, as on Linux


def read_source(path: str) -> Source:
    with _reporting("read", "standard input" if path == "-" else path):
        descriptor = _STDIN if path == "-" else _descriptor(path)
        with open(path if descriptor is None else descriptor, "rb", closefd=descriptor is None) as file:
            data = file.read(MAX_CHARACTERS + 1)
    name = "<stdin>" if path == "-" else path
    if len(data) > MAX_CHARACTERS:
        raise EqloopError(f"{name} is larger than the limit of {MAX_CHARACTERS >> 20} MiB")
    return Source(data.decode("utf-8", "surrogateescape"), name)


def is_standard_output(path: str) -> bool:
    return path == "-" or _descriptor(path) == _STDOUT


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuses, ahead of any writing, an output that would replace an input or another output."""
    taken = {_identity("/dev/stdin" if path == "-" else path) for path in inputs if path}
    paths = [path for path in outputs if path]
    # Streams may share a file, as `>log 2>&1` makes them, since none replaces it.
    taken |= {_identity("/dev/stdout" if path == "-" else path) for path in paths if _is_stream(path)}
    for path in paths:
        if not _is_stream(path):
            if _identity(path) in taken:
                raise EqloopError(f"will not write {path}: this command already reads or writes that file")
            taken.add(_identity(path))


def check_writable(paths: Iterable[str | None]) -> None:
    """Refuses what is sure to fail, which a command would otherwise find out only after a long run."""
    for path in paths:
        if path is None or path == "-":
            continue
        with _reporting("write", path):
            try:
                mode = os.stat(path).st_mode
            except FileNotFoundError:
                if not path:
                    raise EqloopError("the name of an output file is empty") from None
                if not os.path.isdir(folder := _folder(_link_target(path))):
                    raise EqloopError(f"cannot write {path}: there is no folder {folder}") from None
                if not os.access(folder, os.W_OK):
                    raise EqloopError(f"cannot write {path}: the folder {folder} is read-only") from None
                continue
        if stat.S_ISDIR(mode):
            raise EqloopError(f"cannot write {path}: it is a folder")
        # The system lets root write to any file, so the mode is looked at too.
        if not _is_stream(path) and not (mode & 0o222 and os.access(path, os.W_OK)):
            raise EqloopError(f"cannot write {path}: it is read-only")


def make_folder(path: str) -> None:
    with _reporting("make the folder", path):
        Path(path).mkdir(parents=True, exist_ok=True)


def write_text(path: str, text: str) -> None:
    write_texts([(path, text)])


def write_texts(outputs: Iterable[tuple[str, str]]) -> None:
    """Writes each text to its path. Files go to drafts, which take their places only once all is written."""
    drafts, streams, in_place = [], [], []
    with ExitStack() as cleanup:
        for path, text in outputs:
            check_writable([path])
            data = text.encode("utf-8", "surrogateescape")
            with _reporting("write", path):
                if _is_stream(path):
                    streams.append((path, data))
                elif _is_replaceable(target := _link_target(path)):
                    draft = Path(_folder(target), f".eqloop-{os.urandom(8).hex()}.tmp")
                    cleanup.callback(draft.unlink, missing_ok=True)
                    _write_draft(draft, target, data)
                    drafts.append((path, draft, target))
                else:
                    in_place.append((path, data))
        for path, data in streams:
            with _reporting("write", "standard output" if path == "-" else path):
                _write_stream(path, data)
        for path, data in in_place:
            with _reporting("write", path):
                _overwrite(path, data)
        for path, draft, target in drafts:
            with _reporting("write", path):
                draft.replace(target)


@contextmanager
def _reporting(action: str, name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has all it wants, which is no error
    except OSError as error:
        reason = "it is not open for that" if error.errno == errno.EBADF else error.strerror
        raise EqloopError(f"cannot {action} {name}: {reason}") from None


def _folder(path: str) -> str:
    return os.path.dirname(path) or os.curdir


def _link_target(path: str) -> str:
    """Follows symlinks, but stops at the name of a descriptor, where `realpath` would go on to its file."""
    for _ in range(_MOST_LINKS):
        if _names_descriptor(path) or not os.path.islink(path):
            break
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    return path


def _names_descriptor(path: str) -> bool:
    is_number = os.path.basename(path).isdecimal()
    return is_number and os.path.lexists(path) and os.path.realpath(_folder(path)) == os.path.realpath("/dev/fd")


def _descriptor(path: str) -> int | None:
    """The open descriptor that a path such as /dev/stdout or /dev/fd/3 stands for."""
    target = _link_target(path)
    return int(os.path.basename(target)) if _names_descriptor(target) else None


def _is_stream(path: str) -> bool:
    return path == "-" or _descriptor(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def _identity(path: str) -> Hashable:
    """The same for all names of one file, hard links included."""
    if not os.path.exists(path):
        return os.path.realpath(path)
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _is_replaceable(path: str) -> bool:
    """Whether a new file can take this one's place and lose nothing, such as its other names or its owner."""
    if not os.path.exists(path):
        return True
    file, folder = os.stat(path), os.stat(_folder(path))
    is_ours = (file.st_uid, file.st_gid) == (os.geteuid(), os.getegid())
    return is_ours and file.st_nlink == 1 and file.st_dev == folder.st_dev and os.access(_folder(path), os.W_OK)


def _write_draft(draft: Path, target: str, data: bytes) -> None:
    with draft.open("xb") as file:
        if os.path.exists(target):
            shutil.copymode(target, draft)  # first, since the text may be private
        file.write(data)


def _write_stream(path: str, data: bytes) -> None:
    if path == "-":
        while data:  # under PYTHONUNBUFFERED, a write may take only a part
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.flush()
        return
    # Opening a descriptor's file anew would lose its position, and with it what `>>` asked for.
    descriptor = _descriptor(path)
    with open(path if descriptor is None else descriptor, "wb", closefd=descriptor is None) as file:
        file.write(data)


def _overwrite(path: str, data: bytes) -> None:
    """Puts the old text back if the new one does not fit."""
    old = Path(path).read_bytes()
    try:
        _write_from_start(path, data)
    except BaseException:
        _write_from_start(path, old)
        raise


def _write_from_start(path: str, data: bytes) -> None:
    # Truncating last keeps the file's space on the disk.
    with open(path, "r+b") as file:
        file.write(data)
        file.truncate()
