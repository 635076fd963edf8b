"""Which reorderings keep a nest's meaning. Each function gives the obstacle, or None if there is none.

The answers hold however the nest has already been reordered, since they speak of the source's loops.
"""

from __future__ import annotations

from eqloop.analysis.hazards import hoisting_obstacle
from eqloop.analysis.nest_analysis import NestAnalysis
from eqloop.loops.model import ALL_RUNS, Cell, Declare, Loop, Run, Yield
from eqloop.mlir.ir import Operation, Region, Value

# What a reduction of each affine kind does to two values. The others cannot be regrouped.
COMBINERS = {kind: f"arith.{kind}" for kind in ("addi", "muli", "andi", "ori", "xori", "maximumf", "minimumf")}
_EXACT = {*COMBINERS.values(), "arith.maxsi", "arith.maxui", "arith.minsi", "arith.minui"}
_ROUNDING = ("arith.addf", "arith.mulf", "arith.maxnumf", "arith.minnumf")


def independent(analysis: NestAnalysis, loop: Loop, part: range = ALL_RUNS) -> str | None:
    if loop.reduces:
        return f"{loop} has a reduction"
    carried = analysis.dependences.carried_by(loop)
    return next((x.description for x in carried if x.earlier.number in part and x.later.number in part), None)


def fixed(analysis: NestAnalysis, outer: Loop, inner: Loop) -> str | None:
    return f"the bound of {inner} depends on {outer}" if outer in analysis.variation.of_range(inner) else None


def uniform(analysis: NestAnalysis, loop: Loop, part: range = ALL_RUNS) -> str | None:
    return next(filter(None, (fixed(analysis, loop, inner) for inner in loop.inner_of(part))), None)


def permutable(analysis: NestAnalysis, outer: Loop, inner: Loop) -> str | None:
    if reducing := next((loop for loop in (outer, inner) if loop.reduces), None):
        return f"{reducing} has a reduction"
    return _crossing(analysis, outer, inner) or hoisting_obstacle(analysis, outer, inner, joined=False)


def _crossing(analysis: NestAnalysis, outer: Loop, inner: Loop, strict: bool = False) -> str | None:
    for found in analysis.dependences.carried_by(outer):
        signs = found.signs.get(inner, frozenset())
        # A parallel loop must not come to carry a dependence, in either direction.
        if -1 in signs or (signs and (strict or inner.parallel)):
            return f"{found.description}, at {'an earlier' if -1 in signs else 'another'} value of {inner}"
    return None


def jammable(analysis: NestAnalysis, loop: Loop) -> str | None:
    carried = analysis.dependences.carried_by(loop)
    if obstacle := regroupable(analysis, loop):
        return obstacle
    for found in carried:
        if found.earlier.number > found.later.number:
            return found.description
    if obstacle := next(filter(None, (_crossing(analysis, loop, inner) for inner in loop.inner)), None):
        return obstacle
    if (ragged := uniform(analysis, loop)) is None:
        return None
    # Copies whose inner ranges differ do not stay in step, so no dependence may link them.
    movable = [outer for outer in loop.path[:-1] if permutable(analysis, outer, loop) is None]
    links = [found.description for found in carried] + [_crossing(analysis, x, loop, strict=True) for x in movable]
    return next((f"{ragged}, and {link}" for link in links if link), None)


def separable(analysis: NestAnalysis, loop: Loop, cut: int) -> str | None:
    """Whether all of the loop's runs below `cut` can finish before those from `cut` on begin."""
    for found in analysis.dependences.carried_by(loop):
        if found.later.number < cut <= found.earlier.number:
            return found.description
    defined = {thing for run in loop.runs if run.number < cut for thing in _definitions(run)}
    used: list[Value | Cell] = [
        x for inner in loop.inner if inner.runs[-1].number >= cut for x in inner.header.operands
    ]
    for run in loop.runs:
        if run.number >= cut:
            used += run.used_values()
            used += [cell for statement in run.statements if isinstance(statement, Yield) for cell in statement.cells]
    for thing in used:
        if (analysis.nest.cell_of.get(thing, thing) if isinstance(thing, Value) else thing) in defined:
            return f"{thing.name} is defined ahead of the cut and used after it"
    return None


def _definitions(run: Run) -> list[Value | Cell]:
    found: list[Value | Cell] = [result for op in run.operations for result in op.results]
    found += [cell for statement in run.statements if isinstance(statement, Declare) for cell in statement.cells]
    return found


def regroupable(analysis: NestAnalysis, loop: Loop) -> str | None:
    """Whether a parallel loop's reductions give the same bits however their terms are grouped and ordered."""
    for cell in loop.cells if loop.parallel else ():
        if not (_is_exact(cell.reducer) if isinstance(cell.reducer, Region) else cell.reducer in COMBINERS):
            return f"regrouping the reduction of {loop} could change its result; a float sum needs fastmath<reassoc>"
    return None


def _is_exact(reducer: Region) -> bool:
    arguments, (*operations, end) = set(reducer.blocks[0].arguments), reducer.blocks[0].operations
    if not operations or not all(op.known for op in operations) or end.operands != operations[-1].results:
        return False
    if len(operations) == 2:
        compare, select = operations
        picks = select.name == "arith.select" and select.operands[0] in compare.results
        orders = compare.name == "arith.cmpi" and compare.properties["predicate"] not in ("eq", "ne")
        return picks and orders and set(compare.operands) == set(select.operands[1:]) == arguments
    return len(operations) == 1 and set(operations[0].operands) == arguments and reassociates(operations[0])


def reassociates(op: Operation) -> bool:
    flags = op.properties.get("flags", frozenset())
    if op.name in _ROUNDING:
        return bool(flags & {"reassoc", "fast"})
    return op.name in _EXACT and not flags & {"nsw", "nuw"}
