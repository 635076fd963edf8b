"""The integer arguments and sizes for which an op can run, as isl sets.

This shares nothing with the analyses that the transformations use, since it helps to check them. Every variable is an
isl parameter. What is not quasi-affine, such as a loaded value, becomes a variable that may have any value, so a set is
never too small. As in the rest of eqloop, affine maps are taken not to overflow.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import count
from typing import Any, NamedTuple, TypeAlias

import islpy as isl

from eqloop.check.interpreter import Function
from eqloop.check.interpreter.compiler.code import merged
from eqloop.check.interpreter.compiler.view_ops import kept_axes
from eqloop.check.interpreter.integers import stem
from eqloop.check.interpreter.values import width
from eqloop.mlir.affine import AffineExpr, AffineMap, Input
from eqloop.mlir.ir import Block, Operation, Value
from eqloop.mlir.types import shaped

Calls: TypeAlias = tuple[Operation, ...]  # those that lead to a function, outermost first
ARGUMENT, INDEX, UNKNOWN = "a", "i", "u"  # the first letter of a variable's name
_LARGEST_SIZE = 2**56  # no address space is larger
_MOST_CALLS = 16
_POINTER = "memref.extract_aligned_pointer_as_index"
_CASTS = ("memref.cast", "memref.assume_alignment", "tensor.cast")
_VIEWS = ("subview", "reinterpret_cast", "collapse_shape", "expand_shape", "transpose", "extract_strided_metadata")


class TooHard(Exception):
    """The question is left open."""


class _Condition(NamedTuple):
    """Where it may hold, and where it may fail."""

    true: Any
    false: Any


def variable_name(position: int, axis: int | None = None) -> str:
    """Of an integer argument, or of one size of an array argument."""
    return f"{ARGUMENT}{position}" if axis is None else f"{ARGUMENT}{position}_{axis}"


def pointers_in(value: Value) -> set[Value]:
    """The memrefs from whose addresses the value is computed. A view counts as its source."""
    found, pending = set(), [value]
    seen = set(pending)
    for current in pending:
        if (op := current.definer) and op.name == _POINTER:
            found.add(_source(op.operands[0]))
        elif op and op.name.startswith(("arith.", "index.", "affine.")):
            pending += (new := set(op.operands) - seen)
            seen |= new
    return found


def _source(memref: Value) -> Value:
    while (
        (op := memref.owner) and not memref.block and (op.name in _CASTS or op.name.partition("memref.")[2] in _VIEWS)
    ):
        memref = op.operands[0]
    return memref


class Paths:
    """`operations` are those of the function and its callees. No argument's magnitude is above `bound`."""

    def __init__(self, function: Function, operations: Sequence[Operation], context: Any, bound: int) -> None:
        self._function, self._context, self._bound = function, context, bound
        self._calls = [op for op in operations if op.known and op.name == "func.call"]
        self._values: dict[tuple[Calls, Value, int | None], Any] = {}
        self._conditions: dict[tuple[Calls, Value], _Condition] = {}
        self._numbers = count()
        self._all = isl.Set("{ : }", context)
        self._unknown = isl.Set(f"[{UNKNOWN}] -> {{ : }}", context)

    def callers(self, op: Operation, depth: int = 0) -> list[Calls]:
        """Each chain of calls that leads to the op."""
        outer = next((x for x in op.ancestors() if x.known and x.name == "func.func"), None)
        calls = [call for call in self._calls if outer and call.properties["callee"] == outer.properties["name"]]
        is_entry = outer is None or outer is self._function.definition
        if depth > _MOST_CALLS or not (calls or is_entry):
            raise TooHard
        chains: list[Calls] = [()] if is_entry else []
        chains += [(*chain, call) for call in calls for chain in self.callers(call, depth + 1)]
        if len(chains) > _MOST_CALLS:
            raise TooHard
        return chains

    def reaching(self, block: Block, calls: Calls) -> Any:
        """Where the block may run."""
        op = block.owner
        if op is None or (op.known and op.name == "func.func"):
            found = self.reaching(calls[-1].block, calls[:-1]) if calls else self._all
        else:
            found = self.reaching(op.block, calls) & self._entering(op, block, calls)
        is_first = op is None or any(region.blocks[0] is block for region in op.regions)
        return (found if is_first else found & self._unknown).coalesce()

    def repeating(self, loop: Operation, calls: Calls) -> Any:
        """Where the loop's last index is past its first value."""
        ranges = self._ranges(loop, calls)
        if not ranges:
            return self._all
        return self.integer(loop.body.arguments[len(ranges) - 1], calls).gt_set(ranges[-1][0])

    def outside(self, access: Operation, calls: Calls) -> Any:
        """Where a load or a store has a subscript outside its memref."""
        memref, *subscripts = access.operands[access.name.endswith("store") :]
        if access.name.startswith("affine."):
            indices = self._results(access.properties["map"], subscripts, calls)
        else:
            indices = [self.integer(subscript, calls) for subscript in subscripts]
        found = self._all.complement()
        for axis, index in enumerate(indices):
            found |= index.lt_set(self._constant(0)) | index.ge_set(self._size(memref, axis, calls))
        return found

    def _entering(self, op: Operation, block: Block, calls: Calls) -> Any:
        if op.known and op.name in ("scf.if", "affine.if"):
            condition = self._condition(op.operands[0], calls) if op.name == "scf.if" else self._in_set(op, calls)
            return condition.true if block in op.regions[0].blocks else condition.false
        if ranges := self._ranges(op, calls):
            indices = op.body.arguments[: len(ranges)]
            return reduce(isl.Set.intersect, (self.integer(index, calls).domain() for index in indices))
        return self._unknown

    def _ranges(self, op: Operation, calls: Calls) -> list[tuple[Any, Any, Any]]:
        """The lower bound, upper bound and step of each dimension of a counted loop."""
        if op.known and op.name in ("affine.for", "affine.parallel"):
            lower, upper = op.properties["lower"], op.properties["upper"]
            rest = op.operands[lower[0].inputs :] if lower else []
            starts = [reduce(isl.PwAff.max, self._results(map_, op.operands, calls)) for map_ in lower]
            ends = [reduce(isl.PwAff.min, self._results(map_, rest, calls)) for map_ in upper]
            return list(zip(starts, ends, map(self._constant, op.properties["steps"]), strict=True))
        if not op.known or op.name not in ("scf.for", "scf.parallel"):
            return []
        rank = 1 if op.name == "scf.for" else len(op.body.arguments)
        read = self._unsigned if op.properties.get("unsigned") else self.integer
        bounds = [read(operand, calls) for operand in op.operands[: 3 * rank]]
        return [(bounds[axis], bounds[rank + axis], bounds[2 * rank + axis]) for axis in range(rank)]

    def integer(self, value: Value, calls: Calls) -> Any:
        """Signed at its width, and defined only where it can be computed."""
        key, bits = (calls, value, None), width(value.type) or 64
        if key not in self._values:
            found = self._argument(value, calls, bits) if value.block else self._result(value, calls, bits)
            self._values[key] = self._any(bits) if found is None else found.coalesce()
        return self._values[key]

    def _argument(self, value: Value, calls: Calls, bits: int) -> Any:
        op, half = value.owner, 1 << bits - 1
        if op is None or not op.known or not op.regions or value not in op.body.arguments:
            return None
        position = op.body.arguments.index(value)
        if op.name == "func.func":
            if calls:
                return self.integer(calls[-1].operands[position], calls[:-1])
            return self._variable(variable_name(position), -min(half, self._bound), min(half - 1, self._bound))
        if position >= len(ranges := self._ranges(op, calls)):
            return None
        lower, upper, step = ranges[position]
        index = self._variable(f"{INDEX}{next(self._numbers)}", -half, 2 * half)
        stride = _number(step)
        on_step = self._remainder(index.sub(lower), stride).zero_set() if stride and stride > 0 else self._unknown
        inside = index.ge_set(lower) & index.lt_set(upper) & on_step
        return self._wrapped(index.intersect_domain(inside), bits)

    def _result(self, value: Value, calls: Calls, bits: int) -> Any:
        op = value.definer
        if op is None or not width(value.type):
            return None
        if "integer" in op.properties:
            return self._wrapped(self._constant(op.properties["integer"]), bits)
        if op.name in ("affine.apply", "affine.min", "affine.max"):
            choose = isl.PwAff.min if op.name == "affine.min" else isl.PwAff.max
            return reduce(choose, self._results(op.properties["map"], op.operands, calls))
        if op.name in ("memref.dim", "tensor.dim"):
            axis = _number(self.integer(op.operands[1], calls))
            return None if axis is None else self._size(op.operands[0], axis, calls)
        if op.name == _POINTER:
            source = _source(op.operands[0])
            return self._values.setdefault((calls, source, -1), self._any_size())
        if op.name == "memref.extract_strided_metadata" and (type_ := shaped(op.operands[0].type)):
            position, rank = op.results.index(value) - 1, len(type_.shape)
            if 1 <= position <= rank:
                return self._size(op.operands[0], position - 1, calls)
            fixed = type_.strides[position - 1 - rank] if position else type_.offset
            return None if fixed is None else self._constant(fixed)
        if op.name == "arith.select":
            true, false = self._condition(op.operands[0], calls)
            return self._chosen(true, false, *(self.integer(operand, calls) for operand in op.operands[1:]))
        if op.name in ("arith.cmpi", "index.cmp"):
            return self._chosen(*self._condition(value, calls), self._constant(-1), self._constant(0))
        is_arithmetic = op.name.startswith(("arith.", "index.")) and len(op.results) == 1
        if not (is_arithmetic and op.operands and all(width(operand.type) for operand in op.operands)):
            return None
        exact = self._arithmetic(op, calls)
        return None if exact is None else self._wrapped(exact, bits)

    def _arithmetic(self, op: Operation, calls: Calls) -> Any:
        name = stem(op.name)
        read = self._unsigned if name.endswith("u") else self.integer
        a, *others = (read(operand, calls) for operand in op.operands)
        if not others:
            return a if name in ("exts", "extu", "trunc", "index_cast", "index_castu", "casts", "castu") else None
        b, constant = others[0], _number(others[0])
        if name in ("add", "sub", "maxs", "maxu", "mins", "minu"):
            return getattr(a, name[:3])(b)
        if name == "mul":
            return a.mul(b) if constant is not None or _number(a) is not None else None
        if constant is None and name in ("divu", "remu"):
            return self._by_variable(a, b, name == "divu", width(op.results[0].type) or 64)
        if constant is None or constant <= 0:
            return None
        if name in ("shl", "shrs", "shru") and constant < 64:
            return a.mul(self._constant(1 << constant)) if name == "shl" else self._floor(a, 1 << constant)
        if name in ("divs", "rems"):
            return (a.tdiv_q if name == "divs" else a.tdiv_r)(self._constant(constant))
        if name in ("divu", "floordivs", "ceildivs", "ceildivu"):
            return self._floor(a.neg(), constant).neg() if name.startswith("ceil") else self._floor(a, constant)
        if name == "remu" or (name == "and" and constant & (constant + 1) == 0):
            return self._remainder(a, constant if name == "remu" else constant + 1)
        return None

    def _by_variable(self, a: Any, b: Any, is_quotient: bool, bits: int) -> Any:
        """An unsigned division is exact where the quotient is 0 or 1, as for a loop whose step is near its length."""
        zero, one, rest, other = self._constant(0), self._constant(1), a.sub(b), self._any(bits + 1)
        bounded = other.gt_set(one) & other.le_set(a) if is_quotient else other.nonneg_set() & other.lt_set(b)
        pieces = [
            (zero if is_quotient else a).intersect_domain(a.lt_set(b)),
            (one if is_quotient else rest).intersect_domain(rest.nonneg_set() & rest.lt_set(b)),
            other.intersect_domain(rest.ge_set(b) & bounded),
        ]
        return reduce(isl.PwAff.union_add, pieces)

    def _chosen(self, true: Any, false: Any, if_true: Any, if_false: Any) -> Any:
        if not (true & false).is_empty():
            choice = self._any(1).zero_set()
            true, false = true & (choice | false.complement()), false - (choice & true)
        return if_true.intersect_domain(true).union_add(if_false.intersect_domain(false))

    def _size(self, array: Value, axis: int, calls: Calls) -> Any:
        if (calls, array, axis) not in self._values:
            found = self._known_size(array, axis, calls)
            self._values[calls, array, axis] = self._any_size() if found is None else found
        return self._values[calls, array, axis]

    def _known_size(self, array: Value, axis: int, calls: Calls) -> Any:
        type_, op = shaped(array.type), array.owner
        if type_ is None or not 0 <= axis < len(type_.shape) or op is None or not op.known:
            return None
        if (fixed := type_.shape[axis]) is not None:
            return self._constant(fixed)
        if op.name == "func.func" and array in op.body.arguments:
            position = op.body.arguments.index(array)
            if calls:
                return self._size(calls[-1].operands[position], axis, calls[:-1])
            return self._variable(variable_name(position, axis), 0, min(_LARGEST_SIZE, self._bound))
        if op.name in _CASTS or op.name == "memref.distinct_objects":
            return self._size(op.operands[op.results.index(array)], axis, calls)
        if op.name in ("memref.alloc", "memref.alloca", "tensor.empty"):
            return self.integer(merged(type_.shape, iter(op.operands))[axis], calls)
        if op.name in ("memref.subview", "memref.reinterpret_cast", "tensor.extract_slice"):
            sizes = merged(op.properties["sizes"], iter(op.operands[1 + op.properties["offsets"].count(None) :]))
            size = sizes[kept_axes(op.properties["sizes"], type_.shape)[axis]]
            return self._constant(size) if isinstance(size, int) else self.integer(size, calls)
        return None

    def _condition(self, value: Value, calls: Calls) -> _Condition:
        if (calls, value) not in self._conditions:
            self._conditions[calls, value] = _Condition(*(x.coalesce() for x in self._decoded(value, calls)))
        return self._conditions[calls, value]

    def _decoded(self, value: Value, calls: Calls) -> _Condition:
        op = value.definer
        if op and op.name in ("arith.andi", "arith.ori", "arith.xori"):
            a, b = (self._condition(operand, calls) for operand in op.operands)
            if op.name == "arith.xori":
                return _Condition((a.true & b.false) | (a.false & b.true), (a.true & b.true) | (a.false & b.false))
            if op.name == "arith.andi":
                return _Condition(a.true & b.true, a.false | b.false)
            return _Condition(a.true | b.true, a.false & b.false)
        if op and op.name in ("arith.cmpi", "index.cmp"):
            if len(pointers_in(value)) > 1:  # two memrefs may lie anywhere
                return _Condition(self._unknown, self._unknown)
            predicate = op.properties["predicate"]
            read = self._unsigned if predicate.startswith("u") else self.integer
            left, right = (read(operand, calls) for operand in op.operands)
            opposite = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}[predicate[-2:]]
            return _Condition(*(getattr(left, f"{relation}_set")(right) for relation in (predicate[-2:], opposite)))
        number = self.integer(value, calls)
        return _Condition(number.non_zero_set(), number.zero_set())

    def _in_set(self, op: Operation, calls: Calls) -> _Condition:
        condition, true, false = op.properties["condition"], self._all, self._all.complement()
        for side, is_equality in zip(
            self._results(condition.map, op.operands, calls), condition.equalities, strict=True
        ):
            true &= side.zero_set() if is_equality else side.nonneg_set()
            false |= side.non_zero_set() if is_equality else side.neg().pos_set()
        return _Condition(true, false)

    def _results(self, map_: AffineMap, operands: Sequence[Value], calls: Calls) -> list[Any]:
        def evaluated(expression: AffineExpr) -> Any:
            if isinstance(expression, int):
                return self._constant(expression)
            if isinstance(expression, Input):
                return self.integer(operands[expression.position], calls)
            left, right, operator = evaluated(expression.left), evaluated(expression.right), expression.operator
            if operator in ("+", "-"):
                return left.add(right) if operator == "+" else left.sub(right)
            constant = _number(right)
            if operator == "*":
                return left.mul(right) if constant is not None or _number(left) is not None else self._any(64)
            if constant is None or constant <= 0:
                return self._any(64)
            if operator == "ceildiv":
                return self._floor(left.neg(), constant).neg()
            return self._floor(left, constant) if operator == "floordiv" else self._remainder(left, constant)

        return [evaluated(result) for result in map_.results]

    def _unsigned(self, value: Value, calls: Calls) -> Any:
        return self._within(self.integer(value, calls), 0, 1 << (width(value.type) or 64))

    def _wrapped(self, exact: Any, bits: int) -> Any:
        return self._within(exact, -(1 << bits - 1), 1 << bits)

    def _within(self, exact: Any, lowest: int, modulus: int) -> Any:
        """The congruent value in the range that starts at `lowest`."""
        above = exact.sub(self._constant(lowest))
        if above.neg().pos_set().is_empty() and above.ge_set(self._constant(modulus)).is_empty():
            return exact
        return self._remainder(above, modulus).add(self._constant(lowest))

    def _floor(self, dividend: Any, divisor: int) -> Any:
        return dividend.div(self._constant(divisor)).floor()

    def _remainder(self, dividend: Any, divisor: int) -> Any:
        return dividend.mod_val(isl.Val(str(divisor), self._context))

    def _constant(self, number: int) -> Any:
        return isl.PwAff(f"{{ [({number})] }}", self._context)

    def _variable(self, name: str, lowest: int, highest: int) -> Any:
        return isl.PwAff(f"[{name}] -> {{ [({name})] : {lowest} <= {name} <= {highest} }}", self._context)

    def _any(self, bits: int) -> Any:
        return self._variable(f"{UNKNOWN}{next(self._numbers)}", -(1 << bits - 1), (1 << bits - 1) - 1)

    def _any_size(self) -> Any:
        return self._variable(f"{UNKNOWN}{next(self._numbers)}", 0, _LARGEST_SIZE)


def _number(function: Any) -> int | None:
    """Its value, if it has only one."""
    pieces = function.get_pieces()
    if len(pieces) != 1 or not pieces[0][1].is_cst() or not pieces[0][0].plain_is_universe():
        return None
    return int(pieces[0][1].get_constant_val().to_str())
