"""The nests of a file, and regions of several, each with what names it across runs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile

from eqloop.analysis.region_analysis import Analyses
from eqloop.driver.groups import find_groups
from eqloop.driver.linalg import lowering_remarks
from eqloop.egraph.facts import Facts
from eqloop.emit.style import Style
from eqloop.loops.headers import is_loop
from eqloop.loops.model import LoopOps, Region
from eqloop.loops.reading import MAX_LOOPS, find_nests, read_region
from eqloop.loops.regions import joining_obstacle
from eqloop.mlir.ir import Module
from eqloop.mlir.source import EqloopError, Place, Remark
from eqloop.normal.passes import normal_form


@dataclass(eq=False)
class Site:
    region: Region  # in normal form, unless it lies inside another nest
    position: int  # of its first nest, among those of the file, from 0
    number: int  # of that nest within its function, from 1
    level: int  # how many nests lie around it
    outermost: int  # which of the nests at level 0 it is, or lies in
    lines: list[int]  # of its loops, as it is written
    analyses: Analyses = field(repr=False)
    is_absorbed: bool = False  # the normal form of a nest around it has its loops

    def facts(self, style: Style) -> Facts:
        """Made anew each time, so that a long file does not keep every nest's analysis alive."""
        # A fixed mode knows no target, so on an accelerator it takes nothing for granted.
        portable = style.portable or (style.literal and self.region.device is not None)
        return Facts(self.analyses.of(self.region, style.assume_no_alias, portable, style.literal))

    @property
    def span(self) -> slice:
        return slice(self.position, self.position + len(self.region.nests))

    @property
    def place(self) -> Place:
        return self.region.place

    @property
    def selector(self) -> str:
        last = self.number + len(self.region.nests) - 1
        return f"@{self.region.function}:{self.number}" + (f"-{last}" if last > self.number else "")

    def __str__(self) -> str:
        return f"{self.selector} (line {self.region.line})"


@dataclass
class Sites:
    module: Module
    all: list[Site]  # one for each nest, in source order
    remarks: list[Remark]
    style: Style
    as_written: Set[int]

    @staticmethod
    def of(module: Module, style: Style | None = None, as_written: Set[int] = frozenset()) -> Sites:
        """Literal copies are of the nests as they are written. So are the outermost ones `as_written`."""
        found, analyses, counts = find_nests(module), Analyses(), Counter[str]()
        levels = {nest: level for level, nests in enumerate(found.levels) for nest in nests}
        sites, outermost = [], -1
        for position, nest in enumerate(found.in_source_order):
            counts[nest.function] += 1
            outermost += 0 if levels[nest] else 1
            lines = [nest.line_of(loop.op) for loop in nest.loops.values()]
            sites.append(Site(nest, position, counts[nest.function], levels[nest], outermost, lines, analyses))
        style = style or Style()
        if not style.literal and (grown := _normalize(module, sites, as_written)):
            return Sites.of(module, style, {*as_written, *grown})
        return Sites(module, sites, found.remarks + lowering_remarks(module), style, as_written)

    def joined(self, nests: Sequence[Site]) -> Site:
        first = nests[0]
        if len(nests) == 1:
            return first
        if obstacle := joining_obstacle([site.region for site in nests]):
            raise EqloopError(f"these {len(nests)} nests cannot be taken as one region: {obstacle}", first.place)
        region = read_region(first.region.module, LoopOps(site.region.ops[0] for site in nests))
        return replace(first, region=region)

    def chains(self, chosen: Sequence[Site]) -> list[Site]:
        """The regions in which one of the chosen nests feeds the next."""
        is_open = len(chosen) > 1 and all(len(site.region.nests) == 1 for site in chosen)
        spans = find_groups([site.facts(self.style).analysis for site in chosen]) if is_open else ()
        return [self.joined(chosen[span.start : span.stop]) for span in spans]

    def select(self, selector: str | None) -> list[Site]:
        """By position in the file (`2`), by line (`line:12`), or by function (`@main` or `@main:2`).

        `2-4` and `@main:2-4` take those nests as one region.
        """
        if selector is None:
            return [site for site in self.all if not site.is_absorbed]
        matching = [site for site in self.all if selector in _selectors(site)]
        matching = [site for site in matching if not site.is_absorbed] or matching
        if not matching and (span := re.fullmatch(r"(.+:)?(\d+)-(\d+)", selector)):
            first, last = (self.select(f"{span[1] or ''}{end}")[0].position for end in span.groups()[1:])
            matching = [self.joined(self.all[first : last + 1])] if first <= last else []
        if not matching:
            raise EqloopError(f"there is no nest '{selector}'; {self.listing()}")
        return matching

    def listing(self) -> str:
        shown = [f"nest {site.position + 1} is {site}" for site in self.all[:20]]
        return "; ".join(shown + ["..."] * (len(self.all) > len(shown))) or "the file has no loop nest"


def _normalize(module: Module, sites: list[Site], as_written: Set[int]) -> list[int]:
    """Gives those whose normal forms have too many loops."""
    outermost = [site for site in sites if site.level == 0]
    kept = {site.region.ops[0] for site in outermost if site.outermost in as_written}
    normal, nests = normal_form(module, [site.region.ops[0] for site in outermost], kept)
    if normal is module:
        return []
    for site, nest in zip(outermost, nests, strict=True):
        site.region = read_region(normal, LoopOps([nest.op]))
        if nest.is_rewritten:
            inside = (op for run in site.region.runs for item in run.operations for op in item.walk())
            apart = {site.region.line_of(op) for op in inside if is_loop(op)}
            for inner in takewhile(lambda other: other.level > 0, islice(sites, site.position + 1, None)):
                inner.is_absorbed = inner.region.line not in apart
    return [site.outermost for site in outermost if len(site.region.loops) > MAX_LOOPS]


def _selectors(site: Site) -> list[str]:
    names = [f"{at}{site.region.function}{number}" for at in ("@", "") for number in ("", f":{site.number}")]
    return [str(site.position + 1), *names, *(f"line:{line}" for line in site.lines)]
