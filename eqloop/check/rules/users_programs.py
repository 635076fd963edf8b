"""The programs of `check-rules --on`. Their inputs are drawn as `verify` draws them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from eqloop.check.equivalence import verify
from eqloop.check.rules.subjects import STEP_LIMIT, FaultError, Subject
from eqloop.check.verdict import Status
from eqloop.driver.sites import Site, Sites
from eqloop.egraph.facts import Facts
from eqloop.emit.style import Style
from eqloop.mlir.reader import read
from eqloop.mlir.source import EqloopError, Source

_EXAMPLES = 16


@dataclass(frozen=True)
class UsersSubject(Subject):
    site: Site

    @cached_property
    def facts(self) -> Facts:
        return self.site.facts(Style())

    def compare(self, after: str, style: Style) -> int:
        sides = Source(self.text, self.site.place.file), Source(after, "after.mlir")
        trusting = style.assume_no_alias
        verdict = verify(*sides, examples=_EXAMPLES, steps=STEP_LIMIT, native=False, assume_no_alias=trusting)
        if verdict.status is Status.DIFFERENT:
            found = [str(function) for function in verdict.functions if function.status is Status.DIFFERENT]
            raise FaultError("\n".join(found), None, after)
        return sum(function.coverage.compared for function in verdict.functions)


def subjects_in(source: Source) -> Iterator[UsersSubject]:
    """Each nest, and each chain of nests that `opt` would try as one region."""
    sites = Sites.of(read(source))
    if not sites.all:
        raise EqloopError(f"{source.name} has no loop nest to check the rules on")
    return (UsersSubject(source.text, (), site) for site in (*sites.all, *sites.chains(sites.all)))
