"""The code that replaces a nest's loop ops. Loops that a variant leaves as they are keep their text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from eqloop.analysis.nest_analysis import NestAnalysis
from eqloop.emit.builder import Builder
from eqloop.emit.code import Block, Branch, Line, Name, Node, Repeat, commas, walk_nodes
from eqloop.emit.copies import Copier
from eqloop.emit.expand import Expander
from eqloop.emit.guard import apart_conditions, layout_conditions
from eqloop.emit.lanes import Lane
from eqloop.emit.normalize import normalize
from eqloop.emit.overlap import Overlap
from eqloop.emit.packing import pack_vectors
from eqloop.emit.printer import prune
from eqloop.emit.registers import Registers
from eqloop.emit.shuffles import shuffle_gathers
from eqloop.emit.statements import Statements
from eqloop.loops.headers import initial_values
from eqloop.loops.model import Declare, Loop
from eqloop.mlir.ir import Operation
from eqloop.search import terms
from eqloop.search.terms import Apart, By, For, Jammed, Seq, Term, Var, Vector, steps_of


@dataclass(frozen=True)
class Style:
    assume_no_alias: bool = False
    annotate: bool = False  # marks each unrolled copy of an op with its number
    literal: bool = False  # copies that share no loop stay whole, as mlir-opt leaves them
    portable: bool = False  # no vectors, views or checks of pointers


@dataclass(frozen=True)
class Replacement:
    op: Operation
    nodes: list[Node]
    results: list[Name]
    guarded: bool
    lost_attributes: list[Operation]  # the loop ops whose attributes no emitted loop has

    @property
    def size(self) -> int:
        return sum(node.size if isinstance(node, Line) else 1 for node in walk_nodes(self.nodes))


def replacements(analysis: NestAnalysis, variant: Term, style: Style) -> list[Replacement]:
    root = analysis.nest.root
    changed = list(_changed(root, variant))
    if not any(isinstance(part, Apart) for part in terms.walk(variant)) and not _takes_views(variant):
        found = [_replace(analysis, loop, term, style) for loop, term in changed]
        if not any(one.guarded and one.op is not root.op for one in found):
            return found
    # The check goes ahead of the whole nest, and a view changes all its accesses, so all of it is written again.
    return [_replace(analysis, root, variant, style)]


def _changed(loop: Loop, term: Term) -> Iterator[tuple[Loop, Term]]:
    """The outermost loop ops that a step rewrites, each with its new form."""
    if not steps_of(term):
        return
    last, inner = loop, term
    while isinstance(inner, For) and isinstance(last.body[0], Loop) and last.body[0].op is loop.op:
        last, inner = last.body[0], inner.body
    parts = _in_sequence(inner.body) if isinstance(inner, For) else []
    if len(parts) != len(last.body) or any(
        isinstance(part, By) and not isinstance(child, Loop) for child, part in zip(last.body, parts, strict=True)
    ):
        yield loop, term
        return
    for child, part in zip(last.body, parts, strict=True):
        if isinstance(child, Loop):
            yield from _changed(child, part)


def _in_sequence(term: Term) -> list[Term]:
    if isinstance(term, By) and not term.step.loop:
        return []
    return [inner for part in term.parts for inner in _in_sequence(part)] if isinstance(term, Seq) else [term]


def _shares(term: Term, analysis: NestAnalysis, style: Style) -> bool:
    loops = analysis.nest.loops
    if _takes_views(term):
        return True
    for part in terms.walk(term):
        if isinstance(part, Vector):
            return True
        if isinstance(part, Jammed) and not style.annotate:
            loop = loops[part.var.loops[-1]]
            if not style.literal or any(inner.op is not loop.op for inner in loop.inner):
                return True
    return False


def _takes_views(term: Term) -> bool:
    return any(isinstance(part, terms.Binder | terms.Let) and _flattens(part.var) for part in terms.walk(term))


def _flattens(var: Var) -> bool:
    return var.kind == "Flat" or any(map(_flattens, var.parts))


def _replace(analysis: NestAnalysis, loop: Loop, term: Term, style: Style) -> Replacement:
    # MLIR's affine passes take two memrefs for two arrays, though one is a view of the other.
    builder, lane = Builder(affine_accesses=not _takes_views(term)), Lane()
    copier = Copier(analysis, loop.op, builder)
    statements = Statements(copier, _shares(term, analysis, style), style.annotate)
    statements.declare(Declare(loop.cells, tuple(initial_values(loop.op))), lane)
    Expander(statements).expand(normalize(term, analysis.nest), [lane])
    results = [name for cell in loop.cells if (name := lane.cells[cell]) is not None]

    needs_apart, conditions = any(isinstance(part, Apart) for part in terms.walk(term)), statements.memory.row_checks
    if statements.sharing:
        registers = Registers(Overlap(analysis), bool(analysis.dependences.checked_pairs))
        registers.optimize(builder.main)
        pack_vectors(builder.main)
        overlap = Overlap(analysis)
        shuffle_gathers(builder.main, overlap)
        needs_apart |= registers.needs_apart or overlap.relied
        conditions += registers.nonempty
    if needs_apart:
        conditions = apart_conditions(copier) + layout_conditions(copier) + conditions
    nodes = builder.main.nodes
    if not any(result.base for result in loop.op.results):
        results = []
    if conditions:
        nodes, results = _guarded(copier, builder.all_of(conditions), nodes, results)
    nodes = prune(builder.prelude.nodes + nodes, {name.current for name in results})
    kept = {node.source for node in walk_nodes(nodes) if isinstance(node, Repeat)}
    sources = dict.fromkeys(inner.op for inner in (loop, *loop.inner))
    attributes = [op.attributes for op in kept]
    dropped = [op for op in sources if op.attributes and op.attributes not in attributes]
    return Replacement(loop.op, nodes, results, bool(conditions), dropped)


def _guarded(copier: Copier, condition: Name, nodes: list[Node], results: list[Name]) -> tuple[list[Node], list[Name]]:
    op = copier.rewritten

    def fresh() -> list[Name]:
        return [Name(hint=result.base[1:], type=result.type or "") for result in op.results[: len(results)]]

    fallback, merged = fresh(), fresh()
    original = Line([*commas(fallback), " = " * bool(fallback), *copier.verbatim(op)], size=op.size)
    arms = [(Block(1, nodes), results), (Block(1, [original]), fallback)]
    return [Branch(["scf.if ", condition], "scf", arms, merged)], merged
