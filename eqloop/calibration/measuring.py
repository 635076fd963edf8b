"""Times the probes, and sets each weight so that the cost model gives its probe's time."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from eqloop import native
from eqloop.calibration.probes import CLOCK, CLOCK_CYCLES, SCALARS, Probe, probes
from eqloop.cost.target import Target, target_text, weight_of, with_weight
from eqloop.driver.decisions import Progress
from eqloop.driver.optimization import Request, optimize_file
from eqloop.driver.sites import Sites
from eqloop.mlir.reader import read
from eqloop.mlir.source import EqloopError, Source
from eqloop.search.options import Options
from eqloop.search.pricing import Pricing
from eqloop.search.schedule import apply_steps, parse_schedule

_SECONDS = 0.2  # for each timing
_PASSES = 3  # over all the probes, so that a busy spell of the machine spoils only one time of each
_UNSTEADY = 1.25  # the middle time over the least
_WIDEST_CHANGE = 4  # of a weight, as a factor
_HALVINGS = 10


@dataclass(frozen=True)
class Calibration:
    target: Target
    hertz: float
    warnings: list[str]

    @property
    def text(self) -> str:
        return f"# From `eqloop calibrate`, on a core at {self.hertz / 1e9:.1f} GHz.\n{target_text(self.target)}"


def calibrate(base: Target, progress: Progress | None = None) -> Calibration:
    measured = list(probes(base))
    times = _times([CLOCK, *measured], progress)
    hertz, target = CLOCK_CYCLES / median(times[CLOCK]), base
    for probe in measured:
        target = solve(probe, hertz * median(times[probe]), target)
    # Past this, the ports for adds and for multiplies are the limit, and no probe can tell more.
    target = replace(target, arithmetic_ports=min(target.arithmetic_ports, 2 * target.multiply_ports))
    unsteady = [probe.weight or "the clock" for probe, x in times.items() if median(x) > _UNSTEADY * min(x)]
    ratios = {x.weight: weight_of(target, x.weight) / (weight_of(base, x.weight) or math.inf) for x in measured}
    cut_off = [key for key, ratio in ratios.items() if ratio and max(ratio, 1 / ratio) > 0.95 * _WIDEST_CHANGE]
    warnings = {
        "the machine is busy, so these may be too slow: {}; try again when it is idle": unsteady,
        "these moved as far as one run allows: {}; calibrate again with this file as --target": cut_off,
    }
    return Calibration(target, hertz, [text.format(", ".join(keys)) for text, keys in warnings.items() if keys])


def clock_hertz() -> float:
    return CLOCK_CYCLES / min(_times([CLOCK], None)[CLOCK])


def _times(all_probes: Sequence[Probe], progress: Progress | None) -> dict[Probe, list[float]]:
    native.find_tools()
    steps, times = len(all_probes) * (1 + _PASSES), {probe: list[float]() for probe in all_probes}
    with TemporaryDirectory(prefix="eqloop-calibrate-") as folder:
        timers: dict[Probe, Callable[[], float]] = {}
        for done, probe in enumerate([*all_probes] * (1 + _PASSES), 1):
            if probe in timers:
                times[probe].append(timers[probe]())
            else:
                timers[probe] = _timer(probe, Path(folder))
            if progress is not None:
                progress(done, steps)
    return times


def _timer(probe: Probe, folder: Path) -> Callable[[], float]:
    text = optimize_file(Source(probe.text), Request(Options(), schedule=probe.schedule)).text
    signature = native.describe(read(Source(text)))
    library = native.build(text, signature, folder)

    def seconds() -> float:
        arguments = native.make_arguments(signature, None, SCALARS)
        timings = native.time_libraries([library], arguments, seconds=_SECONDS, rounds=3)
        if isinstance(timings, native.Failure):
            raise EqloopError(f"the probe of {probe.weight or 'the clock'} {timings.detail}")
        return timings[0].seconds

    return seconds


def estimator(probe: Probe) -> Callable[[Target], float]:
    """The probe's cycles on any target."""
    options = Options()
    facts = Sites.of(read(Source(probe.text))).all[0].facts(options.style)
    term = apply_steps(facts, parse_schedule(probe.schedule, options.rulebook), options.rulebook).term
    return lambda x: Pricing(facts.analysis, Options(target=replace(x, portable=False))).counted(term).cost.total


def solve(probe: Probe, cycles: float, target: Target) -> Target:
    """By bisection. More ports mean less time, and more of anything else means more."""
    estimate, start = estimator(probe), weight_of(target, probe.weight)
    low, high = (start / _WIDEST_CHANGE, start * _WIDEST_CHANGE) if start else (0.1, 20)
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        is_too_slow = estimate(with_weight(target, probe.weight, middle)) > cycles
        low, high = (middle, high) if is_too_slow == probe.weight.endswith("ports") else (low, middle)
    return with_weight(target, probe.weight, float(f"{math.sqrt(low * high):.2g}"))
