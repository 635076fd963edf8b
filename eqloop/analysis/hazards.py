"""What can go wrong when a loop's range is used where the original never reached it, as past an empty loop."""

from __future__ import annotations

from eqloop.analysis.linear import Linear
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import ValueBounds
from eqloop.loops.headers import is_loop
from eqloop.loops.model import Loop
from eqloop.loops.purity import divides_safely, is_pure
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import integer_bits
from eqloop.mlir.validate import constant, rank

_QUICK_TRIPS = 2**20  # so many idle iterations pass unnoticed
_SHIFTS = ("shli", "shrsi", "shrui", "shl", "shrs", "shru")


def may_be_poison(bounds: ValueBounds, values: list[Value]) -> bool:
    """A function's arguments, and what unknown ops give, are taken to be sound."""
    pending, seen = list(values), set(values)
    while pending:
        value = pending.pop()
        op = value.owner
        if op is None or not op.known or op.name in ("func.func", "memref.dim", "tensor.dim"):
            continue
        if value.block is not None and is_loop(op) and value in op.body.arguments[: rank(op)]:
            continue
        if not is_pure(op) or _makes_poison(bounds, op):
            return True
        pending += [operand for operand in op.operands if operand not in seen]
        seen.update(op.operands)
    return False


def _makes_poison(bounds: ValueBounds, op: Operation) -> bool:
    flags, name = op.properties.get("flags", frozenset()), op.name.partition(".")[2]
    bits = integer_bits(op.results[0].type) or 64
    if name in _SHIFTS:
        return bool(flags) or constant(op.operands[1]) not in range(bits)
    if flags == {"nsw"} and name in ("addi", "subi", "muli"):
        left, right = map(bounds.exact, op.operands)
        form: Linear = left * right if name == "muli" else left + right if name == "addi" else left - right
        return not form.fits(bits)
    return bool(flags) or name.startswith("fpto") or op.name.startswith("tensor.")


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


def hoisting_obstacle(analysis: RegionAnalysis, outer: Loop, inner: Loop, joined: bool) -> str | None:
    """Where `outer` is testable, the emitter puts that test around `inner`."""
    if analysis.extent(outer).fewest > 0 or is_testable(analysis, outer):
        return None
    for loop in inner.path[len(outer.path) :]:
        faults = faults_when_run if loop is inner and not joined else faults_when_counted
        if loop.op is not outer.op and faults(analysis, loop):
            return f"the range of {loop} could be undefined where {outer} is empty"
    return None
