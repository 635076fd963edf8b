"""The affine ops.

Properties: `map` for apply, min, max, loads and stores; `condition` for if; for loops `lower` and `upper`
(one map for each dimension, each over all the operands of that side) and `steps`; `reductions` for parallel.
A loop's operands are those of the lower bounds, those of the upper bounds, then the initial values.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from eqloop.mlir.affine import AffineExpr, AffineMap, Input
from eqloop.mlir.forms import generic
from eqloop.mlir.forms.affine_syntax import InlineMap, affine_map, affine_set, expression, map_operands
from eqloop.mlir.forms.control_ops import branches, iter_args, terminator
from eqloop.mlir.forms.cursor import Cursor, Unsupported
from eqloop.mlir.forms.shaped_ops import element_of

# In the order of their numbers in generic form.
_REDUCTIONS = "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf muli ori xori".split()  # noqa: SIM905


def _apply(cursor: Cursor) -> None:
    map_ = cursor.form.properties["map"] = affine_map(cursor)
    map_operands(cursor, map_)
    cursor.attributes()
    cursor.form.result_types.append("index")
    _check_results(cursor)


def _check_results(cursor: Cursor) -> None:
    count = len(cursor.form.properties["map"].results)
    if count == 0 or (count > 1 and cursor.form.name == "affine.apply"):
        cursor.fail("a map with one result")


def _access(cursor: Cursor) -> None:
    form = cursor.form
    stores = form.name.endswith("store")
    if stores:
        cursor.operand()
        cursor.expect(",")
    cursor.operand()
    inline = InlineMap(cursor)
    form.properties["map"] = inline.of(cursor.each("[", inline.expression))
    cursor.colon()
    memref = form.operand_types[int(stores)] = cursor.type()
    element = cursor.type() if "vector" in form.name and cursor.accept(",") else element_of(cursor, memref)
    if stores:
        form.operand_types[0] = element
    else:
        form.result_types.append(element)


def _generic_map(cursor: Cursor) -> None:
    form = cursor.form
    map_ = form.properties["map"] = affine_map(cursor.entry("map"))
    ahead = 2 if form.name.endswith("store") else int(form.name.endswith("load"))
    if len(form.operands) != ahead + map_.inputs or len(form.result_types) != (ahead < 2):
        cursor.fail("the operands of the map")
    if not ahead:
        _check_results(cursor)


def _bound(cursor: Cursor, keyword: str) -> AffineMap:
    combined = cursor.accept(keyword)
    if cursor.kind == "VALUE":
        cursor.operand()
        return AffineMap(0, 1, (Input(0),))
    first = cursor.aliases[cursor.text][0].text if cursor.text in cursor.aliases else cursor.text
    if first[:1].isdigit() or first in ("-", "true", "false"):
        return AffineMap(0, 0, (cursor.integer(),))
    if cursor.kind != "ALIAS" and cursor.text != "affine_map":
        cursor.fail("a bound: an integer, a value or an affine_map")
    map_ = affine_map(cursor)
    if not map_.results or (len(map_.results) > 1 and not combined):
        cursor.fail(f"one bound, or '{keyword}' ahead of several")
    map_operands(cursor, map_)
    return map_


def _for(cursor: Cursor) -> None:
    index = cursor.index()
    cursor.expect("=")
    lower = _bound(cursor, "max")
    cursor.expect("to")
    upper = _bound(cursor, "min")
    step = cursor.integer() if cursor.accept("step") else 1
    cursor.form.properties |= {"lower": [lower], "upper": [upper], "steps": [step]}
    cursor.region([index, *iter_args(cursor)])
    cursor.attributes()


def _generic_for(cursor: Cursor) -> None:
    lower, upper = affine_map(cursor.entry("lowerBoundMap")), affine_map(cursor.entry("upperBoundMap"))
    cursor.form.properties |= {"lower": [lower], "upper": [upper], "steps": [cursor.entry("step").integer()]}
    _check_loop(cursor, lower.inputs + upper.inputs + len(cursor.form.result_types))


def _check_loop(cursor: Cursor, operands: int) -> None:
    form = cursor.form
    bounds = form.properties["lower"] + form.properties["upper"]
    ranks = {len(form.properties[key]) for key in ("lower", "upper", "steps")}
    if len(ranks) > 1 or len(form.operands) != operands or len(form.regions) != 1 or not all(m.results for m in bounds):
        cursor.fail("bounds and a step for each dimension, and one body")


def _parallel_bounds(cursor: Cursor, keyword: str) -> list[AffineMap]:
    inline = InlineMap(cursor)

    def bound(inner: Cursor) -> list[AffineExpr]:
        return inner.each("(", inline.expression) if inner.accept(keyword) else [inline.expression(inner)]

    return [inline.of(results) for results in cursor.each("(", bound)]


def _parallel_step(cursor: Cursor) -> int:
    step = expression(cursor, Cursor.integer)
    return step if isinstance(step, int) else cursor.fail("a step written as one integer", Unsupported)


def _parallel(cursor: Cursor) -> None:
    form = cursor.form
    indices = cursor.each("(", Cursor.index)
    cursor.expect("=")
    form.properties["lower"] = _parallel_bounds(cursor, "max")
    cursor.expect("to")
    form.properties["upper"] = _parallel_bounds(cursor, "min")
    form.properties["steps"] = cursor.each("(", _parallel_step) if cursor.accept("step") else [1] * len(indices)
    kinds = cursor.each("(", lambda inner: inner.take("STRING").text[1:-1]) if cursor.accept("reduce") else []
    form.properties["reductions"] = kinds
    cursor.arrow_results()
    cursor.region(indices)
    cursor.attributes()
    _check_loop(cursor, len(form.operands))
    _check_reductions(cursor)


def _check_reductions(cursor: Cursor) -> None:
    kinds = cursor.form.properties["reductions"]
    if len(kinds) != len(cursor.form.result_types) or not set(kinds) <= set(_REDUCTIONS):
        cursor.fail("a kind of reduction for each result")


def _generic_parallel(cursor: Cursor) -> None:
    form = cursor.form
    steps = form.properties["steps"] = generic.integers(cursor, "steps")
    operands = 0
    for side in ("lower", "upper"):
        map_, groups = affine_map(cursor.entry(f"{side}BoundsMap")), generic.integers(cursor, f"{side}BoundsGroups")
        groups = groups * len(steps) if len(groups) == 1 else groups
        spans = zip(groups, accumulate(groups), strict=True)
        form.properties[side] = [replace(map_, results=map_.results[end - size : end]) for size, end in spans]
        operands += map_.inputs
    numbers = re.findall(r"\b\d{1,2}\b", cursor.entry("reductions").rest())
    form.properties["reductions"] = [dict(enumerate(_REDUCTIONS)).get(int(number)) for number in numbers]
    _check_loop(cursor, operands)
    _check_reductions(cursor)


def _if(cursor: Cursor) -> None:
    condition = cursor.form.properties["condition"] = affine_set(cursor)
    map_operands(cursor, condition.map)
    branches(cursor)


def _generic_if(cursor: Cursor) -> None:
    condition = cursor.form.properties["condition"] = affine_set(cursor.entry("condition"))
    if len(cursor.form.operands) != condition.map.inputs:
        cursor.fail("the operands of the set")


_APPLIES = ("affine.apply", "affine.min", "affine.max")
_ACCESSES = ("affine.load", "affine.store", "affine.vector_load", "affine.vector_store")
CUSTOM: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(_APPLIES, _apply),
    **dict.fromkeys(_ACCESSES, _access),
    "affine.for": _for,
    "affine.parallel": _parallel,
    "affine.if": _if,
    "affine.yield": terminator,
}
GENERIC: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(_APPLIES + _ACCESSES, _generic_map),
    "affine.for": _generic_for,
    "affine.parallel": _generic_parallel,
    "affine.if": _generic_if,
}
