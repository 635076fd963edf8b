"""Whether two loops can become one. Each function gives the obstacle, or None if there is none."""

from __future__ import annotations

from collections.abc import Container

from eqloop.analysis.effects import Access
from eqloop.analysis.hazards import faults_when_counted, needed_guards
from eqloop.analysis.linear import INDEX_MAX, Linear
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import symbols
from eqloop.loops.model import Loop
from eqloop.mlir.ir import Operation
from eqloop.mlir.types import shaped

_LONGEST_SAFE_STEP = 2**16


def countable(analysis: RegionAnalysis, loop: Loop) -> str | None:
    """Affine maps must not overflow, and `iteration * step` is one."""
    extent = analysis.extent(loop)
    step = extent.step.constant
    if loop.affine and step >= _LONGEST_SAFE_STEP and extent.most * step > INDEX_MAX:
        return f"the range of {loop} may not fit an affine expression"
    return None


def fusible(analysis: RegionAnalysis, outer: Loop, inner: Loop) -> str | None:
    if outer.op.name != inner.op.name:
        return f"{outer} is an {outer.op.name} and {inner} an {inner.op.name}"
    if outer.op.attributes != inner.op.attributes and inner.op.attributes:
        return f"the attributes of {inner} would not hold for the joined loop"
    extent = analysis.extent(inner)
    operands = inner.header.operands + [value for bound in extent.lower + extent.upper for value in symbols(bound)]
    if inner.affine and extent.count is None and not all(map(analysis.affine_scope.is_symbol, operands)):
        return f"the trip count of {inner} depends on a loop index, so dividing by it would not be affine"
    return None


def alike(analysis: RegionAnalysis, first: Loop, second: Loop) -> str | None:
    """Whether one loop op, with one index, can run the iterations of two that follow each other."""
    if first.op.name != second.op.name:
        return f"{first} is an {first.op.name} and {second} an {second.op.name}"
    if first.op.attributes != second.op.attributes:
        return f"{first} and {second} have different attributes"
    if first.header.type != second.header.type:
        return f"{first} counts in {first.header.type} and {second} in {second.header.type}"
    if needed_guards(analysis, first) != needed_guards(analysis, second):
        return f"{first} and {second} run under different conditions"
    for loop in (first, second):
        if loop.reduces:
            return f"{loop} has a reduction"
        if loop.header.unsigned:
            return f"{loop} is unsigned"
    return None


def contiguous(analysis: RegionAnalysis, outer: Loop, inner: Loop, ignored: Container[Operation]) -> str | None:
    """Whether the two indices only ever appear side by side, as the row and the column of whole rows."""
    if analysis.portable:
        return "the target is portable, so eqloop takes no view of a memref"
    if outer not in inner.path:
        return f"{inner} is not inside {outer} in the source"
    for loop in (outer, inner):
        extent = analysis.extent(loop)
        if extent.lower != [Linear(0)] or extent.step.number != 1 or len(extent.upper) > 1 or loop.header.bits != 64:
            return f"{loop} does not count from 0 in steps of 1"
        for use in (use for use in loop.header.index.uses if use.op not in ignored):
            access = analysis.effects.plain(use.op)
            if access is None or (access.writes and use.op.operands[0] is loop.header.index):
                return f"{loop} is used other than as a subscript"
    columns = analysis.extent(inner).upper[0]
    if any(map(analysis.region.ops.defines, symbols(columns))):
        return f"the bound of {inner} is computed inside the nest"
    if columns.terms and faults_when_counted(analysis, inner):
        return f"the bound of {inner} could be undefined in a check ahead of the nest"
    for access in (access for access in analysis.effects.all() if access.op not in ignored):
        row, column = axis_of(analysis, access, outer), axis_of(analysis, access, inner)
        if row is None and column is None:
            continue
        type_, line = shaped(access.memref.type), analysis.region.line_of(access.op)
        if row is None or row < 0 or column != row + 1 or type_ is None or type_.layout != "identity":
            return f"the access at line {line} does not have {outer} and {inner} side by side in a dense array"
        size = type_.shape[row + 1]
        if analysis.region.ops.defines(access.memref) or (size is not None and columns.number != size):
            return f"{inner} is not known to cover whole rows in the access at line {line}"
    return None


def axis_of(analysis: RegionAnalysis, access: Access, loop: Loop) -> int | None:
    """The one axis whose subscript is the loop's index; None if it is not used, and -1 for any other use."""
    index = loop.header.index
    axes = [axis for axis, subscript in enumerate(access.subscripts or ()) if index in symbols(subscript)]
    if not axes or access.subscripts is None:
        return None
    return axes[0] if len(axes) == 1 and access.subscripts[axes[0]] == analysis.bounds.exact(index) else -1


def bounding(outer: Loop, inner: Loop) -> str | None:
    """Why the bounds of the inner loop cannot use the outer one's index."""
    return (
        f"{inner} is affine, and cannot have the index of {outer} in a bound" if inner.affine > outer.affine else None
    )
