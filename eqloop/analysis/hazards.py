"""What can go wrong when a loop's range is used where the original never reached it, as past an empty loop."""

from __future__ import annotations

from eqloop.analysis.conditions import guards_of
from eqloop.analysis.linear import Linear
from eqloop.analysis.poison import may_be_poison
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.loops.model import Loop
from eqloop.loops.purity import divides_safely
from eqloop.mlir.ir import Value

_QUICK_TRIPS = 2**20  # so many idle iterations pass unnoticed


def faults_when_counted(analysis: RegionAnalysis, loop: Loop) -> bool:
    """Whether merely working out the trip count can be undefined."""
    header = loop.header
    divides = not all(divides_safely(bound.expression) for bound in (*header.lower, *header.upper))
    return divides or may_be_poison(analysis.bounds, header.operands)


def faults_when_run(analysis: RegionAnalysis, loop: Loop) -> bool:
    """Whether running the loop with an empty body can be undefined."""
    extent, header = analysis.extent(loop), loop.header
    highest = 2 ** (header.bits - (not header.unsigned)) - 1
    step = extent.step.number
    if step is None or step <= 0 or extent.interval[1] + step > highest:
        return True
    # MLIR lowers the products in an affine map with `nsw`.
    terms = (term for bound in (*extent.lower, *extent.upper) for term in bound.terms.items()) if loop.affine else ()
    return any(abs(k) > 1 and not Linear(0, {atom: k}).fits() for atom, k in terms) or faults_when_counted(
        analysis, loop
    )


def must_be_reached(analysis: RegionAnalysis, outer: Loop, inner: Loop, joined: bool) -> bool:
    """Whether `inner`, moved out past `outer` or `joined` with it, may run only if `outer` has an iteration."""
    if analysis.extent(outer).fewest > 0:
        return False
    # The dimensions of a parallel op share one header.
    dimensions = [loop for loop in (*inner.path, *inner.inner) if loop.op is inner.op and loop not in outer.path]
    is_long = not joined and any(analysis.extent(loop).most > _QUICK_TRIPS for loop in dimensions)
    faults = faults_when_counted if joined else faults_when_run
    return is_long or (outer.op is not inner.op and any(faults(analysis, loop) for loop in dimensions))


def is_testable(analysis: RegionAnalysis, loop: Loop) -> bool:
    """Whether one test, anywhere in the nest, tells if the loop is empty."""
    return not analysis.variation.of_range(loop)


def needed_guards(analysis: RegionAnalysis, loop: Loop) -> list[Value]:
    """The conditions that have to be tested ahead of the loop, since the original may skip a very long range."""
    if not analysis.region.is_rewritten or analysis.extent(loop).most <= _QUICK_TRIPS:
        return []
    guards = guards_of(analysis.region, (item for run in loop.runs for item in run.items))
    return [guard for guard in guards if loop not in analysis.variation.of(guard)]


def hoisting_obstacle(analysis: RegionAnalysis, outer: Loop, inner: Loop, joined: bool) -> str | None:
    """Where `outer` is testable, the emitter puts that test around `inner`."""
    if any(outer in analysis.variation.of(guard) for guard in needed_guards(analysis, inner)):
        return f"{inner} runs only under a condition that depends on {outer}"
    if analysis.extent(outer).fewest > 0 or is_testable(analysis, outer):
        return None
    for loop in inner.path[len(outer.path) :]:
        faults = faults_when_run if loop is inner and not joined else faults_when_counted
        if loop.op is not outer.op and faults(analysis, loop):
            return f"the range of {loop} could be undefined where {outer} is empty"
    return None
