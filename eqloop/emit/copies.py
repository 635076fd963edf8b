"""Copies source ops into a lane, and finds the lane's version of each source value."""

from __future__ import annotations

from eqloop.analysis.linear import INDEX_MAX, INDEX_MIN, Atom, Linear
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import Symbol, symbols
from eqloop.emit.affine_forms import index_value
from eqloop.emit.annotation import set_attribute
from eqloop.emit.arithmetic import compute
from eqloop.emit.builder import Builder
from eqloop.emit.code import Line, Name, Text
from eqloop.emit.lanes import Lane
from eqloop.loops.model import LoopOps
from eqloop.loops.purity import is_pure
from eqloop.loops.regions import between
from eqloop.mlir.ir import Mention, Operation, Value
from eqloop.mlir.source import EqloopError
from eqloop.mlir.templates import template

# A known op spells the type of every operand but its subscripts and bounds, and only those are computed with.
_UNSPELLED = "index"


class Copier:
    """Values defined outside `rewritten`, the loop ops being replaced, keep their names."""

    def __init__(self, analysis: RegionAnalysis, rewritten: LoopOps, builder: Builder) -> None:
        self.analysis = analysis
        self.region = analysis.region
        self.rewritten = rewritten
        self.builder = builder
        self._outside: dict[Value, Name] = {}
        self._templates: dict[tuple[Operation, int, int], list[str | Mention]] = {}

    def scalar(self, value: Value, lane: Lane) -> Name:
        if not self.rewritten.defines(value):
            return self.outside(value)
        if cell := self.region.cell_of.get(value):
            return lane.held(cell)
        found = lane.find(value)
        if isinstance(found, Linear):
            loop = self.region.loop_of[value]
            if loop.affine:
                return index_value(self.builder, found, True, value.base[1:])
            return compute(self.builder, found, loop.header.type, value.base[1:])
        if found is not None:
            return found
        if value.definer not in self.region.recomputable:
            raise EqloopError(f"{value.name} is used outside the scope of its definition")
        return self.share(value.definer, lane)

    def outside(self, value: Value) -> Name:
        if value not in self._outside:
            self._outside[value] = self._bounded(
                Name(hint=value.base[1:], type=value.type or _UNSPELLED, outside=value), value
            )
        return self._outside[value]

    def _bounded(self, name: Name, value: Value) -> Name:
        form = self.analysis.bounds.exact(value)
        name.low, name.high, name.divisor = max(form.low, INDEX_MIN), min(form.high, INDEX_MAX), form.divisor or 1
        if not form.fits() and value.type != "index":
            name.low, name.high = form.low, form.high
        name.origin, is_symbol = value, self.analysis.affine_scope.is_symbol(value)
        name.is_dimension = not is_symbol and (name.is_dimension or name.outside is not None)
        return name

    def linear(self, expression: Linear, lane: Lane) -> Linear:
        """A source expression over the lane's values."""

        def in_lane(atom: Atom) -> Linear | None:
            if not isinstance(atom, Symbol):
                return None
            found = lane.find(atom.value)
            return found if isinstance(found, Linear) else Linear(0, {self.scalar(atom.value, lane): 1})

        return expression.substitute(in_lane)

    def operand(self, value: Value, lane: Lane) -> Linear:
        """Keeps the value whole, unless it is a constant or follows an index that the copies differ in."""
        form = self.analysis.bounds.exact(value)
        if not form.terms or any(
            used in self.region.loop_of and self.rewritten.defines(used) for used in symbols(form)
        ):
            return self.linear(form, lane)
        return Linear(0, {self.scalar(value, lane): 1})

    def share(self, op: Operation, lane: Lane) -> Name:
        """Copies a speculatable op to wherever it is computed least often."""
        (result,) = op.results
        text, is_float = self.text(op, lane, op.items[0].start, op.end), "f" in (result.type or "")
        name = self.builder.pure(result.base[1:], result.type or "", *text, lazy=is_float)
        lane.values[result] = self._bounded(name, result)
        return name

    def copy(self, op: Operation, lane: Lane, attribute: tuple[str, str] | None = None) -> None:
        edit = set_attribute(op, *attribute) if attribute else None
        defined: dict[Value, Name] = {}
        text = self.text(op, lane, op.start, edit.start if edit else op.end, defined)
        if edit:
            text += [edit.text, *self.text(op, lane, edit.end, op.end, defined)]
        inputs = [part for part in text if isinstance(part, Name) and part not in defined.values()]
        for result in (result for result in op.results if result.base):
            name = self._defined(result, defined)
            name.is_dimension = any(used.is_dimension for used in inputs)
            lane.values[result] = self._bounded(name, result)
        effects = self.analysis.effects
        is_harmless = (
            is_pure(op) or op.name == "memref.alloca" or (op in effects.reading_calls and op not in effects.accesses)
        )
        self.builder.add(Line(text, opaque=not is_harmless, size=op.size))

    def text(self, op: Operation, lane: Lane, start: int, end: int, defined: dict[Value, Name] | None = None) -> Text:
        """That span of the op, with fresh names for all that the op defines."""
        defined = {} if defined is None else defined
        key = (op, start, end)
        if key not in self._templates:
            self._templates[key] = list(template(self.region.module.source, op, start, end))
        text: Text = []
        for part in self._templates[key]:
            if isinstance(part, str):
                text.append(part)
            elif part.value.owner is op or op.defines(part.value):
                text.append(self._mention(part, defined))
            else:
                text.append(self.scalar(part.value, lane))
        return text

    def _mention(self, part: Mention, defined: dict[Value, Name]) -> Name:
        name = self._defined(part.value, defined)
        return name.member[0] if part.defines and name.member else name

    def _defined(self, value: Value, defined: dict[Value, Name]) -> Name:
        if value not in defined:
            defined[value] = self.builder.name(value.base[1:], value.type or _UNSPELLED)
            if value.number is not None and value.owner is not None:
                first = next(result for result in value.owner.results if result.base == value.base)
                member = self._defined(first, defined).member
                defined[value].member = (member[0] if member else self.builder.name(value.base[1:], ""), value.number)
        return defined[value]

    def verbatim(self, op: Operation) -> Text:
        """The op as it stands, but for outside values, which another rewrite may rename.

        It goes where the last rewritten op is, so it also gives up the names that the ops on the way there define.
        """
        source, defined = self.region.module.source, dict[Value, Name]()
        taken = {result.base for passed in between(op, self.rewritten[-1]) for result in passed.results}
        text: Text = []
        for part in template(source, op, op.items[0].start, op.end):
            if isinstance(part, str):
                text.append(part)
            elif not op.defines(part.value):
                text.append(self.outside(part.value))
            else:
                text.append(
                    self._mention(part, defined) if part.value.base in taken else source.text[part.start : part.end]
                )
        return text
