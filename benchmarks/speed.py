"""Times eqloop's output against the untouched kernels, after checking it bit for bit.

Every version is lowered and compiled in the same way, and all versions of a kernel are timed interleaved.
The peers are told that arguments do not overlap, may differ by rounding, and show their best configuration.
"""

import argparse
import json
import math
import os
import shlex
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from benchmarks import peers
from benchmarks.suite import Kernel, exit_status, load_kernels
from eqloop import native
from eqloop.cli.files import write_text
from eqloop.mlir.source import EqloopError

OURS, THREADED, BEST_PEER = "eqloop", "with threads", "best peer"
_PEER_TOLERANCE = 1e-4
_SCREENING_SECONDS = 0.05
_ROUNDS = 11


@dataclass
class Row:
    kernel: str
    group: str
    fault: str | None = None
    original_seconds: float | None = None
    optimizer_seconds: float | None = None
    growth: float | None = None  # of the text, in lines
    build_seconds: tuple[float, float] | None = None  # to lower and compile the original, and the output
    speedups: dict[str, float] = field(default_factory=dict)
    configurations: dict[str, str] = field(default_factory=dict)  # each peer's best


def measure(
    kernel: Kernel,
    command: Sequence[str],
    with_peers: bool,
    seconds: float,
    folder: Path,
    march: str = "native",
    threads: int = 1,
) -> Row:
    def timed_build(text: str, threads: int = 1) -> tuple[Path, float]:
        start = time.perf_counter()
        library = native.build(text, kernel.signature, folder, flags=[f"-march={march}"], threads=threads)
        return library, time.perf_counter() - start

    row = Row(kernel.name, kernel.group)
    original, before = timed_build(kernel.source.text)
    reference = native.make_reference(original, kernel.signature, kernel.shapes, kernel.scalars)
    try:
        words, start = [word.replace("{}", str(kernel.path.resolve())) for word in command], time.perf_counter()
        optimized = native.run_tool(words)
        row.optimizer_seconds = time.perf_counter() - start
        ours, after = timed_build(optimized)
        libraries = {OURS: ours}
        if threads > 1:
            libraries[THREADED] = timed_build(native.run_tool([*words, f"--threads={threads}"]), threads)[0]
    except native.BuildError as error:
        return replace(row, fault=error.message)
    row.growth, row.build_seconds = optimized.count("\n") / max(kernel.source.text.count("\n"), 1), (before, after)
    if fault := next(filter(None, map(reference.fault, libraries.values())), None):
        return replace(row, fault=f"{fault.kind}: {fault.detail}")
    if with_peers:
        for peer, (label, library) in _best_peers(kernel, replace(reference, overlapping=None), folder).items():
            row.configurations[peer], libraries[peer] = label, library
    versions = [original, *libraries.values()]
    timings = native.time_libraries(
        versions, reference.arguments, seconds=seconds * len(versions), rounds=_ROUNDS, limit=reference.limit
    )
    if isinstance(timings, native.Failure):
        return replace(row, fault=f"while being timed, a version {timings.detail}")
    row.original_seconds = timings[0].seconds
    row.speedups = {name: timings[0].seconds / t.seconds for name, t in zip(libraries, timings[1:], strict=True)}
    if with_peers:
        # Leaving the kernel alone is also open to the peers' user.
        row.speedups[BEST_PEER] = max([1.0, *(row.speedups[peer] for peer in row.configurations)])
    return row


def _best_peers(kernel: Kernel, reference: native.Reference, folder: Path) -> dict[str, tuple[str, Path]]:
    """Chosen in a run of their own, so that the figure reported is not the luckiest of many."""

    def build(configuration: peers.Configuration) -> Path | None:
        try:
            return native.build(configuration.text, kernel.signature, folder, flags=configuration.flags)
        except native.BuildError:
            return None

    configurations = list(peers.configurations(kernel, folder))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        built = dict(zip(configurations, pool.map(build, configurations), strict=True))
    right = {c: lib for c, lib in built.items() if lib and not reference.fault(lib, tolerance=_PEER_TOLERANCE)}
    timings = native.time_libraries(
        list(right.values()), reference.arguments, seconds=_SCREENING_SECONDS * len(right), limit=reference.limit
    )
    if isinstance(timings, native.Failure):
        raise EqloopError(f"a peer's version of {kernel.name} {timings.detail}")
    slowest_first = sorted(zip(right, timings, strict=True), key=lambda pair: -pair[1].seconds)
    return {configuration.peer: (configuration.label, right[configuration]) for configuration, _ in slowest_first}


def _mean(label: str, rows: list[Row]) -> Row:
    """A column gets a mean only if every kernel has a figure in it."""
    shared = [name for name in rows[0].speedups if all(name in row.speedups for row in rows)]
    return Row(
        label,
        "",
        original_seconds=geometric_mean(row.original_seconds or math.nan for row in rows),
        optimizer_seconds=geometric_mean(row.optimizer_seconds or math.nan for row in rows),
        growth=geometric_mean(row.growth or math.nan for row in rows),
        build_seconds=tuple(map(geometric_mean, zip(*(row.build_seconds for row in rows), strict=True))),
        speedups={name: geometric_mean(row.speedups[name] for row in rows) for name in shared},
    )


def _means(rows: list[Row]) -> list[Row]:
    groups = {row.group: [other for other in rows if other.group == row.group] for row in rows}
    parts = [_mean(f"geomean, {group}", members) for group, members in groups.items() if len(groups) > 1]
    return [*parts, _mean("geomean", rows)]


def _print_line(label: str, cells: Sequence[str]) -> None:
    print(f"{label:22}" + "".join(f"{cell:>13}" for cell in cells), flush=True)


def _print_row(row: Row, columns: list[str]) -> None:
    figures = [1e3 * (row.original_seconds or 0), *map(row.speedups.get, columns), row.optimizer_seconds]
    figures += [row.growth, *(row.build_seconds or ())]
    cells = ["-" if figure is None else f"{figure:.2f}" for figure in figures]
    _print_line(row.kernel, [f"  FAULT: {row.fault}"] if row.fault else cells)


def _options(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "kernels", nargs="*", metavar="KERNEL", help="a name, a group such as held-out, a file or a folder"
    )
    parser.add_argument(
        "--optimizer",
        type=shlex.split,
        default="eqloop opt {}",
        metavar="COMMAND",
        help="prints the optimized kernel; {} stands for the file (default: %(default)s)",
    )
    parser.add_argument("--peers", action="store_true", help="also time Polly and mlir-opt's loop passes")
    parser.add_argument("--threads", type=int, default=1, metavar="N", help="also time the optimizer with --threads N")
    parser.add_argument("--seconds", type=float, default=0.3, help="time spent on each version (default: %(default)s)")
    parser.add_argument("--march", default="native", help="for clang, such as x86-64-v3 (default: %(default)s)")
    parser.add_argument("--json", metavar="FILE", help="write the figures here")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="write a bar chart here")
    options = parser.parse_args(argv)
    if not any("{}" in word for word in options.optimizer):
        parser.error("--optimizer needs {} where the kernel's file goes")
    if not 0 <= options.seconds < math.inf:
        parser.error("--seconds must be a finite number, and not negative")
    if options.peers and options.march != "native":
        parser.error("--peers builds for this machine, so it cannot go with --march")
    if options.chart and options.chart.suffix not in (".svg", ".png"):
        parser.error("--chart must end in .svg or .png")
    if options.chart and not find_spec("matplotlib"):
        parser.error("--chart needs matplotlib: pip install -e '.[bench]'")
    return options


def _write_chart(path: Path, rows: list[Row]) -> None:
    from benchmarks.chart import write_chart  # matplotlib is optional

    drawn = (OURS, peers.POLLY, peers.MLIR_OPT)
    try:
        write_chart(path, {row.kernel: {n: row.speedups[n] for n in drawn if n in row.speedups} for row in rows})
    except OSError as error:
        raise EqloopError(f"cannot write {path}: {error.strerror}") from None


def _run(options: argparse.Namespace) -> None:
    kernels, rows = load_kernels(options.kernels), []
    columns = [peers.POLLY, peers.MLIR_OPT, BEST_PEER, OURS] if options.peers else [OURS]
    columns += [THREADED] if options.threads > 1 else []
    _print_line("kernel", ["original ms", *columns, "optimizer s", "growth", "clang before", "clang after"])
    for kernel in kernels:
        with TemporaryDirectory(prefix="eqloop-speed-") as folder:
            rows.append(
                measure(
                    kernel,
                    options.optimizer,
                    options.peers,
                    options.seconds,
                    Path(folder),
                    options.march,
                    options.threads,
                )
            )
        _print_row(rows[-1], columns)
    faulty = [row.kernel for row in rows if row.fault]
    # A mean that left out the failures would flatter.
    means = [] if faulty else _means(rows)
    for row in means:
        _print_row(row, columns)
    if options.json:
        figures = {"kernels": [asdict(row) for row in rows], "means": [asdict(row) for row in means]}
        write_text(options.json, json.dumps(figures, indent=2) + "\n")
    if faulty:
        raise EqloopError(f"wrong or failed: {', '.join(faulty)}")
    if options.chart:
        _write_chart(options.chart, [*sorted(rows, key=lambda row: -row.speedups[OURS]), *means])


def main(argv: Sequence[str] | None = None) -> int:
    return exit_status(_run, _options(argv))


if __name__ == "__main__":
    sys.exit(main())
