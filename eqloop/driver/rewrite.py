"""Applies decisions to a file. Every change goes through the rules, whoever decided on it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from eqloop.driver.choice import Decision
from eqloop.driver.growth import excess
from eqloop.driver.sites import Site, Sites
from eqloop.emit.replacement import Replacement, Style, replacements
from eqloop.emit.splice import splice
from eqloop.mlir.reader import read
from eqloop.mlir.source import EqloopError, Place, Remark, Source
from eqloop.search.rulebook import Rulebook
from eqloop.search.schedule import apply_steps
from eqloop.search.terms import Step, steps_of

MAX_OUTPUT_OPS = 2_000_000


@dataclass
class Rewritten:
    source: Source
    taken: dict[Site, tuple[Step, ...]] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)


def rewrite(
    sites: Sites, decisions: Mapping[Site, Decision], rulebook: Rulebook, style: Style, strict: bool
) -> Rewritten:
    """A step that the rules refuse is an error if `strict`, and otherwise a remark."""
    result = Rewritten(sites.module.source)
    for site, decision in decisions.items():
        result.remarks += [Remark(_place(site, loop), message) for loop, message in decision.remarks]
    current, emitted = sites, 0
    # A nest inside a statement of another goes first, since the outer one copies that statement.
    for level in sorted({site.level for site, decision in decisions.items() if decision.steps}, reverse=True):
        if current.module.source is not result.source:
            current = Sites.of(read(result.source))
        found: list[Replacement] = []
        originals, latest = ([site for site in group.all if site.level == level] for group in (sites, current))
        for site, now in zip(originals, latest, strict=True):
            if site in decisions and decisions[site].steps:
                new = _apply(site, now, decisions[site].steps, rulebook, style, strict, result)
                found += new
                emitted += sum(one.size for one in new)
            if emitted > MAX_OUTPUT_OPS:
                raise EqloopError(f"the output grows past the limit of {MAX_OUTPUT_OPS} new ops", site.place)
        if found:
            result.source = Source(splice(current.module, found), result.source.name, result.source.first_line)
    return result


def _apply(
    site: Site, now: Site, steps: tuple[Step, ...], rulebook: Rulebook, style: Style, strict: bool, result: Rewritten
) -> list[Replacement]:
    facts = now.facts(style)
    applied = apply_steps(facts, steps, rulebook)
    reported = set()
    for step, reason in applied.refused.items():
        place = _place(site, step.loop)
        if strict:
            raise EqloopError(f"cannot apply {step}: {reason}", place)
        if place not in reported:
            reported.add(place)
            result.remarks.append(Remark(place, f"{step} not applied: {reason}"))
    if message := excess(now.nest, applied.term):
        if strict:
            raise EqloopError(message, site.place)
        result.remarks.append(Remark(site.place, f"nest left alone: {message}"))
        return []
    try:
        found = replacements(facts.analysis, applied.term, style)
    except EqloopError as error:
        if strict:
            raise EqloopError(f"cannot emit this nest: {error.message}", error.place or site.place) from None
        result.remarks.append(Remark(site.place, f"nest left alone: eqloop cannot emit it, as {error.message}"))
        return []
    result.taken[site] = steps_of(applied.term)
    lost = {op for one in found for op in one.lost_attributes}
    for loop in now.nest.loops.values():
        for key in loop.op.attributes if loop.op in lost else ():
            message = f"the attribute '{key}' is dropped, since the rewrite leaves no loop that could have it"
            result.remarks.append(Remark(_place(site, loop.name), message))
    return found


def _place(site: Site, loop_name: str) -> Place:
    loop = site.nest.loops.get(re.split(r"[*@:]", loop_name)[0])
    return site.nest.module.place(loop.op) if loop else site.place
