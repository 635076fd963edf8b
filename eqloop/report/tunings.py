"""The summary that `eqloop tune` prints."""

from __future__ import annotations

import math
from collections.abc import Iterator

from eqloop.report.tables import table_lines
from eqloop.tune import Measurement, Tuned
from eqloop.tune.choice import TOO_NOISY

_FASTEST_SHOWN = 8
_STOPS = {"exhausted": "there were no more", "budget": "the budget ran out", "interrupted": "interrupted"}
FAULTS = {"unbuilt": "was not built", "wrong": "gave a wrong result", "crash": "crashed", "timeout": "ran too long"}


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    unit, size = next((x for x in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)) if seconds >= x[1]), ("ns", 1e-9))
    return f"{seconds / size:.4g} {unit}"


def tuning_summary(tuned: Tuned) -> str:
    timed = sum(entry.seconds is not None for entry in tuned.tuning.measurements)
    return f"{timed} variant{'s' * (timed != 1)} timed ({_STOPS[tuned.tuning.stop]})"


def tuning_lines(tuned: Tuned) -> Iterator[str]:
    tuning = tuned.tuning
    first, original = tuning.measurements[:1], tuning.original

    def row(entry: Measurement) -> tuple[str, ...]:
        speedup = f"{original.seconds / entry.seconds:.2f}" if original.seconds and entry.seconds else "-"
        marks = ["kept"] * (entry is tuning.winner) + ["opt"] * (entry in first)
        return duration(entry.seconds), speedup, ", ".join(marks), entry.candidate.label

    def by_time(entry: Measurement) -> float:
        return entry.seconds or math.inf

    yield f"@{tuned.function}: {tuning_summary(tuned)}"
    fastest = sorted((entry for entry in tuning.measurements if entry.seconds), key=by_time)[:_FASTEST_SHOWN]
    shown = sorted(dict.fromkeys([*fastest, tuning.winner, *first, original]), key=by_time)
    yield from table_lines(("time", "speed-up", "", "schedule"), list(map(row, shown)))
    if shown[0] is not tuning.winner:
        yield "  note: the rows above the one kept were not clearly and steadily faster"
    if tuning.noise is not None and tuning.noise > TOO_NOISY:
        yield (
            f"  warning: the machine is too noisy to tell variants apart that differ by less than {tuning.noise:.0%},"
            " as their ratios moved that much between runs; try again when it is idle, or with a larger --budget"
        )
    if len(tuned.nests) > 1:
        yield from (f"  kept at line {nest.line}: {nest.kept.schedule}" for nest in tuned.nests)
    for entry in tuning.measurements:
        if entry.status != "ok":
            level = "warning" if entry.status in ("wrong", "crash") else "note"
            yield f"  {level}: {entry.candidate.label} {FAULTS[entry.status]}: {entry.detail}"
