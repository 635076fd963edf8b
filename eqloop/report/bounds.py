"""The text of `eqloop bounds`."""

from __future__ import annotations

from collections.abc import Iterator

from eqloop.analysis.claims import LoopClaims


def bounds_lines(claims: LoopClaims) -> Iterator[str]:
    yield f"{claims.place}: {claims.op.name} {', '.join(one.index.name for one in claims.dimensions)}"
    for one in claims.dimensions:
        name, extent = one.index.name, one.extent
        if extent.count is not None:
            trips = str(extent.count)
        else:
            known = [f"at least {extent.fewest}"] * (extent.fewest > 0) + [f"at most {extent.most}"] * one.is_short
            known += [f"a multiple of {extent.divisor}"] * (extent.divisor > 1)
            trips = ", ".join(["unknown", *known])
        yield f"  trip count of {name}: {trips}"
        if extent.most:
            multiple = f", a multiple of {extent.index_divisor}" * (extent.index_divisor > 1)
            yield f"  range of {name}: [{extent.interval[0]}, {extent.interval[1]}]{multiple}"
    for kept in claims.kept:
        both = " and ".join(value.name for value in (kept.argument, kept.result) if value.base)
        if kept.axis is None:
            yield f"  {both}: equal to the initial value {kept.initial.name}"
        else:
            yield f"  dimension {kept.axis} of {both}: equal to that of the initial value {kept.initial.name}"
