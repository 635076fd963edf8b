"""The code that replaces a region's loop ops. Loops that a variant leaves as they are keep their text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from eqloop.analysis.conditions import guards_of
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.changes import Change, find_changes
from eqloop.egraph.forks import places_threads
from eqloop.egraph.source import source_term
from eqloop.egraph.terms import Binder, Let, Local, Packed, Storage, Term, Vector, relies_on_check, steps_of, walk
from eqloop.emit.addresses import Memory
from eqloop.emit.blends import keep_blends
from eqloop.emit.builder import Builder
from eqloop.emit.code import Block, Branch, Line, Load, Name, Node, Repeat, Store, Text, commas, names_in, walk_nodes
from eqloop.emit.copies import Copier
from eqloop.emit.expand import Expander
from eqloop.emit.guard import apart_conditions, joined, layout_conditions, required_conditions
from eqloop.emit.lanes import Lane
from eqloop.emit.normalize import normalize
from eqloop.emit.overlap import Overlap
from eqloop.emit.printer import prune
from eqloop.emit.registers import Registers
from eqloop.emit.sharing import share_equal_ops
from eqloop.emit.shuffles import shuffle_gathers
from eqloop.emit.statements import Statements
from eqloop.emit.style import Style
from eqloop.emit.whole_vectors import pack_vectors, shuffle_neighbours
from eqloop.loops.headers import initial_values
from eqloop.loops.model import Declare, Loop, LoopOps, Region
from eqloop.loops.purity import ALLOCATIONS
from eqloop.mlir.ir import Operation


@dataclass(frozen=True)
class Replacement:
    ops: LoopOps  # the code takes the place of the last, and the others go
    nodes: list[Node]
    results: list[Name]
    guarded: bool
    lost_attributes: list[Operation]  # the loop ops whose attributes no emitted loop has
    freed: Sequence[Operation] = ()  # the allocations and deallocations that go too

    @property
    def size(self) -> int:
        nodes = list(walk_nodes(self.nodes))
        branches = sum(isinstance(x, Store) and x.when is not None and x.when.type == "i1" for x in nodes)
        return branches + sum(node.size if isinstance(node, Line) else 1 for node in nodes)


def replacements(analysis: RegionAnalysis, variant: Term, style: Style) -> list[Replacement]:
    if not steps_of(variant):
        return []
    nests = analysis.region.nests
    targets = [_whole_op(change) or (nests, variant) for change in find_changes(analysis, variant)]
    is_whole = relies_on_check(variant) or _takes_views(analysis, variant) or _is_unfit_as_text(analysis)
    is_whole = is_whole or places_threads(variant) or any(isinstance(part, Storage) for part in walk(variant))
    if not is_whole and all(len(loops) == 1 for loops, _ in targets):
        terms = {loops[0]: term for loops, term in targets}
        outermost = [loop for loop in terms if terms.keys().isdisjoint(loop.path[:-1])]
        found = [_replace(analysis, [loop], terms[loop], style) for loop in outermost]
        if not any(one.guarded and one.ops != analysis.region.ops for one in found):
            return found
    # The check goes ahead of the whole region, and a view changes all its accesses, so all of it is written again.
    return [_replace(analysis, nests, variant, style)]


def size_after(region: Region, made: Sequence[Replacement]) -> int:
    return region.ops.size + sum(one.size - one.ops.size - len(one.freed) for one in made)


def _whole_op(change: Change) -> tuple[Sequence[Loop], Term] | None:
    """The smallest loop op that holds the change, with its new form."""
    first, *others = change.parts
    around = [*change.around, (first, change.term)] if isinstance(first, Loop) and not others else change.around
    return next((([loop], term) for loop, term in around if loop.op is around[-1][0].op), None)


def _takes_views(analysis: RegionAnalysis, term: Term) -> bool:
    is_flat = any(isinstance(part, Binder | Let) and part.var.holds("Flat") for part in walk(term))
    return is_flat or _needs_unit_strides(analysis, term)


def _needs_unit_strides(analysis: RegionAnalysis, term: Term) -> bool:
    has_vectors = any(isinstance(part, Vector | Packed) for part in walk(term))  # packing copies by vectors
    return has_vectors and any(analysis.aliasing.stride_source(x.memref) for x in analysis.effects.all())


def _is_unfit_as_text(analysis: RegionAnalysis) -> bool:
    """Whether its normal form would run idle loops that the user's text skips, or allocate where that does not."""
    region = analysis.region
    bodies = ((item for run in loop.runs for item in run.items) for loop in region.loops.values())
    return region.is_rewritten and (bool(analysis.scratch) or any(guards_of(region, body) for body in bodies))


def source_code(analysis: RegionAnalysis) -> list[Node]:
    """The region as it is written, with each load and store as a node of its own."""
    return _unchanged(analysis, Style())[0]


def _unchanged(analysis: RegionAnalysis, style: Style) -> tuple[list[Node], list[Name]]:
    nests = analysis.region.nests
    statements, results = _expand(analysis, nests, source_term(analysis, nests), style)
    builder = statements.copier.builder
    return prune(builder.prelude.nodes + builder.main.nodes, set(results)), results


def _expand(analysis: RegionAnalysis, loops: Sequence[Loop], term: Term, style: Style) -> tuple[Statements, list[Name]]:
    """Gives the last loop's results too."""
    # MLIR's affine passes take two memrefs for two arrays, though one is a view of the other.
    builder, lane = Builder(affine_accesses=not _takes_views(analysis, term)), Lane()
    copier, last = Copier(analysis, LoopOps(loop.op for loop in loops), builder), loops[-1]
    memory = Memory(copier, _needs_unit_strides(analysis, term))
    statements = Statements(copier, memory, not (style.literal or style.annotate), style.annotate)
    statements.declare(Declare(last.cells, tuple(initial_values(last.op))), lane)
    Expander(statements, places_threads(term)).expand(normalize(term, analysis.region), [lane])
    return statements, [name for cell in last.cells if (name := lane.cells[cell]) is not None]


def _replace(analysis: RegionAnalysis, loops: Sequence[Loop], term: Term, style: Style) -> Replacement:
    statements, results = _expand(analysis, loops, term, style)
    copier, builder, last = statements.copier, statements.copier.builder, loops[-1]
    needs_check, conditions = relies_on_check(term), statements.memory.checks
    requirements = [*analysis.widening.requirements, *statements.memory.requirements]
    if statements.sharing:
        registers, overlap = Registers(Overlap(analysis), bool(analysis.dependences.checked_pairs)), Overlap(analysis)
        registers.optimize(builder.main)
        pack_vectors(builder.main)
        registers.rotate(builder.main)
        shuffle_neighbours(builder.main)
        shuffle_gathers(builder.main, overlap)
        share_equal_ops(builder.main)
        keep_blends(builder.main)
        needs_check |= registers.needs_apart or overlap.relied
        conditions += registers.nonempty
    if needs_check:
        conditions = apart_conditions(copier) + layout_conditions(copier) + conditions
        requirements += analysis.delinearization.requirements if analysis.aliasing.may_check else []
    conditions += required_conditions(copier, requirements)
    statements.buffers.allocate()
    nodes, freed = builder.main.nodes, _freed(analysis, term, builder.prelude.nodes + builder.main.nodes)
    if not any(result.base for result in last.op.results):
        results = []
    if conditions:
        nodes, results = _guarded(copier, joined(copier, conditions, requirements), nodes, results, freed)
    nodes = prune(builder.prelude.nodes + nodes, {name.current for name in results})
    kept = [node.source.attributes for node in walk_nodes(nodes) if isinstance(node, Repeat)]
    sources = dict.fromkeys(inner.op for loop in loops for inner in (loop, *loop.inner))
    lost = [op for op in sources if op.attributes and op.attributes not in kept]
    return Replacement(copier.rewritten, nodes, results, bool(conditions), lost, freed)


def _freed(analysis: RegionAnalysis, term: Term, nodes: list[Node]) -> list[Operation]:
    """The ops that make and free the temporaries which the new code has no use for."""
    if not any(isinstance(part, Local) for part in walk(term)):
        return []
    texts = (x.address.where if isinstance(x, Load | Store) else getattr(x, "text", []) for x in walk_nodes(nodes))
    used = {name.outside for text in texts for name in names_in(text)}
    unused = [x for x in analysis.temporaries if x not in used and all(u.op.name != "memref.dim" for u in x.uses)]
    users = (op for array in unused for op in (array.definer, *(use.op for use in array.uses)))
    return [op for op in users if op is not None and op.name in (*ALLOCATIONS, "memref.dealloc")]


def _guarded(
    copier: Copier, condition: Name, nodes: list[Node], results: list[Name], freed: list[Operation]
) -> tuple[list[Node], list[Name]]:
    def fresh() -> list[Name]:
        return [Name(hint=x.base[1:], type=x.type or "") for x in copier.rewritten[-1].results[: len(results)]]

    fallback, merged = fresh(), fresh()
    head: Text = [*commas(fallback), " = "] if fallback else []
    originals: list[Node] = [Line([*head, *copier.verbatim(op)], size=op.size) for op in copier.rewritten]
    if _is_unfit_as_text(copier.analysis):
        originals, fallback = _unchanged(copier.analysis, Style(literal=True))
        fallback = fallback[: len(results)]
    text = copier.region.module.source.text
    made, released = ([Line([text[x.start : x.end]]) for x in freed if bool(x.results) == is_new] for is_new in (1, 0))
    originals = [*made, *originals, *released]
    arms = [(Block(1, nodes), results), (Block(1, originals), fallback)]
    return [Branch(["scf.if ", condition], "scf", arms, merged)], merged
