"""Applies decisions to a file. Every change goes through the rules and the proof, whoever decided on it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from eqloop.cost.growth import excess
from eqloop.driver.sites import Site, Sites
from eqloop.egraph.facts import Facts
from eqloop.egraph.names import LoopName
from eqloop.egraph.terms import Step, Term, steps_of
from eqloop.emit.replacement import Replacement, replacements
from eqloop.emit.splice import splice
from eqloop.emit.style import Style
from eqloop.mlir.source import EqloopError, Place, Remark, Source
from eqloop.proof.prover import Proof, prove
from eqloop.search.options import Options
from eqloop.search.ranking import Decision
from eqloop.search.schedule import apply_steps, format_schedule

MAX_OUTPUT_OPS = 2_000_000


@dataclass
class Rewritten:
    source: Source
    taken: dict[Site, tuple[Step, ...]] = field(default_factory=dict)
    proofs: dict[Site, Proof] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)


@dataclass
class _Outcome:
    """For one nest or region."""

    found: list[Replacement] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    taken: tuple[Step, ...] = ()
    proof: Proof | None = None


class Application:
    """A step that the rules refuse, or a variant that cannot be written, is an error if `strict`, and else a remark."""

    def __init__(self, sites: Sites, options: Options, style: Style, strict: bool) -> None:
        self._sites, self._options, self._style, self._strict = sites, options, style, strict
        self._prepared: dict[tuple[int, int, tuple[Step, ...]], _Outcome] = {}

    def prepare(self, site: Site, decision: Decision) -> _Outcome:
        """Of the file as it was read."""
        key = (site.position, len(site.region.nests), decision.steps)
        if key not in self._prepared:
            self._prepared[key] = self._apply(site, site, decision)
        return self._prepared[key]

    def of(self, decisions: Mapping[Site, Decision]) -> Rewritten:
        sites, result = self._sites, Rewritten(self._sites.module.source)
        for site, decision in decisions.items():
            result.remarks += [Remark(_place(site, loop), message) for loop, message in decision.remarks]
        changed = [site for site, decision in decisions.items() if decision.steps]
        current, emitted = sites, 0
        # A nest inside a statement of another goes first, since the outer one copies that statement.
        for level in sorted({site.level for site in changed}, reverse=True):
            if current.module.source is not result.source:
                current = Sites.of(self._options.read(result.source), self._style, sites.as_written)
            latest = dict(zip(*([x for x in group.all if x.level == level] for group in (sites, current)), strict=True))
            found: list[Replacement] = []
            for site in (site for site in changed if site.level == level):
                now = site if current is sites else current.joined([latest[nest] for nest in sites.all[site.span]])
                decision = decisions[site] if now is site else replace(decisions[site], replayed=None)
                outcome = self.prepare(site, decision) if now is site else self._apply(site, now, decision)
                found += outcome.found
                result.remarks += outcome.remarks
                if outcome.proof is not None:
                    result.taken[site], result.proofs[site] = outcome.taken, outcome.proof
                if (emitted := emitted + sum(one.size for one in outcome.found)) > MAX_OUTPUT_OPS:
                    raise EqloopError(f"the output grows past the limit of {MAX_OUTPUT_OPS} new ops", site.place)
            if found:
                result.source = Source(splice(now.region.module, found), result.source.name, result.source.first_line)
        return result

    def _apply(self, site: Site, now: Site, decision: Decision) -> _Outcome:
        facts, outcome, options = now.facts(self._style), _Outcome(), self._options

        def left_alone(reason: str, error: str | None) -> _Outcome:
            if self._strict and error is not None:
                raise EqloopError(error, site.place)
            outcome.remarks.append(Remark(site.place, f"nest left alone: {reason}"))
            return outcome

        term, proof = _as_replayed(site, facts, decision) or (self._by_rules(site, facts, decision, outcome), None)
        if message := excess(now.region, term):
            return left_alone(message, message)
        proof, taken = proof or prove(facts.analysis, term), steps_of(term)
        if not proof.allows(options.require_proof):
            message = f"the schedule '{format_schedule(taken, options.rulebook)}' is {proof}"
            return left_alone(message, message if proof.forbids else None)
        try:
            outcome.found = replacements(facts.analysis, term, self._style)
        except EqloopError as error:
            return left_alone(f"eqloop cannot emit it, as {error.message}", f"cannot emit this nest: {error.message}")
        outcome.taken, outcome.proof = taken, proof
        lost = {op for one in outcome.found for op in one.lost_attributes}
        for loop in now.region.loops.values():
            for key in loop.op.attributes if loop.op in lost else ():
                message = f"the attribute '{key}' is dropped, since the rewrite leaves no loop that could have it"
                outcome.remarks.append(Remark(_place(site, loop.name), message))
        return outcome

    def _by_rules(self, site: Site, facts: Facts, decision: Decision, outcome: _Outcome) -> Term:
        applied = apply_steps(facts, decision.steps, self._options.rulebook)
        refusals = {_place(site, step.loop): (step, reason) for step, reason in reversed(applied.refused.items())}
        for place, (step, reason) in reversed(refusals.items()):
            if self._strict:
                raise EqloopError(f"cannot apply {step}: {reason}", place)
            outcome.remarks.append(Remark(place, f"{step} not applied: {reason}"))
        return applied.term


def _as_replayed(site: Site, facts: Facts, decision: Decision) -> tuple[Term, Proof] | None:
    """The term of another nest that is the same problem serves only if it is proven for this one too."""
    if decision.replayed is None:
        return None
    term, position, proof = decision.replayed
    if position == site.position:
        return term, proof
    return (term, proof) if (proof := prove(facts.analysis, term)).status == "proven" else None


def _place(site: Site, loop_name: str) -> Place:
    loop = site.region.loops.get(next(iter(LoopName.parse(loop_name).sources), ""))
    return site.region.module.place(loop.op) if loop else site.place
