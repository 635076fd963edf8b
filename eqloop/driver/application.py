"""Applies decisions to a file. Every change goes through the rules and the proof, whoever decided on it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from eqloop.cost.growth import excess
from eqloop.driver.sites import Site, Sites
from eqloop.egraph.names import LoopName
from eqloop.egraph.terms import Step, steps_of
from eqloop.emit.replacement import Replacement, replacements
from eqloop.emit.splice import splice
from eqloop.emit.style import Style
from eqloop.mlir.reader import read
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


def apply_decisions(
    sites: Sites, decisions: Mapping[Site, Decision], options: Options, style: Style, strict: bool
) -> Rewritten:
    """A step that the rules refuse, or a variant that cannot be written, is an error if `strict`, and else a remark."""
    result = Rewritten(sites.module.source)
    for site, decision in decisions.items():
        result.remarks += [Remark(_place(site, loop), message) for loop, message in decision.remarks]
    changed = [site for site, decision in decisions.items() if decision.steps]
    current, emitted = sites, 0
    # A nest inside a statement of another goes first, since the outer one copies that statement.
    for level in sorted({site.level for site in changed}, reverse=True):
        if current.module.source is not result.source:
            current = Sites.of(read(result.source), style, sites.as_written)
        latest = dict(zip(*([x for x in group.all if x.level == level] for group in (sites, current)), strict=True))
        found: list[Replacement] = []
        for site in (site for site in changed if site.level == level):
            now = site if current is sites else current.joined([latest[nest] for nest in sites.all[site.span]])
            new = _apply(site, now, decisions[site].steps, options, style, strict, result)
            found += new
            if (emitted := emitted + sum(one.size for one in new)) > MAX_OUTPUT_OPS:
                raise EqloopError(f"the output grows past the limit of {MAX_OUTPUT_OPS} new ops", site.place)
        if found:
            result.source = Source(splice(now.region.module, found), result.source.name, result.source.first_line)
    return result


def _apply(
    site: Site, now: Site, steps: tuple[Step, ...], options: Options, style: Style, strict: bool, result: Rewritten
) -> list[Replacement]:
    def left_alone(reason: str, error: str | None) -> list[Replacement]:
        if strict and error is not None:
            raise EqloopError(error, site.place)
        result.remarks.append(Remark(site.place, f"nest left alone: {reason}"))
        return []

    facts = now.facts(style)
    applied = apply_steps(facts, steps, options.rulebook)
    refusals = {_place(site, step.loop): (step, reason) for step, reason in reversed(applied.refused.items())}
    for place, (step, reason) in reversed(refusals.items()):
        if strict:
            raise EqloopError(f"cannot apply {step}: {reason}", place)
        result.remarks.append(Remark(place, f"{step} not applied: {reason}"))
    if message := excess(now.region, applied.term):
        return left_alone(message, message)
    proof, taken = prove(facts.analysis, applied.term), steps_of(applied.term)
    if not proof.allows(options.require_proof):
        message = f"the schedule '{format_schedule(taken, options.rulebook)}' is {proof}"
        return left_alone(message, message if proof.forbids else None)
    try:
        found = replacements(facts.analysis, applied.term, style)
    except EqloopError as error:
        return left_alone(f"eqloop cannot emit it, as {error.message}", f"cannot emit this nest: {error.message}")
    result.taken[site], result.proofs[site] = taken, proof
    lost = {op for one in found for op in one.lost_attributes}
    for loop in now.region.loops.values():
        for key in loop.op.attributes if loop.op in lost else ():
            message = f"the attribute '{key}' is dropped, since the rewrite leaves no loop that could have it"
            result.remarks.append(Remark(_place(site, loop.name), message))
    return found


def _place(site: Site, loop_name: str) -> Place:
    loop = site.region.loops.get(next(iter(LoopName.parse(loop_name).sources), ""))
    return site.region.module.place(loop.op) if loop else site.place
