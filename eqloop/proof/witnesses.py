"""Puts the iterations that refute a variant into words."""

from __future__ import annotations

from collections.abc import Sequence

from eqloop.analysis import isl
from eqloop.analysis.dependences import End
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.leaves import items_of
from eqloop.mlir.ir import Operation


class RefutedError(Exception):
    def __init__(self, reason: str, is_between_copies: bool = False) -> None:
        super().__init__(reason)
        self.is_between_copies = is_between_copies  # the two instances are in copies that advance together


def witness(analysis: RegionAnalysis, points: isl.Points, ends: Sequence[End], template: str) -> str:
    """The template has a `{}` for each end. Each point has the coordinates of one after those of the other."""
    with isl.unlimited():
        coordinates, parameters = isl.sample(points)
    iterations, described = analysis.iterations, []
    for end in ends:
        loops = end.run.loop.path
        own, coordinates = coordinates[: len(loops)], coordinates[len(loops) :]
        at = [
            f"{x} = {n}" if x in iterations.affine else f"iteration {n} of {x}" for x, n in zip(loops, own, strict=True)
        ]
        last = next((item for item in reversed(items_of(end)) if isinstance(item, Operation)), end.run.loop.op)
        described.append(f"line {analysis.region.line_of(last)} at ({', '.join(at)})")
    sizes = [f"{label} is {n}" for name, n in parameters.items() if (label := iterations.labels[name])]
    return template.format(*described) + (f", when {' and '.join(sizes)}" if sizes else "")
