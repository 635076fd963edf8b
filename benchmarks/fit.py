"""Fits a target's weights to measured times: `python -m benchmarks.fit TIMES.json -o machine.toml`.

TIMES.json comes from `python -m benchmarks.ranking fit --json TIMES.json`.
"""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.suite import exit_status, load_kernel
from eqloop import Options
from eqloop.cost.counted.demands import Demand, total_cost
from eqloop.cost.target import Target, load_target, target_text, weight_of, with_weight
from eqloop.driver.sites import Sites
from eqloop.mlir.reader import read
from eqloop.search.pricing import Pricing
from eqloop.search.schedule import apply_steps, parse_schedule

# `eqloop calibrate` measures latencies and most ports directly. These show only in whole kernels, or differ there.
WEIGHTS = (
    "issue_width",
    "shuffle_ports",
    "loop_entry_cycles",
    "port_contention",
    "scattered_store_slowdown",
    "scattered_update_turns",
    "memory_overlap",
    "line_crossing_turns",
    *(f"caches.{level}.{key}" for level in range(3) for key in ("line_cycles", "restart_cycles")),
)
_STIFFNESS = 0.3  # doubling a weight has to be paid for by a better fit, which keeps it near its physical value
_OUTLIER = 0.15  # an error of more than this counts linearly, and not by its square
_ABSOLUTE = 0.3  # how much an error counts that all the variants of a kernel have in common
_ROUNDS = 6


class Observation(NamedTuple):
    demands: list[Demand]
    cycles: float


def fit(target: Target, kernels: Sequence[Sequence[Observation]], weights: Sequence[str]) -> Target:
    """The ratios between one kernel's variants count most, since those decide the choice."""
    start = np.log([weight_of(target, key) or 0.01 for key in weights])
    measured = [np.log([x.cycles for x in kernel]) for kernel in kernels]
    # The choice is made among the fast variants, so these matter most.
    importance = [np.maximum(np.exp(2 * (times.min() - times)), 0.2) for times in measured]

    def trial(logs: NDArray[np.float64]) -> Target:
        fitted = target
        for key, value in zip(weights, np.exp(logs), strict=True):
            fitted = with_weight(fitted, key, float(value))
        return fitted

    def errors(logs: NDArray[np.float64]) -> NDArray[np.float64]:
        machine, found = trial(logs), []
        for kernel, times, share in zip(kernels, measured, importance, strict=True):
            error = np.log([total_cost(x.demands, machine).total for x in kernel]) - times
            found.append(share * (error - (1 - _ABSOLUTE) * np.average(error, weights=share)))
        return np.concatenate(found)

    fitted = trial(_least_squares(errors, start))
    for key in weights:
        value = weight_of(fitted, key)
        fitted = with_weight(fitted, key, float(f"{value:.2g}"))
    return fitted


def _least_squares(
    errors: Callable[[NDArray[np.float64]], NDArray[np.float64]], start: NDArray[np.float64]
) -> NDArray[np.float64]:
    """By Gauss and Newton, with Huber's weights."""
    point, identity = start, np.eye(len(start))
    for _ in range(_ROUNDS):
        now = errors(point)
        slopes = np.stack([(errors(point + 0.02 * direction) - now) / 0.02 for direction in identity], axis=1)
        trust = np.sqrt(_OUTLIER / np.maximum(np.abs(now), _OUTLIER))
        left = np.vstack([slopes * trust[:, None], _STIFFNESS * identity])
        right = np.concatenate([now * trust, _STIFFNESS * (point - start)])
        point = point - np.clip(np.linalg.lstsq(left, right)[0], -0.5, 0.5)
    return point


def observations(path: Path, record: dict, target: Target) -> list[Observation]:
    kernel, hertz = load_kernel(path), record["hertz"]
    options, sites = Options(target=target, shapes=kernel.shapes, scalars=kernel.scalars), Sites.of(read(kernel.source))
    facts = [sites.select(selector)[0].facts(options.style) for selector in record["nests"]]
    pricings, book = [Pricing(x.analysis, options) for x in facts], options.rulebook

    def demands(at: int, schedule: str) -> list[Demand]:
        return pricings[at].counted(apply_steps(facts[at], parse_schedule(schedule, book), book).term).demands

    return [
        Observation([x for entry in enumerate(point["schedules"]) for x in demands(*entry)], point["seconds"] * hertz)
        for point in record["points"]
    ]


def _run(options: argparse.Namespace) -> None:
    target, records = load_target(options.target), json.loads(options.times.read_text())
    weights = [key for key in WEIGHTS if "." not in key or int(key.split(".")[1]) < len(target.caches)]
    fitted = fit(target, [observations(Path(path), record, target) for path, record in records.items()], weights)
    for key in weights:
        print(f"{key:<28}{weight_of(target, key):>8g} -> {weight_of(fitted, key):g}")
    options.output.write_text(target_text(fitted))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fit", description=__doc__)
    parser.add_argument("times", type=Path, metavar="TIMES.json")
    parser.add_argument("--target", default="native", help="the weights to start from (default: %(default)s)")
    parser.add_argument("-o", dest="output", type=Path, required=True, metavar="FILE.toml")
    return exit_status(_run, parser.parse_args(argv))


if __name__ == "__main__":
    sys.exit(main())
