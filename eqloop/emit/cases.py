"""The further copies of a source's ops that the emitter makes where it has to tell cases of an affine bound apart."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable

from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.terms import For, Term, has_kind, walk
from eqloop.emit.code import Branch, Line, Load, Node, Store, blocks_of, names_in
from eqloop.mlir.types import shaped


def may_need_cases(analysis: RegionAnalysis, variant: Term) -> bool:
    """A quick test that misses none."""
    affine = [loop for loop in analysis.region.loops.values() if loop.affine]
    is_ragged = any(not analysis.affine_scope.is_symbol(value) for loop in affine for value in loop.header.operands)
    counts = (part.range.trips for part in walk(variant) if isinstance(part, For))
    return is_ragged or (bool(affine) and any(has_kind(count, "Val") for count in counts))


def ops_in_further_cases(nodes: Iterable[Node], is_further: bool = False) -> Counter[str]:
    """By name, or for a call by `@function`. Each lane is one, and arithmetic on indices is left out."""
    counts = Counter[str]()
    for node in nodes:
        is_case = isinstance(node, Branch) and node.dialect == "affine"
        for at, block in enumerate(blocks_of(node)):
            counts += ops_in_further_cases(block.nodes, is_further or (is_case and at > 0))
        if is_further and isinstance(node, Load | Store):
            counts[node.address.source.op.name] += _lanes(node.address.type)
        elif is_further and isinstance(node, Line) and node.size:
            type_ = next((name.type for name in names_in(node.text)), "")
            text = "".join(part for part in node.text if isinstance(part, str))
            if not text.endswith(": index"):
                counts.update(dict.fromkeys(re.findall(r"@[\w.$]+|[A-Za-z_]\w*\.[\w.$]+", text), _lanes(type_)))
    return counts


def _lanes(type_: str) -> int:
    vector = shaped(type_)
    return math.prod(size or 1 for size in vector.shape) if vector and vector.kind == "vector" else 1
