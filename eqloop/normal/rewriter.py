"""Writes a nest again, op by op. Each pass of the normal form overrides what it changes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from eqloop.analysis.region_analysis import Analyses
from eqloop.loops.branches import arm_of, is_branch
from eqloop.loops.headers import carried_arguments, initial_values
from eqloop.loops.reading import joins_nest
from eqloop.mlir.affine import AffineMap, Input, spelled
from eqloop.mlir.ir import Mention, Module, Operation, Value
from eqloop.mlir.templates import closing, template
from eqloop.mlir.types import complex_part, integer_bits, scalar_bits, shaped
from eqloop.mlir.validate import terminator


class Line(NamedTuple):
    depth: int
    text: str
    origin: int  # an offset in the text that is being rewritten


class Typed(NamedTuple):
    name: str
    type: str


@dataclass
class Round:
    """What one pass shares between the nests of a module."""

    module: Module
    analyses: Analyses = field(default_factory=Analyses)
    outer_names: Counter[str] = field(default_factory=Counter)
    notes: dict[Value, Any] = field(default_factory=dict)  # the pass's own


def is_open(op: Operation) -> bool:
    """Whether a pass sees the ops inside it. Any other op is copied whole."""
    return is_branch(op) or (joins_nest(op) and (is_sequential(op) or op.items[0].kind == "WORD"))


def is_sequential(op: Operation) -> bool:
    return op.name.endswith(".for") and joins_nest(op)


def open_ops(op: Operation) -> Iterator[Operation]:
    """It, and the ops inside it that a pass sees."""
    yield op
    for inner in op.children() if op.regions and is_open(op) else ():
        yield from open_ops(inner)


def body_of(loop: Operation) -> tuple[list[Operation], list[Value]]:
    """Its ops, and what it yields."""
    end = terminator(loop)
    return (loop.body.operations[:-1], end.operands) if end else (loop.body.operations, [])


def is_number(type_: str | None) -> bool:
    """One for which `zero` can make a constant."""
    part = complex_part(type_)
    return scalar_bits(part or type_) is not None and not integer_bits(part)


class Rewriter:
    def __init__(self, round_: Round, nest: Operation) -> None:
        self.round, self.nest = round_, nest
        self.lines: list[Line] = []
        self.names: dict[Value, str] = {}
        self.depth = 0
        self._is_copy = False
        self._counts: Counter[str] = Counter()

    @property
    def applies(self) -> bool:
        raise NotImplementedError

    def rewrite(self) -> list[Line]:
        self.operation(self.nest)
        for base in dict.fromkeys(result.base for result in self.nest.results if result.base):
            self._restore([result for result in self.nest.results if result.base == base])
        return self.lines

    def _restore(self, group: list[Value]) -> None:
        """What follows the nest still uses the old names of its results."""
        names, types = [self.name(value) for value in group], ", ".join(value.type or "" for value in group)
        if names == [value.name for value in group]:
            return
        if len(group) == 1 and types.startswith("memref") and shaped(types):
            self.line(self.nest, f"{group[0].base} = memref.cast {names[0]} : {types} to {types}")
            return
        always = self.value(self.nest, "true", "arith.constant true")
        self.branch(self.nest, always, lambda: [Typed(x.name, x.type or "") for x in group], [lambda: names] * 2)

    def name(self, value: Value) -> str:
        return self.names.get(value) or value.name

    def fresh(self, hint: str) -> str:
        """Equal nests get equal names, except where the next nest can see them."""
        stem = re.sub(r"^(?=\d|$)", "v", hint.lstrip("%")) + ("_" if self.depth else "_outer")
        counts = self._counts if self.depth else self.round.outer_names
        counts[stem] += 1
        while f"%{stem}{counts[stem]}" in self.round.module.names:
            counts[stem] += 1
        return f"%{stem}{counts[stem]}"

    def define(self, value: Value, anew: bool = False) -> Typed:
        self.names[value] = self.fresh(value.base) if anew or self._is_copy or not value.base else value.name
        return Typed(self.names[value], value.type or "")

    @contextmanager
    def copying(self) -> Iterator[None]:
        """For ops that are written more than once, or in another scope. All that they define gets new names."""
        before, self._is_copy = self._is_copy, True
        yield
        self._is_copy = before

    def line(self, origin: Operation, text: str) -> None:
        self.lines.append(Line(self.depth, text, origin.items[0].start))

    def value(self, origin: Operation, hint: str, text: str) -> str:
        name = self.fresh(hint)
        self.line(origin, f"{name} = {text}")
        return name

    def zero(self, origin: Operation, type_: str) -> str:
        """For a value that nothing depends on."""
        if part := complex_part(type_):
            zero = self.zero(origin, part)
            return self.value(origin, "zero", f"complex.create {zero}, {zero} : {type_}")
        return self.value(origin, "zero", f"arith.constant {0 if integer_bits(type_) else 0.0} : {type_}")

    def block(self, operations: Sequence[Operation]) -> None:
        for op in operations:
            for comment in () if self._is_copy else op.comments:
                self.line(op, comment)
            self.operation(op)

    def operation(self, op: Operation) -> None:
        if not op.regions or not is_open(op):
            self._copy(op, op.start, op.end)
        elif is_branch(op):
            arms = [partial(self.arm, op, number) for number in (0, 1)]
            self.branch(op, self.test(op), partial(self.received, op, op.results), arms)
        elif is_sequential(op):
            self.loop(op, partial(self.body, op))
        else:
            group = op.regions[0].group
            self._copy(op, op.start, group.start + 1)
            self.depth += 1
            self.block(op.body.operations)
            self.depth -= 1
            self._copy(op, group.end - 1, op.end)

    def _copy(self, op: Operation, start: int, end: int) -> None:
        source = self.round.module.source
        text = "".join(x if isinstance(x, str) else self._mention(x) for x in template(source, op, start, end))
        origins = [op.items[0].start, *(start + x.end() for x in re.finditer(r"\n[ \t]*", source.text[start:end]))]
        self.lines += [Line(self.depth, *pair) for pair in zip(text.split("\n"), origins, strict=True)]

    def _mention(self, mention: Mention) -> str:
        value = mention.value
        if not mention.defines:
            return self.name(value)
        base = self.define(value).name.partition("#")[0]
        if value.number is not None and value.owner is not None:
            self.names |= {x: f"{base}#{x.number}" for x in value.owner.results if x.base == value.base}
        return base

    def handed(self, op: Operation, values: Sequence[Value]) -> list[str]:
        """What a loop starts from, or what a loop or a branch yields, in place of these."""
        return list(map(self.name, values))

    def received(self, op: Operation, values: Sequence[Value]) -> list[Typed]:
        """The arguments or the results that it has in place of these."""
        return list(map(self.define, values))

    def body(self, loop: Operation) -> list[str]:
        operations, yielded = body_of(loop)
        self.block(operations)
        return self.handed(loop, yielded)

    def arm(self, branch: Operation, number: int) -> list[str]:
        operations, yielded = arm_of(branch, number)
        self.block(operations)
        return self.handed(branch, yielded)

    def test(self, branch: Operation) -> str:
        """Whether it takes its first arm. Every branch is written as an scf.if."""
        if branch.name == "scf.if":
            return self.name(branch.operands[0])
        set_, test = branch.properties["condition"], None
        for result, is_equality in zip(set_.map.results, set_.equalities, strict=True):
            map_ = AffineMap(set_.map.dimensions, set_.map.symbols, (result,))
            side = self.value(branch, "side", f"affine.apply {self._applied(map_, branch.operands)}")
            compare = f"arith.cmpi {'eq' if is_equality else 'sge'}, {side}, {self.zero(branch, 'index')} : index"
            holds = self.value(branch, "test", compare)
            test = self.value(branch, "test", f"arith.andi {test}, {holds} : i1") if test else holds
        return test or self.value(branch, "true", "arith.constant true")

    def _applied(self, map_: AffineMap, operands: Sequence[Value]) -> str:
        names = list(map(self.name, operands[: map_.inputs]))
        symbols = f"[{', '.join(names[map_.dimensions :])}]" if map_.symbols else ""
        return f"{spelled(map_)}({', '.join(names[: map_.dimensions])}){symbols}"

    def loop(self, op: Operation, body: Callable[[], list[str]]) -> None:
        range_, initial, index = self._range(op), self.handed(op, initial_values(op)), op.body.arguments[0]
        self.depth += 1
        name, arguments = self.define(index).name, self.received(op, carried_arguments(op))
        self.depth -= 1
        pairs = ", ".join(f"{argument.name} = {value}" for argument, value in zip(arguments, initial, strict=True))
        header = f"{op.name} {'unsigned ' if op.properties.get('unsigned') else ''}{name} = {range_}"
        header += f" iter_args({pairs})" if pairs else ""
        after = f" : {index.type}" if index.type != "index" else ""
        self._structure(op, header, after, partial(self.received, op, op.results), [body])
        self.line(op, closing(op))

    def _range(self, loop: Operation) -> str:
        if loop.name == "scf.for":
            return "{} to {} step {}".format(*map(self.name, loop.operands[:3]))

        def bound(map_: AffineMap, operands: Sequence[Value], keyword: str) -> str:
            first, *others = map_.results
            if not others and isinstance(first, int):
                return str(first)
            if not others and isinstance(first, Input) and first.position >= map_.dimensions:
                return self.name(operands[first.position])
            return f"{keyword if others else ''}{self._applied(map_, operands)}"

        (lower,), (upper,), (step,) = (loop.properties[key] for key in ("lower", "upper", "steps"))
        sides = f"{bound(lower, loop.operands, 'max ')} to {bound(upper, loop.operands[lower.inputs :], 'min ')}"
        return sides + (f" step {step}" if step != 1 else "")

    def branch(
        self, op: Operation, test: str, receive: Callable[[], list[Typed]], arms: Sequence[Callable[[], list[str]]]
    ) -> None:
        self._structure(op, f"scf.if {test}", "", receive, arms)
        self.line(op, f"}} {op.location}".strip())

    def _structure(
        self,
        op: Operation,
        header: str,
        after: str,
        receive: Callable[[], list[Typed]],
        blocks: Sequence[Callable[[], list[str]]],
    ) -> None:
        """The results are received last, since they may take the place of values that the blocks still use."""
        outer, written = self.lines, []
        self.depth += 1
        for block in blocks:
            self.lines = []
            written.append((block(), self.lines))
        self.depth -= 1
        self.lines, results = outer, receive()
        types = ", ".join(result.type for result in results)
        self.line(op, f"{_head(results)}{header}{f' -> ({types})' if results else ''}{after} {{")
        for number, (yielded, lines) in enumerate(written):
            if number and (lines or yielded):
                self.line(op, "} else {")
            self.lines += lines
            if yielded:
                ending = f"{header.partition('.')[0]}.yield {', '.join(yielded)} : {types}"
                self.lines.append(Line(self.depth + 1, ending, op.items[0].start))


def _head(results: Sequence[Typed]) -> str:
    counts = Counter(result.name.partition("#")[0] for result in results)
    return ", ".join(f"{base}:{n}" if n > 1 else base for base, n in counts.items()) + " = " if results else ""
