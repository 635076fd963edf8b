"""Runs `eqloop opt` and `eqloop tune` on kernels, and times both outputs against the original.

Both are checked bit for bit, and the three versions are timed interleaved in a run that tuning never saw.
"""

import argparse
import json
import math
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from benchmarks.suite import Kernel, exit_status, load_kernels
from eqloop import EqloopError, autotune, native, optimize
from eqloop.cli.files import write_text

_ROUNDS = 11


@dataclass(frozen=True)
class Row:
    kernel: str
    original_seconds: float
    opt: float  # the speed-up over the original
    tune: float
    variants_timed: int
    same_output: bool
    opt_schedules: list[str]
    tuned_schedules: list[str]


def measure(kernel: Kernel, budget: float, seconds: float, folder: Path) -> Row:
    optimized = optimize(kernel.source)
    tuned = autotune(kernel.source, function=kernel.signature.function, budget=budget)
    if tuned.tuning.stop == "interrupted":
        raise KeyboardInterrupt
    texts = (kernel.source.text, optimized.text, tuned.text)
    libraries = [native.build(text, kernel.signature, folder) for text in texts]
    reference = native.make_reference(libraries[0], kernel.signature, kernel.shapes, kernel.scalars)
    for command, library in zip(("opt", "tune"), libraries[1:], strict=True):
        if fault := reference.fault(library):
            raise EqloopError(f"{kernel.name}: the output of {command} failed ({fault.kind}): {fault.detail}")
    timings = native.time_libraries(
        libraries, reference.arguments, seconds=seconds * len(libraries), rounds=_ROUNDS, limit=reference.limit
    )
    if isinstance(timings, native.Failure):
        raise EqloopError(f"{kernel.name}: while being timed, a version {timings.detail}")
    original, by_opt, by_tune = (timing.seconds for timing in timings)
    return Row(
        kernel.name,
        original,
        original / by_opt,
        original / by_tune,
        sum(entry.seconds is not None for entry in tuned.tuning.measurements),
        optimized.text == tuned.text,
        [entry.schedule for entry in optimized.schedules.entries],
        [entry.schedule for entry in tuned.schedules.entries],
    )


def _print_row(label: str, opt: float, tune: float, rest: str = "") -> None:
    print(f"{label:22}{opt:10.2f}{tune:10.2f}{tune / opt:10.3f}{rest}", flush=True)


def _run(options: argparse.Namespace) -> None:
    kernels, rows = load_kernels(options.kernels), []
    print(f"{'kernel':22}{'opt':>10}{'tune':>10}{'tune/opt':>10}{'timed':>7}  kept")
    for kernel in kernels:
        with TemporaryDirectory(prefix="eqloop-tuning-") as folder:
            rows.append(row := measure(kernel, options.budget, options.seconds, Path(folder)))
        kept = "opt's output" if row.same_output else " | ".join(row.tuned_schedules)
        _print_row(row.kernel, row.opt, row.tune, f"{row.variants_timed:7}  {kept}")
    means = {"opt": geometric_mean(row.opt for row in rows), "tune": geometric_mean(row.tune for row in rows)}
    _print_row("geomean", means["opt"], means["tune"])
    worst = min(rows, key=lambda row: row.tune / row.opt)
    print(f"lowest tune/opt: {worst.tune / worst.opt:.3f}, on {worst.kernel}")
    if options.json:
        figures = {"budget": options.budget, "kernels": list(map(asdict, rows)), "means": means}
        write_text(options.json, json.dumps(figures, indent=2) + "\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tuning", description=__doc__)
    parser.add_argument("kernels", nargs="*", metavar="KERNEL", help="a name, fit, held-out, a file or a folder")
    parser.add_argument("--budget", type=float, default=60, help="seconds of tuning a kernel (default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=0.5, help="time spent on each version (default: %(default)s)")
    parser.add_argument("--json", metavar="FILE", help="write the figures here")
    options = parser.parse_args(argv)
    if not 0 <= options.seconds < math.inf:
        parser.error("--seconds must be a finite number, and not negative")
    return exit_status(_run, options)


if __name__ == "__main__":
    sys.exit(main())
