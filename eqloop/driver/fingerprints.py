"""Tells when two nests are the same problem, so that it is solved once."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import combinations

from eqloop.analysis.linear import Compound, Linear
from eqloop.driver.sites import Site
from eqloop.emit.style import Style
from eqloop.mlir.ir import Value
from eqloop.mlir.tokens import leaves


def fingerprint(site: Site, style: Style) -> Hashable:
    """The nest's tokens with its values numbered, and all that is known of the values from outside it."""
    analysis = site.facts(style).analysis
    region, bounds, aliasing = site.region, analysis.bounds, analysis.aliasing
    values = {mention.start: mention.value for op in region.ops.walk() for mention in op.mentions}
    numbers: dict[object, int] = {}

    def number(thing: object) -> int:
        return numbers.setdefault(thing, len(numbers))

    def form(expression: Linear) -> Hashable:
        return expression.constant, tuple(
            (k, atom.kind, *map(form, atom.operands))
            if isinstance(atom, Compound)
            else (k, number(atom), atom.low, atom.high, atom.divisor, bool(atom.depth))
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
        tuple((value.type, form(bounds.exact(value)), form(bounds.subscript(value))) for value in outside),
        tuple(map(analysis.affine_scope.is_symbol, outside)),
        tuple(map(aliasing.injective, memrefs)),
        tuple(aliasing.apart(*pair) for pair in combinations(memrefs[:64], 2)),
        region.device and region.device.name,
    )
