"""Running and timing libraries in a child process, so that a crash or a hang is only an outcome."""

import json
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from eqloop.native import child
from eqloop.native.arguments import MAX_BYTES, Arguments
from eqloop.native.elements import SLOT_BYTES, Element
from eqloop.native.signature import Signature

_PRINTED = "printed"
_OVERHEAD_SECONDS = 30  # for starting up and copying memory, which the limit on a call leaves out
_LONGEST_LIMIT = 3600.0


@dataclass(frozen=True)
class Failure:
    kind: Literal["crash", "timeout", "wrong"]  # "wrong" comes only from a Reference
    detail: str  # such as "crashed (Segmentation fault)"


@dataclass(frozen=True)
class ReturnedMemRef:
    contents: NDArray[Any]
    view: tuple[int, ...] | None  # its first byte and its strides, if it lies in the arguments' memory


@dataclass(frozen=True)
class Result:
    memory: NDArray[np.uint8]  # read it with `Arguments.view`
    values: tuple[int | float | ReturnedMemRef, ...]  # what the function returned
    printed: bytes
    seconds: float
    rounded: bool = True  # False if the processor computed every float exactly
    entered: tuple[bool, ...] = ()  # for each region that was given to `with_probes`


@dataclass(frozen=True)
class Timing:
    samples: tuple[float, ...]  # one for each round, in order

    @property
    def seconds(self) -> float:
        """The lower quartile: noise only ever adds time, and the minimum rewards one lucky run."""
        return sorted(self.samples)[len(self.samples) // 4]


def run(library: Path, arguments: Arguments, *, limit: float = 10) -> Result | Failure:
    """One call, which may take `limit` seconds."""
    with TemporaryDirectory(prefix="eqloop-") as name:
        folder = Path(name)
        reply = _ask_child(folder, [library], arguments, limit, rounds=1, seconds=0, keep=True)
        if isinstance(reply, Failure):
            return reply
        slots, memrefs = bytes.fromhex(reply["results"]), iter(reply["returned"])
        values = tuple(
            _returned(folder / f"{child.RETURNED}{start}", result.element, next(memrefs))
            if result.memref
            else result.element.unpack(slots[start:])
            for start, result in zip(_result_starts(arguments.signature), arguments.signature.results, strict=False)
        )
        memory, printed = np.fromfile(folder / child.MEMORY, np.uint8), (folder / _PRINTED).read_bytes()
        return Result(memory, values, printed, reply["samples"][0][0], reply["rounded"], tuple(reply["entered"]))


def _result_starts(signature: Signature) -> list[int]:
    """The byte at which each result starts, and then the end of the last."""
    return [0, *accumulate(result.returned_bytes for result in signature.results)]


def _returned(file: Path, element: Element, described: dict[str, Any]) -> ReturnedMemRef:
    shape, data = [max(size, 0) for size in described["shape"]], file.read_bytes()
    if not data:
        return ReturnedMemRef(np.empty(shape, element.dtype), None)
    strides = [stride * element.size for stride in described["strides"]]
    contents: NDArray[Any] = np.ndarray(shape, element.dtype, data, described["first"], strides)
    used = [stride for size, stride in zip(shape, strides, strict=True) if size > 1]
    return ReturnedMemRef(contents, None if described["start"] is None else (described["start"], *used))


def time_libraries(
    libraries: Sequence[Path], arguments: Arguments, *, seconds: float = 0.2, rounds: int = 5, limit: float = 10
) -> list[Timing] | Failure:
    """Calls each library once a round, in shuffled order and on fresh memory, so that all meet the same noise.

    It goes on for `seconds` in all, and for at least `rounds` rounds. One call may take `limit` seconds.
    """
    if not libraries:
        return []
    with TemporaryDirectory(prefix="eqloop-") as name:
        reply = _ask_child(Path(name), libraries, arguments, limit, max(rounds, 1), seconds, keep=False)
    return reply if isinstance(reply, Failure) else [Timing(tuple(samples)) for samples in reply["samples"]]


def _ask_child(
    folder: Path, libraries: Sequence[Path], arguments: Arguments, limit: float, rounds: int, seconds: float, keep: bool
) -> dict[str, Any] | Failure:
    limit = min(max(limit, 1e-3), _LONGEST_LIMIT)  # a timer of zero would never go off
    slots, pointers = _slots(arguments)
    starts = _result_starts(arguments.signature)
    job = {
        "libraries": [str(library.resolve()) for library in libraries],
        "slots": slots.hex(),
        "pointers": pointers,
        "result_bytes": starts[-1],
        "returned": [
            (start, len(result.memref.shape), result.element.size)
            for start, result in zip(starts, arguments.signature.results, strict=False)
            if result.memref
        ],
        "most_bytes": MAX_BYTES,
        "limit": limit,
        "rounds": rounds,
        "seconds": seconds,
        "keep_memory": keep,
    }
    (folder / child.JOB).write_text(json.dumps(job))
    arguments.memory.tofile(folder / child.MEMORY)
    # Not multiprocessing: egglog hangs after a fork, and its spawn would import the user's script again.
    command = [sys.executable, "-I", "-S", child.__file__, str(folder)]
    timed_out = Failure("timeout", f"did not finish within {limit:.3g} s")
    with (folder / _PRINTED).open("wb") as printed:
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=printed if keep else subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                timeout=min(_OVERHEAD_SECONDS + seconds + (rounds + 1) * len(libraries) * (limit + 1), 2e6),
            )
        except subprocess.TimeoutExpired:
            return timed_out
    if done.returncode == -signal.SIGALRM:
        return timed_out
    if done.returncode < 0:
        return Failure("crash", f"crashed ({signal.strsignal(-done.returncode)})")
    if done.returncode or not (folder / child.REPLY).exists():
        reason = done.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
        return Failure("crash", f"exited with status {done.returncode}" + (f": {reason}" if reason else ""))
    reply: dict[str, Any] = json.loads((folder / child.REPLY).read_text())
    return reply


def _slots(arguments: Arguments) -> tuple[bytes, list[int]]:
    """The lowered arguments, and the places in them to which the child adds its memory's address."""
    slots: list[bytes] = []
    pointers = []
    for parameter in arguments.signature.parameters:
        if parameter.memref is None:
            slots.append(parameter.element.pack(arguments.scalars[parameter.name]))
            continue
        array = arguments.arrays[parameter.name]
        pointers += [len(slots) * SLOT_BYTES, (len(slots) + 1) * SLOT_BYTES]
        fields = (array.base, array.base, array.offset, *array.shape, *array.strides)
        slots += [field.to_bytes(8, "little", signed=True) for field in fields]
    return b"".join(slot.ljust(SLOT_BYTES, b"\0") for slot in slots), pointers
