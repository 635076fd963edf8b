"""The nests of a file, each with what names it across runs."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from eqloop.analysis.nest_analysis import Analyses
from eqloop.driver.linalg import lowering_remarks
from eqloop.emit.replacement import Style
from eqloop.loops.model import Nest
from eqloop.loops.nests import find_nests
from eqloop.mlir.ir import Module
from eqloop.mlir.source import EqloopError, Place, Remark
from eqloop.search.facts import Facts


@dataclass(eq=False)
class Site:
    nest: Nest
    number: int  # within its function, from 1
    level: int  # how many nests lie around it
    analyses: Analyses = field(repr=False)

    def facts(self, style: Style) -> Facts:
        """Made anew each time, so that a long file does not keep every nest's analysis alive."""
        # A fixed mode knows no target, so on an accelerator it takes nothing for granted.
        portable = style.portable or (style.literal and self.nest.device is not None)
        return Facts(self.analyses.of(self.nest, style.assume_no_alias, portable))

    @property
    def place(self) -> Place:
        return self.nest.module.place(self.nest.op)

    def __str__(self) -> str:
        return f"@{self.nest.function}:{self.number} (line {self.nest.line})"


@dataclass
class Sites:
    module: Module
    all: list[Site]  # in source order
    remarks: list[Remark]

    @staticmethod
    def of(module: Module) -> Sites:
        found, analyses, counts = find_nests(module), Analyses(), Counter[str]()
        levels = {nest: level for level, nests in enumerate(found.levels) for nest in nests}
        sites = []
        for nest in found.in_source_order:
            counts[nest.function] += 1
            sites.append(Site(nest, counts[nest.function], levels[nest], analyses))
        return Sites(module, sites, found.remarks + lowering_remarks(module))

    def select(self, selector: str | None) -> list[Site]:
        """By position in the file (`2`), by line (`line:12`), or by function (`@main` or `@main:2`)."""
        if selector is None:
            return self.all
        matching = [site for position, site in enumerate(self.all, 1) if selector in _selectors(site, position)]
        if not matching:
            raise EqloopError(f"there is no nest '{selector}'; {self.listing()}")
        return matching

    def listing(self) -> str:
        shown = [f"nest {position} is {site}" for position, site in enumerate(self.all[:20], 1)]
        return "; ".join(shown + ["..."] * (len(self.all) > len(shown))) or "the file has no loop nest"


def _selectors(site: Site, position: int) -> list[str]:
    names = [f"{at}{site.nest.function}{number}" for at in ("@", "") for number in ("", f":{site.number}")]
    return [str(position), *names, *(f"line:{site.nest.line_of(loop.op)}" for loop in site.nest.loops.values())]
