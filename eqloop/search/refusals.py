"""Why a step was not taken: the first premise of its rule that fails in the e-graph."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from eqloop.search.egraph import Engine
from eqloop.search.facts import RELATIONS, Facts
from eqloop.search.readback import Tables
from eqloop.search.rulebook import Premise, Rule
from eqloop.search.sexpr import quoted
from eqloop.search.terms import Step


def find_refusals(engine: Engine, facts: Facts, rules: set[str]) -> tuple[dict[Step, str], set[str]]:
    """Probes a saturated e-graph. Gives the reason for each offered step that never fired, and the loops' names."""
    probed = {rule.name: rule for rule in engine.rulebook.rules if rule.family in rules and _subject(rule)}
    engine.run(
        "(ruleset probes)",
        "(relation Passed (String String Args i64 Var Var i64))",
        *(probe for rule in probed.values() for probe in _probes(rule)),
        "(run probes 1)",
    )
    tables = Tables(engine.graph)
    furthest: dict[Step, tuple[int, bool, str]] = {}
    for name, loop, arguments, passed, *asked in tables.rows("Passed"):
        rule = probed[name]
        step = tables.step(rule.family, loop, arguments)
        if passed == len(rule.premises):
            outcome = (passed + 100, False, "")
        else:
            # The whole loop's obstacle may lie in a statement that fission has moved out of this one.
            is_of_part = tables.part(asked[0]) is not None
            outcome = (passed, is_of_part, _reason(rule.premises[passed], step, asked, tables, facts))
        furthest[step] = max(furthest.get(step, outcome), outcome)
    return {step: reason for step, (*_, reason) in furthest.items() if reason}, {row[0] for row in tables.rows("For")}


def _subject(rule: Rule) -> tuple[int, str] | None:
    """How many premises it takes to know which step is meant, and that step's loop and arguments."""
    for position, premise in enumerate(rule.premises):
        if premise.form.head == "Offered":
            return position + 1, " ".join(map(str, premise.form.items[2:]))
    for position, premise in enumerate(rule.premises):
        for pattern in premise.form.items[1:]:
            if pattern.head == "For":
                return position + 1, f"{pattern.items[1]} (Alone)"
    return None


def _probes(rule: Rule) -> Iterator[str]:
    """One rule for each prefix of the query. It records how far it got, and what the next premise asks."""
    start, subject = _subject(rule) or (0, "")
    for passed in range(start, len(rule.premises) + 1):
        asked = ["(NoLoop)", "(NoLoop)", "0"]
        for premise in rule.premises[passed : passed + 1]:
            if premise.form.head in RELATIONS and premise.role != "pattern":
                slots = (0, 2) if premise.form.head == "Separable" else (0, 1)
                for slot, operand in zip(slots, premise.form.items[1:], strict=False):
                    asked[slot] = str(operand)
        query = " ".join(str(premise.form) for premise in rule.premises[:passed])
        record = f"(Passed {quoted(rule.name)} {subject} {passed} {' '.join(asked)})"
        yield f"(rule ({query}) ({record}) :ruleset probes)"


def _reason(premise: Premise, step: Step, asked: list[Any], tables: Tables, facts: Facts) -> str:
    relation, loops = premise.form.head or "", facts.nest.loops
    if relation in RELATIONS:
        firsts, seconds = (tables.variable(eclass).loops for eclass in asked[:2])
        other = asked[2] if relation == "Separable" else loops[seconds[-1]] if seconds else tables.part(asked[0])
        for name in firsts:
            if obstacle := facts.obstacle(relation, loops[name], other):
                return obstacle
    fields = {"loop": step.loop} | {str(at): argument for at, argument in enumerate(step.arguments)}
    spelled = {key: f"%{value}" if isinstance(value, str) else str(value) for key, value in fields.items()}
    return re.sub(r"\{(\w+)\}", lambda field: spelled.get(field[1], field[0]), premise.message)
