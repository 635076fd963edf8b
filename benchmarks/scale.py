"""Measures the time and memory that the eqloop command takes on large and extreme inputs.

Each run is a process of its own. Memory is the greatest sum over it and its workers, sampled every 50 ms.
"""

import argparse
import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks import generated

_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Case:
    label: str
    text: str  # standard input
    words: str
    status: int = 0
    says: str = ""  # on standard error
    same_as_last: bool = False  # its output must be that of the case before
    repeats: int = 1


@dataclass(frozen=True)
class Row:
    label: str
    command: str
    seconds: float
    mebibytes: float
    fault: str
    output: bytes = field(repr=False)


def cases(small: bool) -> Iterator[Case]:
    repeats = 1 if small else 5
    yield Case("help", "", "--help", repeats=repeats)
    yield Case("a fixed mode on a small file", generated.nests(1), "opt --unroll", repeats=repeats)
    for count in (14,) if small else (100, 1000):
        for jobs in (1, 2):
            label = f"{count:,} nests, {jobs} job{'s' * (jobs > 1)}"
            yield Case(label, generated.nests(count), f"opt --jobs {jobs}", same_as_last=jobs > 1)
    for count in (14,) if small else (100, 1000):
        yield Case(f"{count:,} products, 2 jobs", generated.products(count), "opt --jobs 2")
    megabytes = 1 if small else 50
    for hexadecimal, form in ((True, "hexadecimal"), (False, "decimal")):
        yield Case(f"{megabytes} MB constant, {form}", generated.dense_constant(megabytes * 10**6, hexadecimal), "opt")
    yield Case("10,000 nested regions", generated.nested_regions(10_000), "opt", 1, "nested deeper than the limit")
    yield Case("a billion iterations in full", generated.long_loop(10**9), "opt --unroll-full", says="past the limit")
    for action, option in (("count", "--limit 0"), ("sample 20", "--sample 20"), ("best 20", "--limit 20")):
        yield Case(f"7-deep convolution, {action}", generated.convolution(), f"explore - {option}")


def measure(case: Case, expected: bytes | None) -> Row:
    with TemporaryDirectory(prefix="eqloop-scale-") as folder:
        path = Path(folder, "in.mlir")
        path.write_text(case.text)
        runs = [_run(case.words.split(), path) for _ in range(case.repeats)]
    done = runs[-1][0]
    fault = ""
    if done.returncode != case.status or case.says.encode() not in done.stderr:
        fault = f"exit status {done.returncode}: {done.stderr[-300:].decode(errors='replace')}"
    elif expected is not None and done.stdout != expected:
        fault = "the output differs from that of the row above"
    seconds, peak = median(run[1] for run in runs), max(run[2] for run in runs)
    return Row(case.label, f"eqloop {case.words}", seconds, peak / 2**20, fault, done.stdout)


def _run(words: list[str], path: Path) -> tuple[subprocess.CompletedProcess[bytes], float, int]:
    samples, ended = [0], threading.Event()

    def sample(root: psutil.Process) -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            with suppress(psutil.NoSuchProcess):
                samples.append(sum(each.memory_info().rss for each in (root, *root.children(recursive=True))))

    command, pipe, start = [sys.executable, "-m", "eqloop", *words], subprocess.PIPE, time.perf_counter()
    with path.open("rb") as stdin, subprocess.Popen(command, stdin=stdin, stdout=pipe, stderr=pipe) as process:
        threading.Thread(target=sample, args=[psutil.Process(process.pid)], daemon=True).start()
        out, err = process.communicate()
    ended.set()
    return subprocess.CompletedProcess(command, process.returncode, out, err), time.perf_counter() - start, max(samples)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--small", action="store_true", help="14 nests and a 1 MB constant, to try the benchmark")
    parser.add_argument("--only", default="", metavar="TEXT", help="just the rows whose label has this text")
    parser.add_argument("--json", metavar="FILE", help="write the figures here")
    options = parser.parse_args(argv)
    rows: list[Row] = []
    last = None
    print(f"{'input':34}{'seconds':>9}{'MiB':>7}  command")
    for case in cases(options.small):
        if options.only not in case.label:
            last = None
            continue
        row = measure(case, last if case.same_as_last else None)
        note = f"FAULT: {row.fault}" if row.fault else "(same output)" * (case.same_as_last and last is not None)
        print(f"{row.label:34}{row.seconds:9.2f}{row.mebibytes:7.0f}  {row.command} {note}".rstrip(), flush=True)
        rows.append(row)
        last = row.output
    if options.json:
        figures = [{key: value for key, value in asdict(row).items() if key != "output"} for row in rows]
        Path(options.json).write_text(json.dumps(figures, indent=2) + "\n")
    return int(any(row.fault for row in rows))


if __name__ == "__main__":
    sys.exit(main())
