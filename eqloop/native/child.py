"""The process in which built code runs: `python child.py FOLDER`, with the job in that folder.

It is run as a plain script and imports only the standard library, so that it starts fast.
"""

import ctypes
import json
import mmap
import os
import random
import signal
import struct
import sys
import time
from contextlib import suppress
from typing import Any

PREFIX = "eqloop_native_"  # of all that a library exports
ENTRY, PROBES, RELEASE = (PREFIX + name for name in ("entry", "probes", "release"))
JOB, MEMORY, REPLY, RETURNED = "job.json", "memory", "reply.json", "returned"
_ALL_FLOAT_EXCEPTIONS = -1
_MAX_ROUNDS = 5000
_MAX_PRINTED_BYTES = 64 * 2**20


class _Caller:
    def __init__(self, job: dict[str, Any], initial: bytes) -> None:
        self.initial, self.limit = initial, job["limit"]
        self.memory = mmap.mmap(-1, len(initial) or 1, flags=mmap.MAP_PRIVATE)
        # Huge pages take the luck of page placement out of the times.
        with suppress(AttributeError, OSError):
            self.memory.madvise(mmap.MADV_HUGEPAGE)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        self.slots = ctypes.create_string_buffer(bytes.fromhex(job["slots"]))
        for position in job["pointers"]:
            ctypes.c_int64.from_buffer(self.slots, position).value += self.address
        self.results = ctypes.create_string_buffer(job["result_bytes"])
        self.rounded = True
        self._is_compared = job["keep_memory"]
        self._releases: list[Any] = []
        process = ctypes.CDLL(None)
        self._clear_flags, self._test_flags = process.feclearexcept, process.fetestexcept

    def load(self, library: ctypes.CDLL) -> Any:
        if hasattr(library, RELEASE):
            self._releases.append(library[RELEASE])
        return library[ENTRY]

    def call(self, entry: Any) -> float:
        for release in self._releases:
            release(self._is_compared)
        self.memory[: len(self.initial)] = self.initial
        # The alarm's default action ends the process, even inside native code or after the parent has gone.
        signal.setitimer(signal.ITIMER_REAL, self.limit)
        start = time.perf_counter()
        if self._is_compared:
            self._clear_flags(_ALL_FLOAT_EXCEPTIONS)
            entry(self.slots, self.results)
            self.rounded = bool(self._test_flags(_ALL_FLOAT_EXCEPTIONS))
        else:
            entry(self.slots, self.results)
        elapsed = time.perf_counter() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        return elapsed

    def save_returned(self, position: int, rank: int, size: int) -> dict[str, Any]:
        """Describes the memref at that byte of the results, and writes the memory that it spans to a file."""
        _, pointer, offset, *numbers = struct.unpack_from(f"{3 + 2 * rank}q", self.results, position)
        shape, strides, first = numbers[:rank], numbers[rank:], pointer + offset * size
        spans = [(count - 1) * stride * size for count, stride in zip(shape, strides, strict=True)]
        low, high = sum(min(span, 0) for span in spans), sum(max(span, 0) for span in spans) + size
        is_empty = min(shape, default=1) <= 0
        with open(f"{RETURNED}{position}", "wb") as file:
            file.write(b"" if is_empty else (ctypes.c_char * (high - low)).from_address(first + low))
        start = first - self.address if not is_empty and 0 <= first - self.address < len(self.initial) else None
        return {"shape": shape, "strides": strides, "first": -low, "start": start}


def _sample(caller: _Caller, entries: list[Any], least_rounds: int, seconds: float) -> list[list[float]]:
    samples: list[list[float]] = [[] for _ in entries]
    order, shuffler, deadline = list(range(len(entries))), random.Random(0), time.perf_counter() + seconds
    while len(samples[0]) < least_rounds or (time.perf_counter() < deadline and len(samples[0]) < _MAX_ROUNDS):
        shuffler.shuffle(order)
        for position in order:
            samples[position].append(caller.call(entries[position]))
    return samples


def _limit_damage(file_bytes: int) -> None:
    import resource  # Windows lacks it, and imports this file for its names

    for number in (signal.SIGALRM, signal.SIGINT, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_FSIZE, file_bytes)):
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))


def main(folder: str) -> None:
    os.chdir(folder)
    with open(JOB) as job_file, open(MEMORY, "rb") as memory_file:
        job, initial = json.load(job_file), memory_file.read()
    _limit_damage(_MAX_PRINTED_BYTES)
    caller = _Caller(job, initial)
    libraries = [ctypes.CDLL(library) for library in job["libraries"]]
    samples = _sample(caller, list(map(caller.load, libraries)), job["rounds"], job["seconds"])
    reply: dict[str, Any] = {"samples": samples, "results": caller.results.raw.hex(), "rounded": caller.rounded}
    if job["keep_memory"]:
        _limit_damage(job["most_bytes"])
        with open(MEMORY, "wb") as final:
            final.write(memoryview(caller.memory)[: len(initial)])
        reply["returned"] = [caller.save_returned(*memref) for memref in job["returned"]]
        flags = ctypes.string_at(libraries[0][PROBES]) if hasattr(libraries[0], PROBES) else b""
        reply["entered"] = [flag > 1 for flag in flags]
    with open(REPLY, "w") as file:
        json.dump(reply, file)


if __name__ == "__main__":
    main(sys.argv[1])
