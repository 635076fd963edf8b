"""Holds the cost model against measured times: `python -m benchmarks.ranking [KERNEL ...]`.

For each kernel it times the variant that eqloop chooses, the original, and many others, in one interleaved run.
"""

import argparse
import json
import random
import statistics
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.suite import Kernel, exit_status, load_kernels
from eqloop import EqloopError, Options, Variant, Variants, native, optimize
from eqloop.calibration.measuring import clock_hertz
from eqloop.driver.decisions import units
from eqloop.driver.sites import Site, Sites
from eqloop.mlir.reader import read
from eqloop.search.automatic import Search
from eqloop.search.ranking import rank

_LARGEST_VARIANT = 2_500  # ops; larger ones take clang too long
_SLOWEST_VARIANT = 10  # seconds; a random draw may be many times slower than the original


@dataclass(frozen=True)
class Point:
    schedules: list[str]  # one for each nest
    cycles: float  # as counted from the code
    seconds: float


@dataclass(frozen=True)
class Record:
    nests: list[str]  # as --nest names them
    points: list[Point]  # the first is eqloop's choice
    hertz: float


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", metavar="KERNEL", help="files, folders, or names of kernels or groups")
    parser.add_argument("--variants", type=int, default=32, metavar="N", help="to time for each kernel")
    parser.add_argument("--seconds", type=float, default=3, help="to spend timing each kernel")
    parser.add_argument("--jobs", type=int, default=2, help="builds at once")
    parser.add_argument("--target", help="as for eqloop opt")
    parser.add_argument("--sizes", action="store_true", help="tell the model each kernel's run-time sizes")
    parser.add_argument("--json", type=Path, help="also write every measurement here")
    return exit_status(_run, parser.parse_args(argv))


def _run(arguments: argparse.Namespace) -> None:
    kernels, results, hertz = load_kernels(arguments.kernels), dict[Kernel, Record](), clock_hertz()
    print(f"{'kernel':<24}{'group':<10}{'variants':>9}{'rank corr.':>12}{'regret':>8}{'speed-up':>10}{'estimate':>10}")
    for kernel in kernels:
        options = Options(target=arguments.target)
        options = replace(options, shapes=kernel.shapes, scalars=kernel.scalars) if arguments.sizes else options
        nests, points = measure(kernel, options, arguments.variants, arguments.seconds, arguments.jobs)
        results[kernel] = Record(nests, points, hertz)
        measured, estimated = speedups(points)
        figures = f"{correlation(points):>12.2f}{regret(points):>8.2f}{measured:>10.2f}{estimated:>10.2f}"
        print(f"{kernel.name:<24}{kernel.group:<10}{len(points):>9}{figures}", flush=True)
        if arguments.json:
            arguments.json.write_text(json.dumps({str(x.path): asdict(record) for x, record in results.items()}))
    for group in dict.fromkeys(kernel.group for kernel in kernels):
        rows = [record.points for kernel, record in results.items() if kernel.group == group]
        errors = [max(a / b, b / a) for a, b in map(speedups, rows)]
        print(
            f"{group}: median rank correlation {statistics.median(map(correlation, rows)):.2f};"
            f" regret {statistics.geometric_mean(map(regret, rows)):.3f}, at worst {max(map(regret, rows)):.2f};"
            f" estimated speed-up off by {statistics.geometric_mean(errors):.2f} times"
        )


def speedups(points: list[Point]) -> tuple[float, float]:
    """Of eqloop's choice: as measured, and as estimated."""
    original = next(point for point in points if set(point.schedules) == {"original"})
    return original.seconds / points[0].seconds, original.cycles / points[0].cycles


def correlation(points: list[Point]) -> float:
    """Spearman's, between modelled cost and measured time."""

    def ranks(values: list[float]) -> list[float]:
        return [sum((other < value) + (other == value) / 2 for other in values) for value in values]

    return statistics.correlation(ranks([x.cycles for x in points]), ranks([x.seconds for x in points]))


def regret(points: list[Point]) -> float:
    return points[0].seconds / min(point.seconds for point in points)


def measure(kernel: Kernel, options: Options, count: int, seconds: float, jobs: int) -> tuple[list[str], list[Point]]:
    saved, sites = optimize(kernel.source, options).schedules, Sites.of(read(kernel.source))
    nests = units(sites, sites.all, options)
    choices = _choices(nests, options, count)
    texts = []
    for variants in choices:
        entries = (replace(x, schedule=v.schedule) for x, v in zip(saved.entries, variants, strict=True))
        texts.append(optimize(kernel.source, replay=replace(saved, entries=tuple(entries))).text)
    with TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:
        libraries = list(pool.map(lambda text: native.build(text, kernel.signature, Path(folder)), texts))
        original = libraries[[all(not x.steps for x in variants) for variants in choices].index(True)]
        reference = native.make_reference(original, kernel.signature, kernel.shapes, kernel.scalars)
        faults = pool.map(lambda library: reference.fault(library, limit=_SLOWEST_VARIANT), libraries)
        for variants, fault in zip(choices, faults, strict=True):
            if fault is not None:
                raise EqloopError(f"{kernel.name}: {variants}: {fault}")
        timings = native.time_libraries(libraries, kernel.arguments(), seconds=seconds, rounds=9)
    if isinstance(timings, native.Failure):
        raise EqloopError(f"{kernel.name}: {timings}")
    return [site.selector for site in nests], [
        Point([x.schedule for x in variants], sum(x.counted.total for x in variants), timing.seconds)
        for variants, timing in zip(choices, timings, strict=True)
    ]


def _choices(sites: Sequence[Site], options: Options, count: int) -> list[list[Variant]]:
    """A variant for each nest, many times over. The nests take turns to differ from eqloop's choice."""
    streams = [_varied(site, options, count) for site in sites]
    chosen, original = ([next(stream) for stream in streams] for _ in range(2))
    found = {tuple(x.schedule for x in variants): variants for variants in (chosen, original)}
    for turn in zip_longest(*streams):
        for position, variant in enumerate(turn):
            if variant is not None and len(found) < count and variant.size <= _LARGEST_VARIANT and variant.is_allowed:
                variants = [*chosen[:position], variant, *chosen[position + 1 :]]
                found.setdefault(tuple(x.schedule for x in variants), variants)
    return list(found.values())


def _varied(site: Site, options: Options, count: int) -> Iterator[Variant]:
    """The choice, the original, and then by turns a rival from the search and a uniform draw from `explore`."""
    search, shuffler = Search(site.facts(options.style), options), random.Random(0)
    ranking = rank(search)
    yield from (ranking.variants[0], ranking.original)
    rivals = [Variant(search, term) for found in search.automatic() for term in found.best_with_each_step()]
    draws = Variants(search).sample(4 * count, seed=0)
    for variants in (rivals, draws):
        shuffler.shuffle(variants)
    yield from (variant for pair in zip_longest(rivals, draws) for variant in pair if variant is not None)


if __name__ == "__main__":
    sys.exit(main())
