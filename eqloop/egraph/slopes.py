"""How far each sweep in a loop's body has to stay behind the last, so that they can all advance together."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache, partial

from eqloop.analysis import bands
from eqloop.analysis.hazards import faults_when_counted
from eqloop.analysis.reductions import regrouping_obstacle
from eqloop.egraph.instances import Occurrence
from eqloop.egraph.leaves import Leaf, leaves_of, with_paths
from eqloop.egraph.motion import Motion
from eqloop.egraph.relays import crossing
from eqloop.egraph.subject import Rows, Subject
from eqloop.egraph.terms import Binder, For, Seq, Term, Var, label

MOST_LAG = 8  # iterations, of one sweep behind another


@dataclass(frozen=True)
class Slant:
    parts: list[Term]
    sweeps: list[For]  # the deepest of them; any other stands at iteration 0
    lags: list[int]  # of each part
    slope: int  # the lag of a whole iteration behind the one before


def slope(subject: Subject, var: Var) -> Rows | str:
    return found if isinstance(found := slant_of(subject, var), str) else [(found.slope, max(found.lags))]


def lags(subject: Subject, var: Var, of_sweeps: bool) -> Rows | str:
    if isinstance(found := slant_of(subject, var), str):
        return found
    return [(at, found.lags[at]) for at, part in enumerate(found.parts) if (part in found.sweeps) == of_sweeps]


@lru_cache(maxsize=16)
def slant_of(subject: Subject, var: Var) -> Slant | str:
    loop, _ = subject.loops_over(var)[0]
    parts, region = _parts(loop.body), subject.analysis.region
    depths = [max(sum(isinstance(x, For) for x in path) for _, path in with_paths(part)) for part in parts]
    sweeps = [x for x, depth in zip(parts, depths, strict=True) if isinstance(x, For) and depth == max(depths)]
    if obstacle := _obstacle(subject, loop, parts, sweeps):
        return obstacle
    owners = [at for at, part in enumerate(parts) for _ in leaves_of(part, region)]
    start = next(leaf.number for leaf in subject.dependences.leaves if loop in leaf.path)
    reaches: dict[tuple[int, int, bool], float] = {}
    for dependence, source, sink in subject.dependences.links(within_iteration=True):
        pair = owners[source.number - start], owners[sink.number - start]
        for is_later in (True, False) if pair[0] != pair[1] else (True,):
            measure = partial(_reach, loop, _sweep(source, sweeps), _sweep(sink, sweeps), is_later)
            reach = subject.dependences.greatest(dependence, source, sink, measure)
            if reach > MOST_LAG:
                cause = dependence.describe(str(dependence.carrier or label(loop)))
                return f"{cause}, perhaps more than {MOST_LAG} iterations back in its sweep"
            reaches[*pair, is_later] = max(reach, reaches.get((*pair, is_later), reach))
    behind: list[float] = []
    for at in range(len(parts)):
        behind.append(max([0, *(lag + reaches.get((x, at, False), -math.inf) for x, lag in enumerate(behind))]))
    across = (reach + behind[first] - behind[second] for (first, second, later), reach in reaches.items() if later)
    return Slant(parts, sweeps, list(map(int, behind)), int(max([0, *across])))


def _parts(body: Term) -> list[Term]:
    return [body.parts[0], *_parts(body.parts[1])] if isinstance(body, Seq) and body.parts else [body]


def _obstacle(subject: Subject, loop: Binder, parts: list[Term], sweeps: list[For]) -> str | None:
    analysis = subject.analysis
    if not sweeps:
        return f"there is no loop directly inside {label(loop)}"
    for sweep in sweeps:
        if Motion.of(analysis, loop.var).mover_of_range(sweep):
            return f"the bound of {label(sweep)} depends on {label(loop)}"
        if sweep.var.kind != "Index" or sweep.stage not in ("Open", "Cut", "Merged"):
            return f"{label(sweep)} has already been rewritten"
        source = subject.sources(sweep.var)[0]
        if source not in analysis.iterations.affine or faults_when_counted(analysis, source):
            return f"the range of {source} is not affine, or could be undefined"
        obstacle = bands.bounding(subject.sources(loop.var)[-1], source)
        if obstacle := obstacle or regrouping_obstacle(source) or bands.countable(analysis, source):
            return obstacle
    ends = [[leaf.items for leaf in leaves_of(part, analysis.region)] for part in parts]
    for at in range(1, len(parts)):
        if things := crossing(analysis.region, (x for earlier in ends[:at] for x in earlier), ends[at]):
            return f"{things[0].name} is defined in one part of the body of {label(loop)} and used in another"
    return None


def _sweep(leaf: Leaf, sweeps: list[For]) -> For | None:
    return next((sweep for sweep in sweeps if sweep in leaf.path), None)


def _reach(
    loop: Binder, first: For | None, second: For | None, is_later: bool, source: Occurrence, sink: Occurrence
) -> tuple[str, str]:
    """How far the sink's iteration lies behind the source's, and the pairs for which that is asked."""
    ahead, behind = source.level(first).counter if first else "0", f"{sink.level(second).counter}b" if second else "0"
    return f"{ahead} - {behind}", f"{source.level(loop).counter} {'<' if is_later else '='} {sink.level(loop).counter}b"
