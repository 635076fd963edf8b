"""The header of an emitted loop, in the dialect of the loop that it comes from."""

from __future__ import annotations

import math

from eqloop.analysis.linear import INDEX_MAX, Compound, Linear, maximum, minimum, never_exceeds
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.terms import For, Var
from eqloop.emit.affine_forms import UndecidedError, applied, bound_results, inline, is_affine
from eqloop.emit.arithmetic import compute
from eqloop.emit.builder import Builder
from eqloop.emit.code import Dimension, Name, Text, commas
from eqloop.emit.spans import Span
from eqloop.loops.model import Loop
from eqloop.mlir.types import integer_bits


def dimension(analysis: RegionAnalysis, loop: Loop, term: For, span: Span, level: int) -> Dimension:
    """A loop whose step might not fit its type counts its iterations in an index instead.

    So does a fork over anything but a signed index, which is all that a parallel loop can have.
    """
    var, extent, step = term.var, analysis.extent(loop), span.step.number
    keeps_step = var.kind == "Index" and (step is None or step == extent.step.number)
    direct = keeps_step or (step is not None and 0 < step < 2 ** ((64 if var.counts else loop.header.bits) - 1))
    if term.is_forked and not var.counts and (loop.header.type != "index" or loop.header.unsigned):
        direct = False
    try:
        return _dimension(analysis, loop, var, span, level, direct)
    except UndecidedError:
        # Bounds on the count are nearer to zero than bounds on the index, and so may be safe where those are not.
        if not direct or not is_affine(span.first):
            raise
        return _dimension(analysis, loop, var, span, level, direct=False)


def _dimension(analysis: RegionAnalysis, loop: Loop, var: Var, span: Span, level: int, direct: bool) -> Dimension:
    extent, counts = analysis.extent(loop), var.counts or not direct
    hint = "_".join(name.partition("#")[0] for name in var.loops)
    type_ = "index" if counts else loop.header.type
    index = Name(hint=hint, type=type_, level=level, depth=level, is_dimension=loop.affine)
    range_ = span if direct else Span(Linear(0), span.trips, Linear(1))
    lower, upper = [range_.first], list(range_.limits or [range_.first + range_.trips * range_.step])
    if loop.affine:
        lower = bound_results(range_.first, "max")
        upper = list(dict.fromkeys(result for bound in upper for result in bound_results(bound, "min", lower)))
    if counts:
        index.low, index.high = 0, max(1, min(INDEX_MAX, *(bound.high - 1 for bound in upper)))
    else:
        index.low, index.high = extent.signed_interval
    if counts or extent.ordered:
        index.at_least, index.at_most = _operands(lower, "max"), [bound - 1 for bound in _operands(upper, "min")]
        if var.kind == "Blocks" and direct:
            index.at_most = [span.first + (span.trips - 1) * span.step, *index.at_most]
        index.divisor = math.gcd(range_.first.divisor, range_.step.divisor) or 1
        index.steps = (range_.first, range_.step.constant) if range_.step.number else None
    own = Linear(0, {index: 1})
    index.origin = loop.header.index if direct and span.is_source_range else None
    value = own if direct else span.first + own * span.step
    return Dimension(index, value, lower, upper, range_.step, loop.header.unsigned and not counts)


def _operands(bounds: list[Linear], kind: str) -> list[Linear]:
    atoms = [bound.atom for bound in bounds]
    return bounds + [x for atom in atoms if isinstance(atom, Compound) and atom.kind == kind for x in atom.operands]


def has_iteration(builder: Builder, dimensions: list[Dimension]) -> Name | None:
    """None where that is certain."""
    tests = []
    for one in dimensions:
        exact = not one.unsigned and all(x.fits(integer_bits(one.index.type) or 64) for x in one.lower + one.upper)
        for lower in one.lower:
            for upper in one.upper:
                if not (exact and never_exceeds(lower + 1, upper)):
                    sides = [compute(builder, bound, one.index.type) for bound in (lower, upper)]
                    tests.append(builder.compare("ult" if one.unsigned else "slt", *sides))
    return builder.all_of(tests) if tests else None


def sequential_header(builder: Builder, one: Dimension, affine: bool) -> Text:
    if affine:
        step = f" step {one.step.number}" * (one.step.number != 1)
        lower, upper = _affine_bound(builder, one.lower, "max"), _affine_bound(builder, one.upper, "min")
        return ["affine.for ", one.index, " = ", *lower, " to ", *upper, step]
    first, end, stride = _scf_bounds(builder, one)
    return ["scf.for ", "unsigned " * one.unsigned, one.index, " = ", first, " to ", end, " step ", stride]


def parallel_header(builder: Builder, dimensions: list[Dimension], affine: bool) -> Text:
    indices = commas(one.index for one in dimensions)
    if affine:
        lower = commas(_inline_bound(builder, one.lower, "max") for one in dimensions)
        upper = commas(_inline_bound(builder, one.upper, "min") for one in dimensions)
        steps = commas(str(one.step.number) for one in dimensions)
    else:
        lower, upper, steps = map(commas, zip(*(_scf_bounds(builder, one) for one in dimensions), strict=True))
    op = "affine.parallel" if affine else "scf.parallel"
    return [f"{op} (", *indices, ") = (", *lower, ") to (", *upper, ") step (", *steps, ")"]


def _scf_bounds(builder: Builder, one: Dimension) -> list[Name]:
    bounds = {"first": maximum(*one.lower), "end": minimum(*one.upper), "step": one.step}
    return [compute(builder, bound, one.index.type, hint) for hint, bound in bounds.items()]


def _affine_bound(builder: Builder, results: list[Linear], keyword: str) -> Text:
    if len(results) > 1:
        return [f"{keyword} ", *applied(builder, results)]
    name = results[0].atom
    if isinstance(name, Name) and not name.is_dimension:
        return [name]
    return [str(results[0].number)] if not results[0].terms and results[0].fits() else applied(builder, results)


def _inline_bound(builder: Builder, results: list[Linear], keyword: str) -> Text:
    text = commas(inline(builder, result) for result in results)
    return [f"{keyword}(", *text, ")"] if len(results) > 1 else text
