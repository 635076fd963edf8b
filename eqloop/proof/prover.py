"""The verdict on a variant. Each part that it changes is proven by itself, for any iteration of the loops around it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import Literal

from eqloop.analysis import isl
from eqloop.analysis.dependences import Dependence, Dependences
from eqloop.analysis.iterations import NotAffineError, relation
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.changes import Change, find_changes
from eqloop.egraph.instances import Instances, Occurrence, ScopeError
from eqloop.egraph.spelling import spelled_term
from eqloop.egraph.terms import By, Jammed, Let, Term, Vector, plain, relies_on_check, steps_of, walk
from eqloop.loops.model import Loop, Run, runs_of, shared_loops
from eqloop.proof.buffers import Buffers
from eqloop.proof.coverage import Coverage, domain
from eqloop.proof.forms import check_forms
from eqloop.proof.layers import top_layer
from eqloop.proof.order import Order
from eqloop.proof.relays import Relays
from eqloop.proof.scopes import check_scopes
from eqloop.proof.witnesses import RefutedError, witness


@dataclass(frozen=True)
class Proof:
    status: Literal["proven", "unproven", "refuted"]
    reason: str = ""
    # A rule judges the steps inside jammed copies for one copy. Only the proof judges them for all together.
    is_about_copies: bool = False

    @property
    def forbids(self) -> bool:
        """Whether the variant must not be written."""
        return self.status == "refuted" or self.is_about_copies

    def allows(self, is_required: bool) -> bool:
        return self.status == "proven" or not (is_required or self.forbids)

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}" if self.reason else self.status


def prove(analysis: RegionAnalysis, variant: Term) -> Proof:
    if not steps_of(variant):
        return Proof("proven")
    is_checked = relies_on_check(variant)
    doubts = []
    for change in find_changes(analysis, variant):
        prover = _Prover(analysis, change, is_checked)
        try:
            check_forms(analysis, change.term)
            prover.prove()
        except RefutedError as error:
            return Proof("refuted", str(error), error.is_between_copies and any(_rewritten_copies(change.term)))
        except ScopeError as error:
            return Proof("refuted", str(error))
        except NotAffineError as error:
            is_risky = any(map(prover.may_link_copies, _rewritten_copies(change.term)))
            risk = ", and the steps inside jammed copies could reverse a dependence between them" if is_risky else ""
            doubts.append(Proof("unproven", f"{error}{risk}", is_risky))
    return max(doubts, key=lambda proof: proof.forbids, default=Proof("proven"))


def _rewritten_copies(term: Term) -> Iterator[Jammed | Vector]:
    copies = (part for part in walk(term) if isinstance(part, Jammed | Vector))
    return (part for part in copies if any(isinstance(inner, By) for inner in walk(part)))


class _Prover:
    def __init__(self, analysis: RegionAnalysis, change: Change, is_checked: bool) -> None:
        self._analysis, self._term, self._is_checked = analysis, change.term, is_checked
        self._outer = [loop for loop, _ in change.around]
        self._runs = [run for part in change.parts for run in runs_of(part)]
        self._loops = [loop for part in change.parts if isinstance(part, Loop) for loop in (part, *part.inner)]

    @property
    def _dependences(self) -> Dependences:
        return self._analysis.dependences if self._is_checked else self._analysis.unchecked_dependences

    def prove(self) -> None:
        instances = Instances(self._analysis, self._outer)
        occurrences = instances.occurrences(self._term)
        if var := next(iter(instances.free), None):
            raise RefutedError(f"the index of %{var.loops[-1]} would be used outside its loop")
        if stray := next((one for one in occurrences if one.items.run not in self._runs), None):
            raise RefutedError(f"run {stray.leaf.run} would also run where the source does not have it")
        is_large = len(occurrences) > 2 * len(self._runs) and not any(one.scope.joined for one in occurrences)
        if is_large and self._is_checked:
            # A layer is proven for more than can happen, so only the whole can tell that something is wrong.
            with suppress(RefutedError, NotAffineError, ScopeError):
                check_scopes(self._analysis.region, self._runs, occurrences, self._outer)
                self._prove_in_layers(self._term, None, set())
                return
        with isl.limited():
            self._check(self._term, None)

    def _prove_in_layers(self, term: Term, before: Term | None, done: set[object]) -> None:
        layer = top_layer(term)
        with isl.limited():
            if self._check(layer.term, before, needs_free_copies=bool(layer.undone)):
                self._check(term, before)
                return
        for step in layer.undone:
            if (key := (spelled_term(step.before), spelled_term(step))) not in done:
                done.add(key)
                self._prove_in_layers(step, plain(step.before), done)

    def _check(self, term: Term, before: Term | None, needs_free_copies: bool = False) -> bool:
        """Against the source, or else `before`. Gives True, and no verdict, if copies are not free as asked."""
        outer = self._outer if before is None else list(self._analysis.region.loops.values())
        instances, earlier = Instances(self._analysis, outer), Instances(self._analysis, outer)
        occurrences, expected = instances.occurrences(term), earlier.occurrences(before) if before else None
        by_run = {run: [one for one in occurrences if one.items.run is run] for run in self._runs}
        sizes = self._sizes(instances, [*occurrences, *(expected or ())], before is None)
        for _, text in earlier.negative_counts:
            sizes = sizes.subtract(isl.parse(text).params())
        orders = list(self._orders(self._exact_order(by_run), by_run)) if self._is_checked else []
        if needs_free_copies and any(order.links_copies(sizes) for order in orders):
            return True
        if any(not isl.parse(text).intersect_params(sizes).is_empty() for text in instances.negative_divisions):
            raise NotAffineError("a Div or a Mod may be of a negative number")
        for loop, text in instances.negative_counts:
            if not (found := isl.parse(text).intersect_params(sizes)).is_empty():
                template = f"the count of {loop} would be negative"
                raise RefutedError(witness(self._analysis, found.domain(), [], template))
        if before is None:
            check_scopes(self._analysis.region, self._runs, occurrences, self._outer)
        coverage = Coverage(self._analysis, instances.outer_coordinates, sizes, expected)
        for run, own in by_run.items():
            if own or expected is None or any(one.items.run is run for one in expected):
                coverage.check(run, own)
        if any(one.scope.stored for one in occurrences):
            Buffers(self._analysis, self._dependences, sizes).check(occurrences)
            Relays(self._analysis, self._dependences, sizes).check(occurrences)
        if not self._is_checked:
            # A variant that keeps the source's whole order keeps every dependence, whatever those are.
            with suppress(RefutedError):
                for order in self._orders(self._source_order(), by_run):
                    order.check(sizes)
                return False
        for order in orders or self._orders(self._exact_order(by_run), by_run):
            order.check(sizes)
        return False

    def _sizes(self, instances: Instances, occurrences: list[Occurrence], is_outermost: bool) -> isl.Points:
        """The values that the parameters can have."""
        iterations, outer = self._analysis.iterations, instances.outer_coordinates if is_outermost else {}
        known = [text for loop in outer for text in iterations.domain(loop, outer)]
        known += dict.fromkeys(joined.assumption for one in occurrences for joined in one.scope.joined)
        known += dict.fromkeys(instances.assumptions)
        texts = [*known, *(one.instances for one in occurrences)]
        texts += [text for run in self._runs for text in domain(self._analysis, run, outer)]
        for name in sorted(set(re.findall(r"\bp\d+\b", " ".join(texts)))):
            known += iterations.assumptions[name]
        return isl.parse(relation([], [], known)).params()

    def _source_order(self) -> Iterator[Dependence]:
        dependences = self._dependences
        for loop in self._loops:
            yield from dependences.in_source_order(product(loop.runs, loop.runs), loop)
        yield from dependences.in_source_order(combinations_with_replacement(self._runs, 2), None)

    def _exact_order(self, by_run: dict[Run, list[Occurrence]]) -> Iterator[Dependence]:
        dependences, runs = self._dependences, [run for run in self._runs if by_run[run]]
        yield from (dependence for loop in self._loops for dependence in dependences.carried_by(loop))
        for first, second in combinations_with_replacement(runs, 2):
            if first is not second or len(first.statements) > 1:
                yield from dependences.within_iteration(first, second)

    def _orders(self, dependences: Iterable[Dependence], by_run: dict[Run, list[Occurrence]]) -> Iterator[Order]:
        checked = set()
        for dependence in dependences:
            for source, sink in product(by_run[dependence.source.run], by_run[dependence.sink.run]):
                ends = dependence.between(source.items, sink.items)
                if ends is None or (source is sink and dependence.carrier is None):
                    continue
                key = (
                    dependence.pairs,
                    source,
                    sink,
                    ends[0].positions[-1] >= ends[1].positions[0],
                    dependence.is_reduction,
                    dependence.liberty,
                )
                if key not in checked:
                    checked.add(key)
                    yield Order(self._analysis, dependence, source, sink, ends)

    def may_link_copies(self, copies: Jammed | Vector) -> bool:
        if any(isinstance(part, Let) for part in walk(copies)):
            return True
        for dependence in (dependence for loop in self._loops for dependence in self._dependences.carried_by(loop)):
            shared = shared_loops(dependence.source.run, dependence.sink.run)
            for direction in dependence.directions:
                if any(
                    x.name in copies.var.loops and signs != isl.ZERO for x, signs in zip(shared, direction, strict=True)
                ):
                    return True
        return False
