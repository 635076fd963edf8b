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
from eqloop.normal.copies import copies_beside
from eqloop.normal.passes import normal_form


@dataclass(eq=False)
class Site:
    region: Region  # in normal form, unless it lies inside another nest
    position: int  # of its first nest, among the nests and copies of the file, from 0
    # Of that nest within its function, and within the file, from 1. Copies are numbered after all the loop nests.
    number: int
    number_in_file: int
    level: int  # how many nests lie around it
    outermost: int  # which of the nests at level 0 it is, or lies in
    lines: list[int]  # of its loops, as it is written
    analyses: Analyses = field(repr=False)
    is_absorbed: bool = False  # the normal form of a nest around it has its loops
    last_number: int | None = None  # of a region's last nest

    def facts(self, style: Style) -> Facts:
        """Made anew each time, so that a long file does not keep every nest's analysis alive."""
        # A fixed mode knows no target, so on an accelerator it takes nothing for granted.
        portable = style.portable or (style.literal and self.region.device is not None)
        return Facts(self.analyses.of(self.region, style.assume_no_alias, portable, style.literal))

    @property
    def is_copy(self) -> bool:
        return len(self.region.nests) == len(self.region.copies)

    @property
    def span(self) -> slice:
        return slice(self.position, self.position + len(self.region.nests))

    @property
    def place(self) -> Place:
        return self.region.place

    @property
    def selector(self) -> str:
        return f"@{self.region.function}:{self.number}" + (f"-{self.last_number}" if self.last_number else "")

    def __str__(self) -> str:
        return f"{self.selector} (line {self.region.line})"


@dataclass
class Sites:
    module: Module
    all: list[Site]  # one for each nest and each copy, in source order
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
            sites.append(
                Site(nest, position, counts[nest.function], position + 1, levels[nest], outermost, lines, analyses)
            )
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
        return replace(first, region=region, last_number=nests[-1].number)

    def chains(self, chosen: Sequence[Site]) -> list[Site]:
        """The regions in which one of the chosen nests feeds the next."""
        is_open = len(chosen) > 1 and all(len(site.region.nests) == 1 for site in chosen)
        spans = find_groups([site.facts(self.style).analysis for site in chosen]) if is_open else ()
        return [self.joined(chosen[span.start : span.stop]) for span in spans]

    def select(self, selector: str | None, with_copies: bool = False) -> list[Site]:
        """By position in the file (`2`), by line (`line:12`), or by function (`@main` or `@main:2`).

        `2-4` and `@main:2-4` take those nests as one region. A copy has to be named, or asked for.
        """
        if selector is None:
            return [site for site in self.all if not site.is_absorbed and (with_copies or not site.is_copy)]
        matching = [site for site in self.all if selector in _selectors(site)]
        matching = [site for site in matching if with_copies or not site.is_copy] or matching
        matching = [site for site in matching if not site.is_absorbed] or matching
        if not matching and (span := re.fullmatch(r"(.+:)?(\d+)-(\d+)", selector)):
            first, last = (self.select(f"{span[1] or ''}{end}")[0].position for end in span.groups()[1:])
            matching = [self.joined(self.all[first : last + 1])] if first <= last else []
        if not matching:
            raise EqloopError(f"there is no nest '{selector}'; {self.listing()}")
        return matching

    def listing(self) -> str:
        shown = [f"nest {site.number_in_file} is {site}" for site in self.all[:20]]
        return "; ".join(shown + ["..."] * (len(self.all) > len(shown))) or "the file has no loop nest"


def _normalize(module: Module, sites: list[Site], as_written: Set[int]) -> list[int]:
    """Adds the copies to the sites. Gives the nests whose normal forms have too many loops."""
    outermost = [site for site in sites if site.level == 0]
    kept = {site.region.ops[0] for site in outermost if site.outermost in as_written}
    ops = [site.region.ops[0] for site in outermost]
    starts = {site: site.region.ops[0].start for site in sites}
    normal, nests = normal_form(module, sorted([*ops, *copies_beside(ops)], key=lambda op: op.start), kept)
    if normal is module:
        return []
    copies = [nest for nest in nests if nest.span.original.name == "memref.copy"]
    for site, nest in zip(outermost, (x for x in nests if x.span.original.name != "memref.copy"), strict=True):
        site.region = read_region(normal, LoopOps([nest.op]))
        if nest.is_rewritten:
            inside = (op for run in site.region.runs for item in run.operations for op in item.walk())
            apart = {site.region.line_of(op) for op in inside if is_loop(op)}
            for inner in takewhile(lambda other: other.level > 0, islice(sites, site.position + 1, None)):
                inner.is_absorbed = inner.region.line not in apart
    counts = Counter(site.region.function for site in sites)
    for nest in copies:
        region = read_region(normal, LoopOps([nest.op]))
        counts[region.function] += 1
        sites.append(Site(region, 0, counts[region.function], len(sites) + 1, 0, -1, [region.line], sites[0].analyses))
        starts[sites[-1]] = nest.span.original.start
    sites.sort(key=starts.__getitem__)
    for position, site in enumerate(sites):
        site.position = position
    return [site.outermost for site in outermost if len(site.region.loops) > MAX_LOOPS]


def _selectors(site: Site) -> list[str]:
    names = [f"{at}{site.region.function}{number}" for at in ("@", "") for number in ("", f":{site.number}")]
    return [str(site.number_in_file), *names, *(f"line:{line}" for line in site.lines)]
