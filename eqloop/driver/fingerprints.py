"""Tells when two nests are the same problem, so that it is solved once."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import combinations

from eqloop.analysis.linear import Atom, Compound, Linear
from eqloop.analysis.poison import may_be_poison
from eqloop.analysis.values import Symbol
from eqloop.cost.pages import is_untouched
from eqloop.driver.sites import Site
from eqloop.mlir.ir import Value
from eqloop.mlir.tokens import leaves
from eqloop.search.options import Options


def fingerprint(site: Site, options: Options) -> Hashable:
    """The nest's tokens with its values numbered, and all that is known of the values from outside it."""
    analysis = site.facts(options.style).analysis
    region, bounds, aliasing = site.region, analysis.bounds, analysis.aliasing
    values = {mention.start: mention.value for op in region.ops.walk() for mention in op.mentions}
    numbers, hints = dict[object, int](), options.hints

    def number(thing: object) -> int:
        return numbers.setdefault(thing, len(numbers))

    def hinted(atom: Atom) -> int | None:
        return hints.number(atom.value) if isinstance(atom, Symbol) else None

    def form(expression: Linear) -> Hashable:
        return expression.constant, tuple(
            (k, atom.kind, *map(form, atom.operands))
            if isinstance(atom, Compound)
            else (k, number(atom), atom.low, atom.high, atom.divisor, bool(atom.depth), hinted(atom))
            for atom, k in expression.terms.items()
        )

    tokens = tuple(
        number(values[x.start]) if x.start in values else x.text for op in region.ops for x in leaves(op.items)
    )
    structure = tuple((op.name, len(op.results), op.size) for op in region.ops.walk())
    outside = [thing for thing in numbers if isinstance(thing, Value) and not region.ops.defines(thing)]
    memrefs = [value for value in outside if (value.type or "").startswith("memref")]
    return (
        tuple(region.loops),
        tokens,
        structure,
        tuple(nest in region.copies for nest in region.nests),
        tuple((value.type, form(bounds.exact(value)), form(bounds.subscript(value))) for value in outside),
        tuple(may_be_poison(bounds, [value]) for value in outside),
        region.is_rewritten,
        region.is_in_parallel,
        tuple(map(analysis.affine_scope.is_symbol, outside)),
        tuple(
            (aliasing.injective(x), hints.shape(x), is_untouched(x, region), x in analysis.temporaries) for x in memrefs
        ),
        tuple(aliasing.apart(*pair) for pair in combinations(memrefs[:64], 2)),
        region.device and region.device.name,
    )
