"""The statement that a rule has matched, in the form that no step has rewritten. Facts are answered for it."""

from __future__ import annotations

from functools import cached_property
from typing import TypeAlias

from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.carried import Carried, TermDependences
from eqloop.egraph.leaves import Path, with_paths
from eqloop.egraph.motion import Motion
from eqloop.egraph.terms import Binder, Let, Seq, Term, Var
from eqloop.loops.model import Loop

Rows: TypeAlias = list[tuple[int, ...]]  # the numbers that a fact gives to a rule


class Subject:
    def __init__(self, analysis: RegionAnalysis, term: Term) -> None:
        self.analysis = analysis
        self.term = term
        self._neighbours: dict[tuple[Var, Var], list[tuple[Binder, Binder, TermDependences]]] = {}

    @cached_property
    def dependences(self) -> TermDependences:
        return TermDependences(self.analysis, self.term)

    @cached_property
    def _loops(self) -> dict[Var, list[tuple[Binder, Path]]]:
        found: dict[Var, list[tuple[Binder, Path]]] = {}
        for node, path in with_paths(self.term):
            if isinstance(node, Binder):
                found.setdefault(node.var, []).append((node, path))
        return found

    def loops_over(self, var: Var) -> list[tuple[Binder, Path]]:
        return self._loops.get(var, [])

    def neighbours(self, first: Var, second: Var) -> list[tuple[Binder, Binder, TermDependences]]:
        """The two loops, with dependences that leave out whatever follows them, so that long sequences stay cheap."""
        if (first, second) not in self._neighbours:
            self._neighbours[first, second] = [
                (one, other, TermDependences(self.analysis, Seq(((*path, one)[0], (*beside, other)[0]))))
                if not (path and beside and path[0] is beside[0])
                else (one, other, self.dependences)
                for (one, path), (other, beside) in zip(self.loops_over(first), self.loops_over(second), strict=False)
            ]
        return self._neighbours[first, second]

    def carried_by(self, var: Var) -> list[tuple[Binder, Carried]]:
        return [(loop, found) for loop, _ in self.loops_over(var) for found in self.dependences.carried_by(loop)]

    def sources(self, var: Var) -> list[Loop]:
        return [self.analysis.region.loops[name] for name in var.loops]

    def moving_with(self, var: Var) -> list[Loop]:
        """Its source loops, and those whose indices the term binds to follow it."""
        found = self.sources(var)
        for node, path in with_paths(self.term):
            if isinstance(node, Let):
                found += Motion.of(self.analysis, var).along(x for x in (*path, node) if x.var != var).loops
        return list(dict.fromkeys(found))
