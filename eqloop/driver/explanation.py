"""Why a nest came out as it did: the winner, the runner-up, and what became of each rule on each loop."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from eqloop.analysis.vectors import widest_bits
from eqloop.driver.choice import Contest, hold_contest
from eqloop.driver.options import Options
from eqloop.driver.variants import Variant
from eqloop.loops.model import Loop
from eqloop.search.egraph import engine_for
from eqloop.search.facts import Facts
from eqloop.search.offers import offer_step
from eqloop.search.refusals import find_refusals
from eqloop.search.space import Space, choices_in
from eqloop.search.terms import By, Choice, Step, Term

_TYPICAL_FACTOR, _TYPICAL_TILE = 4, 32


@dataclass(frozen=True)
class Outcome:
    rule: str
    status: str  # "applied", "legal" or "refused"
    detail: str


@dataclass(frozen=True)
class Explanation:
    function: str
    line: int
    original: Variant
    chosen: Variant
    runner_up: Variant | None
    stops: list[str]  # why each phase of the search ended
    remarks: list[str]
    loops: dict[tuple[str, int], list[Outcome]]  # by name and line


def explain_nest(facts: Facts, options: Options) -> Explanation:
    contest = hold_contest(facts, options)
    chosen, nest = contest.ranking[0], facts.nest
    trials = {loop: list(_trials(facts, loop, options)) for loop in nest.loops.values()}
    outcomes: dict[tuple[str, int], list[Outcome]] = {(loop.name, nest.line_of(loop.op)): [] for loop in trials}
    # Each rule is tried by itself, so that the answer is about the loops as they are written.
    for rule in filter(options.allows, options.rulebook.names):
        engine = engine_for(options.rulebook.only([rule]))
        own = {loop: [step for step in steps if step.rule == rule] for loop, steps in trials.items()}
        offers = [offer_step(step) for steps in own.values() for step in steps if step.arguments]
        with engine.saturated(facts, offers, options.node_limit) as saturation:
            refusals, _ = find_refusals(engine, facts, {rule})
        legal = _steps_in(saturation.root)
        for (loop, steps), found in zip(own.items(), outcomes.values(), strict=True):
            found.append(_outcome(rule, loop, steps, contest, saturation.root, legal, refusals))
    stops = [saturation.stop_reason for saturation in contest.search.saturations]
    remarks = [f"%{loop}: {message}" for loop, message in contest.decision.remarks]
    runner_up = next(iter(contest.ranking[1:]), None)
    return Explanation(nest.function, nest.line, contest.original, chosen, runner_up, stops, remarks, outcomes)


def _trials(facts: Facts, loop: Loop, options: Options) -> Iterator[Step]:
    """Typical steps of each rule, by which to tell whether it can apply to the loop at all."""
    extent = facts.analysis.extent(loop)
    factor = min(_TYPICAL_FACTOR, max(extent.most, 1))
    for rule in ("unroll", "cleanup-split", "parallel-unroll", "unroll-and-jam"):
        yield Step(rule, loop.name, (factor,))
    for inner in (child for child in loop.body if isinstance(child, Loop)):
        yield from (Step(rule, loop.name, (inner.name,)) for rule in ("coalesce", "flatten", "interchange"))
    yield from (Step("fission", loop.name, (run.number,)) for run in loop.runs[1:])
    if loop.parent is not None:
        yield Step("tile", loop.name, (_TYPICAL_TILE, loop.parent.name))
    if options.machine.vector_bits:
        yield Step("vectorize", loop.name, (options.machine.vector_bits // widest_bits(facts.analysis, loop), 1))
    yield from (Step(rule, loop.name) for rule in options.rulebook.users_rules)


def _steps_in(root: Term) -> set[Step]:
    seen: set[Choice] = set()
    pending = choices_in(root)
    while pending:
        if (choice := pending.pop()) not in seen:
            seen.add(choice)
            pending += [inner for form in choice.forms for inner in choices_in(form)]
    return {form.step for choice in seen for form in choice.forms if isinstance(form, By)}


def _outcome(
    rule: str, loop: Loop, trials: list[Step], contest: Contest, root: Term, legal: set[Step], refusals: dict[Step, str]
) -> Outcome:
    chosen = contest.ranking[0]
    if taken := [str(step) for step in chosen.steps if step.rule == rule and _concerns(step, loop)]:
        return Outcome(rule, "applied", "; ".join(taken))
    tried = [step for step in sorted(legal, key=str) if step in trials or Step(*step[:2]) in trials]
    alone = [Variant(contest.search, Space(root).following({step: 0}.get)) for step in tried]
    if possible := [variant for variant in alone if variant.steps]:
        best = min(possible, key=lambda variant: variant.cost)
        ratio = best.cost / chosen.cost if chosen.cost else 1
        return Outcome(rule, "legal", f"not chosen; {best.schedule} alone costs {ratio:.2f} times as much")
    reasons = dict.fromkeys(refusals[step] for step in trials if step in refusals)
    return Outcome(rule, "refused", "; ".join(reasons) or _WITHOUT_TRIAL.get(rule, "its pattern does not match"))


_WITHOUT_TRIAL = {
    **dict.fromkeys(("coalesce", "flatten", "interchange"), "there is no loop inside it"),
    "fission": "its body is one run of statements",
    "tile": "there is no loop around it for its tiles to pass",
    "vectorize": "the target has no vectors",
}


def _concerns(step: Step, loop: Loop) -> bool:
    names = [step.loop, *(x for x in step.arguments if isinstance(x, str) and step.rule != "tile")]
    return any(loop.name == re.split(r"[@:]", part)[0] for name in names for part in name.split("*"))
