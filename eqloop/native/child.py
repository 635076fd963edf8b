"""The process in which built code runs: `python child.py FOLDER`, with the job in that folder.

It is run as a plain script and imports only the standard library, so that it starts fast.
"""

import ctypes
import json
import mmap
import os
import random
import resource
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

ENTRY = "eqloop_native_entry"
JOB, MEMORY, REPLY = "job.json", "memory", "reply.json"
_MAX_ROUNDS = 5000
_MAX_PRINTED_BYTES = 64 * 2**20


class _Caller:
    def __init__(self, job: dict[str, Any], initial: bytes) -> None:
        self.initial, self.limit = initial, job["limit"]
        self.memory = mmap.mmap(-1, len(initial) or 1, flags=mmap.MAP_PRIVATE)
        # Huge pages take the luck of page placement out of the times.
        with suppress(AttributeError, OSError):
            self.memory.madvise(mmap.MADV_HUGEPAGE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        self.slots = ctypes.create_string_buffer(bytes.fromhex(job["slots"]))
        for position in job["pointers"]:
            ctypes.c_int64.from_buffer(self.slots, position).value += address
        self.results = ctypes.create_string_buffer(job["result_bytes"])

    def call(self, entry: Callable[..., object]) -> float:
        self.memory[: len(self.initial)] = self.initial
        # The alarm's default action ends the process, even inside native code or after the parent has gone.
        signal.setitimer(signal.ITIMER_REAL, self.limit)
        start = time.perf_counter()
        entry(self.slots, self.results)
        elapsed = time.perf_counter() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        return elapsed


def _sample(caller: _Caller, entries: list[Any], least_rounds: int, seconds: float) -> list[list[float]]:
    samples: list[list[float]] = [[] for _ in entries]
    order, shuffler, deadline = list(range(len(entries))), random.Random(0), time.perf_counter() + seconds
    while len(samples[0]) < least_rounds or (time.perf_counter() < deadline and len(samples[0]) < _MAX_ROUNDS):
        shuffler.shuffle(order)
        for position in order:
            samples[position].append(caller.call(entries[position]))
    return samples


def _limit_damage(file_bytes: int) -> None:
    for number in (signal.SIGALRM, signal.SIGINT, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_FSIZE, file_bytes)):
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(kind, (most, most))


def main(folder: str) -> None:
    os.chdir(folder)
    with open(JOB) as job_file, open(MEMORY, "rb") as memory_file:
        job, initial = json.load(job_file), memory_file.read()
    _limit_damage(len(initial) + _MAX_PRINTED_BYTES)
    caller = _Caller(job, initial)
    entries = [ctypes.CDLL(library)[ENTRY] for library in job["libraries"]]
    samples = _sample(caller, entries, job["rounds"], job["seconds"])
    if job["keep_memory"]:
        with open(MEMORY, "wb") as final:
            final.write(memoryview(caller.memory)[: len(initial)])
    with open(REPLY, "w") as reply:
        json.dump({"samples": samples, "results": caller.results.raw.hex()}, reply)


if __name__ == "__main__":
    main(sys.argv[1])
