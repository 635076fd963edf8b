"""The loops."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from eqloop.check.interpreter.compiler.affine_ops import evaluate, extreme
from eqloop.check.interpreter.compiler.code import Code, Emitter, listed, merged
from eqloop.check.interpreter.compiler.tensor_ops import insert_slice
from eqloop.check.interpreter.elementwise import combiner, identity
from eqloop.check.interpreter.machine import LoopRun
from eqloop.check.interpreter.values import Unsupported, width
from eqloop.mlir.ir import Operation

PARALLEL_LOOPS = ("scf.parallel", "affine.parallel", "scf.forall")
LOOPS = ("scf.for", "affine.for", "scf.while", *PARALLEL_LOOPS)


@contextmanager
def _loop(code: Code, op: Operation, header: str, carried: Sequence[str]) -> Iterator[None]:
    """Writes the loop's header, gives `carried` as its results, and tells the observer."""
    run, outer = code.temporary(), code.may_race
    if code.observed:
        code.line(f"{run} = {code.constant(LoopRun)}({code.constant(op)}, {listed(code.names(op.operands))})")
    code.may_race = outer or op.name in PARALLEL_LOOPS
    with code.inside(header):
        if code.observed:
            code.line(f"{run}.iterations.append({listed(code.names(op.body.arguments))})")
        yield
    code.may_race = outer
    code.assign(code.names(op.results), carried)
    if code.observed:
        code.line(f"{run}.results = {listed(carried)}; m.observer({run})")


def _sequential(code: Code, op: Operation, values: str) -> None:
    index, *carried = code.names(op.body.arguments)
    code.assign(carried, code.names(op.operands[len(op.operands) - len(carried) :]))
    with _loop(code, op, f"for {index} in {values}:", carried):
        code.region(op.regions[0], carried)


def _scf_for(code: Code, op: Operation) -> None:
    bits, bounds = width(op.body.arguments[0].type), ", ".join(code.names(op.operands[:3]))
    if bits is None:
        raise Unsupported(f"cannot count in {op.body.arguments[0].type}")
    if op.properties["unsigned"]:
        _sequential(code, op, f"m.unsigned_span({bounds}, {hex((1 << bits) - 1)})")
    else:
        _sequential(code, op, f"m.span({bounds}, {hex((1 << bits - 1) - 1)})")


def _affine_ranges(code: Code, op: Operation) -> list[str]:
    lower, upper = op.properties["lower"], op.properties["upper"]
    rest = op.operands[lower[0].inputs :] if lower else []
    starts = [extreme(code, max, evaluate(code, map_, op.operands)) for map_ in lower]
    ends = [extreme(code, min, evaluate(code, map_, rest)) for map_ in upper]
    return [f"{start}, {end}, {step}" for start, end, step in zip(starts, ends, op.properties["steps"], strict=True)]


def _affine_for(code: Code, op: Operation) -> None:
    _sequential(code, op, f"m.span({_affine_ranges(code, op)[0]}, {2**63 - 1})")


def _over_points(code: Code, op: Operation, ranges: Sequence[str]) -> str:
    indices = listed(code.names(op.body.arguments[: len(ranges)]))
    return f"for {indices} in m.points({', '.join(f'({bounds})' for bounds in ranges)}):"


def _scf_parallel(code: Code, op: Operation) -> None:
    rank, operands = len(op.body.arguments), code.names(op.operands)
    totals, parts = ([code.temporary() for _ in op.results] for _ in range(2))
    code.assign(totals, operands[3 * rank :])
    ranges = [", ".join(operands[axis : 3 * rank : rank]) for axis in range(rank)]
    with _loop(code, op, _over_points(code, op, ranges), totals):
        code.region(op.regions[0], parts)
        for total, part, region in zip(totals, parts, op.body.operations[-1].regions if totals else [], strict=True):
            code.assign(code.names(region.blocks[0].arguments), [total, part])
            code.region(region, [total])


def _affine_parallel(code: Code, op: Operation) -> None:
    kinds = [(kind, result.type or "") for kind, result in zip(op.properties["reductions"], op.results, strict=True)]
    totals, parts = ([code.temporary() for _ in op.results] for _ in range(2))
    code.assign(totals, [code.constant(identity(*kind)) for kind in kinds])
    with _loop(code, op, _over_points(code, op, _affine_ranges(code, op)), totals):
        code.region(op.regions[0], parts)
        for total, part, kind in zip(totals, parts, kinds, strict=True):
            code.line(f"{total} = {code.constant(code.tracking(combiner(*kind, op), *kind))}({total}, {part})")


def _forall(code: Code, op: Operation) -> None:
    operands = iter(code.names(op.operands))
    sides = [merged(op.properties[side], operands) for side in ("lower", "upper", "steps")]
    ranges = [f"{lower}, {upper}, {step}" for lower, upper, step in zip(*sides, strict=True)]
    shared = code.names(op.body.arguments[len(ranges) :])
    code.assign(shared, list(operands))
    with _loop(code, op, _over_points(code, op, ranges), shared):
        code.region(op.regions[0], [])


def _in_parallel(code: Code, op: Operation) -> None:
    code.region(op.regions[0], [])


def _parallel_insert(code: Code, op: Operation) -> None:
    operands = code.names(op.operands)
    code.line(f"{operands[1]} = {code.constant(insert_slice(op))}(m, {', '.join(operands)})")


def _while(code: Code, op: Operation) -> None:
    before, after = op.regions
    carried, goes_on = code.names(before.blocks[0].arguments), code.temporary()
    passed = code.names(after.blocks[0].arguments)
    code.assign(carried, code.names(op.operands))
    with _loop(code, op, "while True:", passed):
        code.region(before, [goes_on, *passed])
        code.line(f"if not {goes_on}: break")
        code.region(after, carried)


EMITTERS: dict[str, Emitter] = {
    "scf.for": _scf_for,
    "scf.parallel": _scf_parallel,
    "scf.forall": _forall,
    "scf.forall.in_parallel": _in_parallel,
    "tensor.parallel_insert_slice": _parallel_insert,
    "scf.while": _while,
    "affine.for": _affine_for,
    "affine.parallel": _affine_parallel,
}
