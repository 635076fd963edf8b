"""The Python source of one function, as it is being written. In it, `m` is the machine."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from eqloop.check.interpreter.integers import wrap
from eqloop.check.interpreter.leeway import Leeway
from eqloop.check.interpreter.memory import outside, parts
from eqloop.check.interpreter.symbols import Symbols
from eqloop.check.interpreter.values import Poison, StepLimit, Unsupported, defined, static_shape
from eqloop.mlir.ir import Block, Operation, Region, Value
from eqloop.mlir.source import EqloopError
from eqloop.mlir.types import Shaped, shaped

Emitter: TypeAlias = Callable[["Code", Operation], None]
_EXITS = {
    *("func.return", "scf.yield", "scf.condition", "scf.reduce", "scf.reduce.return"),
    *("affine.yield", "tensor.yield", "memref.alloca_scope.return"),
}
_MOST_NESTED_LOOPS = 16  # Python compiles at most 20 in one function
_MOST_LANES = 2**20
_PLAIN_TYPE = re.compile(r"\w+(<[\w?]*>)?")  # others have more than one spelling


def is_interpreted(op: Operation) -> bool:
    """The reader leaves memref.transpose unknown, and the interpreter reads it by itself."""
    return op.known or op.name == "memref.transpose"


def listed(words: Iterable[str]) -> str:
    """A tuple, as a value or as the target of an assignment."""
    return f"({''.join(f'{word}, ' for word in words)})"


def shaped_type(type_: str | None) -> Shaped:
    container = shaped(type_)
    if container is None:
        raise Unsupported(f"expected a ranked memref, tensor or vector of fixed size, not {type_}")
    return container


def operand_type(op: Operation, position: int) -> str | None:
    spelled: str | None = op.properties["operand_types"].get(position)
    return spelled or op.operands[position].type


def merged(static: Sequence[int | None], dynamic: Iterator[Any]) -> list[Any]:
    """A list of sizes, with the next of the operands in place of each None."""
    return [next(dynamic, None) if size is None else size for size in static]


def calling(build: Callable[[Operation], Callable[..., Any]]) -> Emitter:
    """For an op that is one call: `build` gives a function of the machine and the operands."""

    def emit(code: Code, op: Operation) -> None:
        call = f"{code.constant(build(op))}(m, {', '.join(code.names(op.operands))})"
        code.line(f"{', '.join(code.names(op.results))} = {call}" if op.results else call)

    return emit


def calling_with_code(build: Callable[[Code, Operation], Callable[..., Any]]) -> Emitter:
    """As `calling`, where `build` needs to know more than the op."""
    return lambda code, op: calling(lambda _: build(code, op))(code, op)


class Code:
    def __init__(
        self,
        symbols: Symbols,
        emitters: dict[str, Emitter],
        unknown: Emitter,
        observed: bool,
        leeway: Leeway | None,
        op: Operation,
    ) -> None:
        self.symbols = symbols
        self.observed = observed
        self.leeway = leeway
        self.op = op  # the op whose lines are being written
        self.may_race = False  # whether it can run inside a parallel loop
        self.lines: list[str] = []
        self._origins: list[Operation] = []
        self.namespace: dict[str, Any] = {"origins": self._origins}
        self.namespace |= {item.__name__: item for item in (Poison, StepLimit, defined, outside, parts, wrap)}
        self._emitters, self._unknown = emitters, unknown
        self._names: dict[Value, str] = {}
        self._indent = self._loops = self._count = 0

    def name(self, value: Value) -> str:
        return self._names.setdefault(value, f"v{len(self._names)}")

    def names(self, values: Iterable[Value]) -> list[str]:
        return [self.name(value) for value in values]

    def temporary(self) -> str:
        self._count += 1
        return f"t{self._count}"

    def constant(self, value: object) -> str:
        name = self.temporary()
        self.namespace[name] = value
        return name

    def tracking(self, compute: Callable[..., Any], name: str, type_: str) -> Callable[..., Any]:
        """The function for the current op's floats, which also bounds their leeway if that is wanted."""
        return self.leeway.tracking(compute, self.op, name, type_) if self.leeway else compute

    def line(self, text: str) -> None:
        self.lines.append(" " * self._indent + text)
        self._origins.append(self.op)

    def assign(self, targets: Sequence[str], sources: Sequence[str]) -> None:
        if len(targets) != len(sources):
            raise Unsupported(f"expected {len(targets)} values, not {len(sources)}")
        if targets:
            self.line(f"{', '.join(targets)} = {', '.join(sources)}")

    @contextmanager
    def inside(self, header: str) -> Iterator[None]:
        is_loop, written = header.startswith(("for ", "while ")), len(self.lines) + 1
        self.line(header)
        self._indent, self._loops = self._indent + 1, self._loops + is_loop
        yield
        if len(self.lines) == written:
            self.line("pass")
        self._indent, self._loops = self._indent - 1, self._loops - is_loop

    def define(self, values: Iterable[Value]) -> None:
        """Keeps the parts of a memref in locals: `v3c` the cells, `v3f` the first, `v3n0` a size, `v3s0` a stride."""
        for value in values:
            type_ = shaped(value.type)
            if type_ and type_.kind == "memref":
                name, rank = self.name(value), len(type_.shape)
                axes = [f"{name}{part}{axis}" for part in "ns" for axis in range(rank)]
                self.line(f"{listed([f'{name}c', f'{name}f', *axes])} = parts({name}, {rank})")

    def region(self, region: Region, targets: Sequence[str] | None) -> None:
        """Runs the region, whose arguments are set, and assigns what it yields. With None, a yield is an event."""
        if len(region.blocks) == 1:
            self._block(region.blocks[0], targets, {}, "")
            return
        blocks, next_block = {block.label or "": block for block in region.blocks}, self.temporary()
        self.line(f"{next_block} = 0")
        with self.inside(f"while {next_block} >= 0:"):
            for number, block in enumerate(region.blocks):
                with self.inside(f"if {next_block} == {number}:"):
                    self.line(f"{next_block} = -1")
                    self._block(block, targets, blocks, next_block)

    def _block(self, block: Block, targets: Sequence[str] | None, blocks: dict[str, Block], next_block: str) -> None:
        self.line(f"m.fuel -= {len(block.operations) or 1}; entered[{self.constant(block)}] = True")
        self.line("if m.fuel < 0: raise StepLimit")
        self.define(block.arguments)
        last = block.operations[-1] if block.operations else None
        for op in block.operations[:-1]:
            self.operation(op)
        if last is not None and last.known and "successors" in last.properties:
            with self._at(last):
                self._branch(last, blocks, next_block)
        elif last is not None and last.known and last.name in _EXITS and targets is not None:
            with self._at(last):
                self.assign(targets, self.names(last.operands))
        else:
            if last is not None:
                self.operation(last)
            if targets:
                raise Unsupported("a block ends in an op that the interpreter does not know")

    def _branch(self, op: Operation, blocks: dict[str, Block], next_block: str) -> None:
        operands = self.names(op.operands)
        headers = ["if True:"] if op.name == "cf.br" else [f"if {operands.pop(0)}:", "else:"]
        for header, (label, count) in zip(headers, op.properties["successors"], strict=True):
            if label not in blocks:
                raise Unsupported(f"there is no block {label}")
            with self.inside(header):
                self.assign(self.names(blocks[label].arguments), operands[:count])
                self.line(f"{next_block} = {list(blocks).index(label)}")
            operands = operands[count:]

    def operation(self, op: Operation) -> None:
        with self._at(op):
            emit = self._emitters.get(op.name, self._unknown) if is_interpreted(op) else self._unknown
            if op.regions and self._loops >= _MOST_NESTED_LOOPS:
                self._outline(op, emit)
            else:
                emit(self, op)
            self.define(op.results)

    def _outline(self, op: Operation, emit: Emitter) -> None:
        part, results, loops = self.temporary(), listed(self.names(op.results)), self._loops
        self._loops = 0
        with self.inside(f"def {part}():"):
            emit(self, op)
            self.line(f"return {results}")
        self._loops = loops
        self.line(f"{results} = {part}()")

    @contextmanager
    def _at(self, op: Operation) -> Iterator[None]:
        module, outer, self.op = self.symbols.module, self.op, op
        if op.mismatch:
            raise EqloopError(f"cannot read this '{op.name}': {op.mismatch[1]}", module.source.place(op.mismatch[0]))
        try:
            _check_types(op)
            yield
        except Unsupported as error:
            raise EqloopError(f"cannot run '{op.name}': {error}", module.place(op)) from None
        except (IndexError, KeyError, ValueError) as error:
            message = f"cannot run '{op.name}': it has the wrong number of operands, results or regions"
            raise EqloopError(message, module.place(op)) from error
        self.op = outer


def _check_types(op: Operation) -> None:
    for result in op.results:
        if (result.type or "").startswith("vector") and math.prod(static_shape(result.type)) > _MOST_LANES:
            raise Unsupported(f"a vector may have at most {_MOST_LANES} lanes")
    for position, type_ in op.properties.get("operand_types", {}).items():
        value = op.operands[position]
        if value.type != type_ and _PLAIN_TYPE.fullmatch(type_) and _PLAIN_TYPE.fullmatch(value.type or ""):
            raise Unsupported(f"{value.name} is {value.type}, not {type_}")
