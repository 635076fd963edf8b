"""Schedules: their text, and the variant that one selects."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from eqloop.mlir.source import EqloopError
from eqloop.search.egraph import NODE_LIMIT, engine_for
from eqloop.search.facts import Facts
from eqloop.search.offers import WHOLE, offer_step, shape_of
from eqloop.search.refusals import find_refusals
from eqloop.search.rulebook import Rulebook
from eqloop.search.space import Space
from eqloop.search.terms import Step, Term, steps_of

ORIGINAL = "original"
LARGEST_FACTOR = 2**31
_JOINING = ("coalesce", "flatten")
_FORMS = {
    **dict.fromkeys(("unroll", "parallel-unroll", "cleanup-split", "unroll-and-jam"), ("k", "LOOP, FACTOR")),
    **dict.fromkeys((*_JOINING, "interchange"), ("n", "OUTER, INNER")),
    "fission": ("k", "LOOP, RUN"),
    "tile": ("kn", "LOOP, SIZE, OUTER"),
    "vectorize": ("kk", "LOOP, LANES, VECTORS"),
}


def format_schedule(steps: Sequence[Step]) -> str:
    shown: list[Step] = []
    for step in steps:
        last = shown[-1] if shown else None
        if last and step.rule == last.rule and step.rule in _JOINING and step.loop == _joined(last):
            shown[-1] = last._replace(arguments=last.arguments + step.arguments)
        else:
            shown.append(step)
    return "; ".join(map(str, shown)) or ORIGINAL


def _joined(step: Step) -> str:
    return "*".join(map(str, (step.loop, *step.arguments)))


def parse_schedule(text: str, rulebook: Rulebook) -> list[Step]:
    steps: list[Step] = []
    for part in filter(None, map(str.strip, text.split(";"))) if text.strip() != ORIGINAL else ():
        match = re.fullmatch(r"([\w-]+)\s*\(([^()]*)\)", part)
        if match is None:
            raise EqloopError(f"cannot read the step '{part}'; a schedule looks like 'coalesce(i, j); unroll(k, 4)'")
        if match[1] not in rulebook.names:
            raise EqloopError(f"no rule is named '{match[1]}'; the rules are {', '.join(rulebook.names)}")
        loop, *words = (word.strip().replace("%", "") for word in match[2].split(","))
        steps += _steps(part, match[1], loop, words)
    return list(dict.fromkeys(steps))


def _steps(text: str, rule: str, loop: str, words: list[str]) -> list[Step]:
    shape, usage = _FORMS.get(rule, ("", ""))
    if rule in _JOINING and words:
        return [Step(rule, "*".join([loop, *words[:at]]), (word,)) for at, word in enumerate(words)]
    if len(words) == 1:
        words = words + {"vectorize": ["1"], "tile": [""]}.get(rule, [])
    # A loop may be named by a number, as %0 is.
    arguments = tuple(
        int(word) if re.fullmatch(r"-?\d{1,18}", word) and shape[at : at + 1] != "n" else word
        for at, word in enumerate(words)
    )
    whole = arguments == (WHOLE,) and rule.endswith("unroll")
    if not whole and shape_of(arguments) not in ((shape,) if usage else ("", "k", "kk", "n", "kn")):
        raise EqloopError(f"cannot read the step '{text}'; it has the form {rule}({usage or 'LOOP, ...'})")
    least = 0 if rule == "unroll" or not usage else 1
    if any(isinstance(argument, int) and not least <= argument < LARGEST_FACTOR for argument in arguments):
        raise EqloopError(f"the numbers in the step '{text}' must be positive, and below {LARGEST_FACTOR}")
    return [Step(rule, loop, arguments)]


@dataclass(frozen=True)
class Applied:
    term: Term
    refused: dict[Step, str]  # the steps that were not taken, each with the reason


def apply_steps(facts: Facts, steps: Sequence[Step], rulebook: Rulebook, node_limit: int = NODE_LIMIT) -> Applied:
    """Takes as many of the steps as the rules allow."""
    engine = engine_for(rulebook.only(step.rule for step in steps))
    meanings = [(position, meant) for position, step in enumerate(steps) for meant in _meanings(step, facts)]
    positions = {meant: position for position, meant in reversed(meanings)}

    def position_of(step: Step) -> int | None:
        return positions.get(step, positions.get(step._replace(arguments=(WHOLE,))))

    with engine.saturated(facts, [offer_step(meant) for meant in positions], node_limit) as saturation:
        term = Space(saturation.root).following(position_of)
        taken = {position_of(step) for step in steps_of(term)}
        missed = [step for position, step in enumerate(steps) if position not in taken]
        if not missed:
            return Applied(term, {})
        reasons, names = find_refusals(engine, facts, {step.rule for step in missed})
    return Applied(term, {step: _why_not(step, facts, reasons, names) for step in missed})


def _meanings(step: Step, facts: Facts) -> list[Step]:
    """A tile with no place given goes as far out as it can."""
    if step.rule != "tile" or step.arguments[1]:
        return [step]
    source, _, part = step.loop.partition("@")
    path = facts.nest.loops[source].path if source in facts.nest.loops else ()
    heads = [loop.name + suffix for loop in path for suffix in dict.fromkeys(["", f"@{part}" if part else ""])]
    return [step._replace(arguments=(step.arguments[0], head)) for head in heads] or [step]


def _why_not(step: Step, facts: Facts, reasons: dict[Step, str], names: set[str]) -> str:
    named = [step.loop, *(x for x in step.arguments if isinstance(x, str) and x not in (WHOLE, ""))]
    if missing := next((name for name in named if name and name not in names), None):
        return f"there is no loop %{missing}; the loops are {', '.join(f'%{name}' for name in _ordered(names, facts))}"
    if step.arguments == (WHOLE,) and step.rule.endswith("unroll"):
        constant = [reason for other, reason in sorted(reasons.items(), key=str) if other[:2] == step[:2]]
        return constant[0] if constant else f"the trip count of %{step.loop} is not a constant"
    found = [reasons[meant] for meant in (Step(*step[:2]), *_meanings(step, facts)) if meant in reasons]
    return found[-1] if found else "its rule does not match there, or another step has already rewritten the loop"


def _ordered(names: set[str], facts: Facts) -> list[str]:
    return [*facts.nest.loops, *sorted(names - set(facts.nest.loops))]
