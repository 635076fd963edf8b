"""Schedules: their text, and the variant that one selects."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from eqloop.egraph.agenda import Agenda
from eqloop.egraph.arguments import ANYWHERE, CONSTRUCTORS, KINDS, LARGEST_NUMBER, WHOLE, shape_of
from eqloop.egraph.engine import NODE_LIMIT, engine_for
from eqloop.egraph.facts import Facts
from eqloop.egraph.names import LoopName
from eqloop.egraph.outline import Outline
from eqloop.egraph.refusals import find_refusals
from eqloop.egraph.rulebook import Rulebook
from eqloop.egraph.rules import OUTLINING, Rule
from eqloop.egraph.terms import Step, Term, steps_of
from eqloop.mlir.source import EqloopError
from eqloop.search.space import Space

ORIGINAL = "original"
_MOST_JOININGS_AT_ONCE = 3  # one saturation holds every half-fused form
_NUMBER = re.compile(r"-?\d{1,18}")


def format_schedule(steps: Sequence[Step], rulebook: Rulebook) -> str:
    shown: list[Step] = []
    for step in steps:
        last = shown[-1] if shown else None
        continues = last and step.rule == last.rule and step.loop == _joined(last.loop, *last.arguments)
        if last and continues and any(rule.chains for rule in rulebook.clauses(step.rule)):
            shown[-1] = last._replace(arguments=last.arguments + step.arguments)
        else:
            shown.append(step)
    return "; ".join(map(str, shown)) or ORIGINAL


def _joined(*names: int | str) -> str:
    return str(LoopName.joining(names))


def parse_schedule(text: str, rulebook: Rulebook) -> list[Step]:
    steps: list[Step] = []
    for part in filter(None, map(str.strip, text.split(";"))) if text.strip() != ORIGINAL else ():
        match = re.fullmatch(r"([\w-]+)\s*\(([^()]*)\)", part)
        if match is None:
            raise EqloopError(f"cannot read the step '{part}'; a schedule looks like 'coalesce(i, j); unroll(k, 4)'")
        rulebook.require([match[1]])
        loop, *words = (word.strip().replace("%", "") for word in match[2].split(","))
        steps += _steps(part, rulebook.clauses(match[1]), loop, words)
    return list(dict.fromkeys(steps))


def _steps(text: str, clauses: list[Rule], loop: str, words: list[str]) -> list[Step]:
    name, declared = clauses[0].family, [rule for rule in clauses if rule.arguments is not None]
    if words and any(rule.chains for rule in declared):
        return [Step(name, _joined(loop, *words[:at]), (word,)) for at, word in enumerate(words)]
    for rule in declared:
        if (arguments := _declared_arguments(rule.arguments or (), words)) is not None:
            kinds = [KINDS[kind] for kind in rule.arguments or ()]
            # A clause may ask for a number that its kind otherwise rules out, as a factor of 0.
            asked = {str(x) for other in declared if other.offer for x in other.offer.items[3].items}
            least = [0 if "0" in asked else kind.least for kind in kinds]
            break
    else:
        arguments, least = tuple(int(word) if _NUMBER.fullmatch(word) else word for word in words), [0] * len(words)
        if len(declared) == len(clauses) or shape_of(arguments) not in CONSTRUCTORS:
            forms = dict.fromkeys(f"{name}({', '.join(('LOOP', *(rule.arguments or ())))})" for rule in declared)
            raise EqloopError(
                f"cannot read the step '{text}'; it has the form {' or '.join(forms) or f'{name}(LOOP, ...)'}"
            )
    if any(isinstance(x, int) and not low <= x < LARGEST_NUMBER for x, low in zip(arguments, least, strict=True)):
        raise EqloopError(f"the numbers in the step '{text}' must be positive, and below {LARGEST_NUMBER}")
    return [Step(name, loop, arguments)]


def _declared_arguments(kinds: tuple[str, ...], words: list[str]) -> tuple[int | str, ...] | None:
    if (kinds, words) == (("FACTOR",), [WHOLE]):
        return (WHOLE,)
    defaults = [KINDS[kind].default for kind in kinds[len(words) :]]
    given = list(zip(words, (KINDS[kind] for kind in kinds), strict=False))
    if (
        len(words) > len(kinds)
        or None in defaults
        or not all(kind.is_loop or _NUMBER.fullmatch(x) for x, kind in given)
    ):
        return None
    return *(word if kind.is_loop else int(word) for word, kind in given), *(x for x in defaults if x is not None)


@dataclass(frozen=True)
class Applied:
    term: Term
    refused: dict[Step, str]  # the steps that were not taken, each with the reason


def apply_steps(facts: Facts, steps: Sequence[Step], rulebook: Rulebook, node_limit: int = NODE_LIMIT) -> Applied:
    """Takes as many of the steps as the rules allow: all in one saturation, or else from an outline of the first."""
    leading = outlining(steps, rulebook)

    def at_once() -> Applied:
        return _apply(facts, steps, None, rulebook, node_limit)

    def in_turn() -> Applied:
        outline = Outline(facts.source, facts.source)
        for _, group in groupby(leading, lambda step: step[:2]):
            outline = Outline.of(facts.source, _apply(facts, list(group), outline, rulebook, node_limit).term)
        return _apply(facts, steps, outline, rulebook, node_limit)

    joinings = sum(rulebook.stage_of(step) == "joining" for step in leading)
    first, second = (in_turn, at_once) if joinings > _MOST_JOININGS_AT_ONCE else (at_once, in_turn)
    applied = first()
    return min(applied, second(), key=lambda x: len(x.refused)) if applied.refused and leading else applied


def outlining(steps: Sequence[Step], rulebook: Rulebook) -> list[Step]:
    """Those up to the last that is only ever taken for an outline, if none on the way makes copies."""
    moving = list(takewhile(lambda step: rulebook.stage_of(step) in (*OUTLINING, "order", "caches"), steps))
    while moving and rulebook.stage_of(moving[-1]) not in OUTLINING:
        moving.pop()
    return moving


def _apply(
    facts: Facts, steps: Sequence[Step], outline: Outline | None, rulebook: Rulebook, node_limit: int
) -> Applied:
    engine, positions = engine_for(rulebook), {step: position for position, step in enumerate(steps)}

    def position_of(step: Step) -> int | None:
        return next((positions[spelling] for spelling in _spellings(step) if spelling in positions), None)

    with engine.saturated(facts, Agenda(steps, outline=outline), node_limit) as saturation:
        term = Space(saturation.root).following(position_of)
        taken = {position_of(step) for step in steps_of(term)}
        missed = [step for step, position in positions.items() if position not in taken]
        if not missed:
            return Applied(term, {})
        reasons, names = find_refusals(engine, facts, {step.rule for step in missed})
    return Applied(term, {step: _why_not(step, facts, reasons, names) for step in missed})


def _spellings(step: Step) -> list[Step]:
    """The ways in which a schedule can ask for the step."""
    vague = {(False,): (WHOLE,), (False, True): (*step.arguments[:1], ANYWHERE)}
    return [step, step._replace(arguments=vague.get(shape_of(step.arguments), step.arguments))]


def _why_not(step: Step, facts: Facts, reasons: dict[Step, str], names: set[str]) -> str:
    named = [step.loop, *(x for x in step.arguments if isinstance(x, str) and x not in (WHOLE, ANYWHERE))]
    if missing := next((name for name in named if name and name not in names), None):
        ordered = [*facts.region.loops, *sorted(names - set(facts.region.loops))]
        return f"there is no loop %{missing}; the loops are {', '.join(f'%{name}' for name in ordered)}"
    meant = [other for other in sorted(reasons, key=str) if step in _spellings(other) or other == Step(*step[:2])]
    if meant:
        # What stops a step that reaches no further than its own loop stops all the others too.
        return reasons[max(meant, key=lambda other: step.loop in other.arguments)]
    if step.arguments == (WHOLE,):
        return f"the trip count of %{step.loop} is not a constant"
    return "its rule does not match there, or another step has already rewritten the loop"
