"""The functions behind `import eqloop`, which the commands use too."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from eqloop.cost.target import load_target
from eqloop.driver.chunks import DEFAULT_MARKER
from eqloop.driver.decisions import Progress, units
from eqloop.driver.explanation import Explanation, explain_region
from eqloop.driver.modes import Modes
from eqloop.driver.optimization import Optimized, Request, optimize_file
from eqloop.driver.schedule_file import ScheduleFile
from eqloop.driver.sites import Sites
from eqloop.mlir.ir import Module
from eqloop.mlir.reader import read
from eqloop.mlir.source import EqloopError, Source
from eqloop.search.automatic import Search
from eqloop.search.options import Options
from eqloop.search.variant import CostFunction
from eqloop.search.variants import Variants

if TYPE_CHECKING:
    from eqloop import tune
    from eqloop.calibration.measuring import Calibration

Program: TypeAlias = str | Source | Module  # a str is MLIR text, not a path


def parse(program: Program) -> Module:
    """Raises EqloopError, with the place, if the text is not MLIR."""
    given = _given(program)
    return given if isinstance(given, Module) else read(given)


def _given(program: Program) -> Source | Module:
    if not isinstance(program, str | Source | Module):
        raise EqloopError("a program is MLIR text, a Source or the result of `parse`; read a file with Path.read_text")
    return Source(program) if isinstance(program, str) else program


def optimize(
    program: Program,
    options: Options | None = None,
    *,
    modes: Modes | None = None,
    schedule: str | None = None,
    replay: ScheduleFile | None = None,
    nest: str | None = None,
    cost: CostFunction | None = None,
    split_input_file: bool | str = False,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Optimized:
    """Rewrites the nests by a fixed mode, a schedule or saved schedules, or else by the cheapest variant.

    `split_input_file` is the marker to split at, or True for `// -----`.
    With `jobs` above 1, a script needs the `if __name__ == "__main__"` guard of multiprocessing.
    """
    if options is not None and options.at_most and (modes or schedule is not None or replay):
        raise EqloopError("`at_most` steers the search; a fixed mode, a schedule or a replay has none")
    request = Request(options or Options(), modes, schedule, replay, nest, cost, jobs, progress)
    marker = DEFAULT_MARKER if split_input_file is True else split_input_file or None
    return optimize_file(_given(program), request, marker)


def explore(
    program: Program,
    options: Options | None = None,
    *,
    nest: str | None = None,
    cost: CostFunction | None = None,
    progress: Progress | None = None,
) -> list[Variants]:
    """The variants of each nest."""
    options = options or Options()
    module, found = options.read(_given(program)), []
    options.hints.check([module])
    sites = Sites.of(module, options.style).select(nest)
    for site in sites:
        found.append(Variants(Search(site.facts(options.style), options), cost))
        if progress is not None:
            progress(len(found), len(sites))
    return found


def explain(program: Program, options: Options | None = None, *, nest: str | None = None) -> list[Explanation]:
    """What `optimize` chooses for each nest, and why."""
    options = options or Options()
    sites = Sites.of(options.read(_given(program)), options.style)
    options.hints.check([sites.module])
    return [
        explain_region(site.facts(options.style), options)
        for site in units(sites, sites.select(nest, with_copies=True), options)
    ]


def autotune(
    program: Program,
    options: Options | None = None,
    *,
    function: str | None = None,
    nest: str | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    scalars: Mapping[str, int | float] | None = None,
    budget: float = 60,
    jobs: int | None = None,
    progress: Callable[[tune.Progress], None] | None = None,
) -> tune.Tuned:
    """Builds variants of a function with the MLIR tools, checks and times them, and keeps the fastest."""
    from eqloop.tune import tune_function  # numpy takes time that `opt` should not pay

    options = options or Options()
    module = options.read(_given(program))
    return tune_function(module, options, function, nest, shapes or {}, scalars or {}, budget, jobs, progress)


def calibrate(target: str = "native", *, progress: Progress | None = None) -> Calibration:
    """Measures this machine with the MLIR tools. `target` supplies the weights that no probe measures."""
    from eqloop.calibration import measuring  # numpy takes time that `opt` should not pay

    return measuring.calibrate(load_target(target), progress)
