"""A whole run of `tune` on one function of a file."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from eqloop import native
from eqloop.driver.schedule_file import ScheduleFile
from eqloop.mlir.ir import Module
from eqloop.mlir.source import EqloopError, Remark
from eqloop.search.options import Options
from eqloop.search.variant import Variant
from eqloop.tune.candidates import Candidates
from eqloop.tune.engine import check_budget, tune
from eqloop.tune.records import Measurement, Progress, Tuning

_Given = TypeVar("_Given")


@dataclass(frozen=True)
class TunedNest:
    function: str
    line: int
    original: Variant
    by_opt: Variant
    kept: Variant
    tried: list[tuple[Variant, Measurement]]  # each variant with the fastest file that it was in, fastest first


@dataclass(frozen=True)
class Tuned:
    text: str
    schedules: ScheduleFile
    function: str
    tuning: Tuning
    nests: list[TunedNest]
    remarks: list[Remark]


def tune_function(
    module: Module,
    options: Options,
    function: str | None,
    nest: str | None,
    shapes: Mapping[str, Sequence[int]],
    scalars: Mapping[str, int | float],
    budget: float,
    jobs: int | None,
    progress: Callable[[Progress], None] | None,
) -> Tuned:
    start = time.monotonic()
    check_budget(budget)
    if options.objective != "speed":
        raise EqloopError("tune keeps the fastest variant; to hold the size down, use --max-growth")
    signature = native.describe(module, function)
    all_shapes = {**native.commented_shapes(module, signature), **_with_percents({**options.shapes, **shapes})}
    all_scalars = {**native.commented_scalars(module, signature), **_with_percents({**options.scalars, **scalars})}
    _check_given(module, signature, {*all_shapes, *all_scalars})
    tools = native.find_tools()
    if options.threads > 1:
        _ = tools.openmp
    native.make_arguments(signature, all_shapes, all_scalars)  # refuses bad sizes before the search
    options = replace(options, shapes=all_shapes, scalars=all_scalars)
    candidates = Candidates(module, signature.function, options, nest)

    def follow(state: Progress) -> None:
        candidates.measurements = state.measurements
        if progress is not None:
            progress(state)

    tuning = tune(
        module.source,
        signature.function,
        candidates,
        shapes=all_shapes,
        scalars=all_scalars,
        budget=budget,
        spent=time.monotonic() - start,
        overlap=not options.assume_no_alias,
        threads=options.threads,
        jobs=jobs,
        progress=follow,
    )
    candidates.plans[tuning.original.candidate] = candidates.untouched
    kept = candidates.replayed(candidates.plans[tuning.winner.candidate])
    nests = [_tuned_nest(candidates, at, tuning) for at in range(len(candidates.sites))]
    return Tuned(kept.text, kept.schedules, signature.function, tuning, nests, candidates.by_opt.remarks)


def _with_percents(given: Mapping[str, _Given]) -> dict[str, _Given]:
    return {"%" + name.removeprefix("%"): value for name, value in given.items()}


def _check_given(module: Module, signature: native.Signature, given: set[str]) -> None:
    missing = [
        f"--shape {p.name[1:]}={'x'.join(str('N' if n is None else n) for n in p.memref.shape)}"
        if p.memref
        else f"--scalar {p.name[1:]}=N"
        for p in signature.parameters
        if p.name not in given and (None in p.memref.shape if p.memref else not p.element.is_float)
    ]
    # A mistyped name is reported as that, with the real names, when the arguments are made.
    if missing and given <= {parameter.name for parameter in signature.parameters}:
        place = module.place(native.defined_functions(module)[signature.function])
        raise EqloopError(f"to time @{signature.function}, give {' '.join(missing)}", place)


def _tuned_nest(candidates: Candidates, at: int, tuning: Tuning) -> TunedNest:
    pool, nest = candidates.pools[at], candidates.sites[at].region
    variants = {**pool.taken, pool.original.schedule: pool.original}
    fastest: dict[Variant, Measurement] = {}
    for entry in sorted([*tuning.measurements, tuning.original], key=lambda entry: entry.seconds or math.inf):
        fastest.setdefault(variants[candidates.plans[entry.candidate][at]], entry)
    kept = variants[candidates.plans[tuning.winner.candidate][at]]
    return TunedNest(nest.function, nest.line, pool.original, pool.first, kept, list(fastest.items()))
