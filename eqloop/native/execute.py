"""Running and timing libraries in a child process, so that a crash or a hang is only an outcome."""

import json
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from eqloop.native import child
from eqloop.native.arguments import Arguments
from eqloop.native.elements import SLOT_BYTES

_PRINTED = "printed"
_OVERHEAD_SECONDS = 30  # for starting up and copying memory, which the limit on a call leaves out
_LONGEST_LIMIT = 3600.0


@dataclass(frozen=True)
class Failure:
    kind: Literal["crash", "timeout", "wrong"]  # "wrong" comes only from a Reference
    detail: str  # such as "crashed (Segmentation fault)"


@dataclass(frozen=True)
class Result:
    memory: NDArray[np.uint8]  # read it with `Arguments.view`
    values: tuple[int | float, ...]  # what the function returned
    printed: bytes
    seconds: float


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
        slots, types = bytes.fromhex(reply["results"]), arguments.signature.results
        values = tuple(element.unpack(slots[slot * SLOT_BYTES :]) for slot, element in enumerate(types))
        memory = np.fromfile(folder / child.MEMORY, np.uint8)
        return Result(memory, values, (folder / _PRINTED).read_bytes(), reply["samples"][0][0])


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
    job = {
        "libraries": [str(library.resolve()) for library in libraries],
        "slots": slots.hex(),
        "pointers": pointers,
        "result_bytes": SLOT_BYTES * len(arguments.signature.results),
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
