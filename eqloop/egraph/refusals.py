"""Why a step was not taken: the first premise of its rule that fails in the e-graph."""

from __future__ import annotations

import re
from collections.abc import Iterator
from operator import itemgetter

from eqloop.egraph.engine import Engine
from eqloop.egraph.facts import FACTS, UNEXPLAINED, Facts
from eqloop.egraph.queries import Query
from eqloop.egraph.readback import Tables, UnfinishedError
from eqloop.egraph.rules import STATEMENTS, Premise, Rule
from eqloop.egraph.sexpr import quoted
from eqloop.egraph.terms import Step

_NO_QUESTION = '(Question "Not Sequential" "" (Nothing) (NoLoop) (NoLoop) 0 0)'


def find_refusals(engine: Engine, facts: Facts, rules: set[str]) -> tuple[dict[Step, str], set[str]]:
    """Probes a saturated e-graph. Gives a reason for each offered step that some loop refused, and the loops' names."""
    probed = {rule.name: rule for rule in engine.rulebook.rules if rule.family in rules and _step_of(rule)}
    engine.run(
        "(ruleset probes)",
        "(relation Passed! (String Stmt String Args i64 Asked))",
        "(rule ((= q (Question fact key s v w k l)) (Passed! r t loop a n q)) ((Waiting q fact key)) :ruleset probes)",
        *(probe for rule in probed.values() for probe in _probes(rule)),
    )
    engine.run_to_rest("probes")
    tables = Tables(engine.graph)
    # Of a rule's clauses, and of the loops of one name, the one that gets furthest says best what is wrong.
    furthest: dict[tuple[Step, object], tuple[bool, bool, int, str]] = {}
    for name, matched, loop, arguments, passed, asked in tables.rows("Passed!"):
        rule = probed[name]
        step, reason = tables.step(rule.family, loop, arguments), ""
        if passed < len(rule.premises):
            try:
                question = tables.question(asked)
            except UnfinishedError:
                continue
            obstacle = facts.obstacle(question) if question.fact in FACTS else None
            reason = _comment(rule.premises[passed], step) if obstacle in (None, UNEXPLAINED) else str(obstacle)
        # A further clause is for a special case, and has nothing to say where that is not the case.
        is_apt = not reason or rule.name == rule.family or rule.premises[passed].role == "condition"
        outcome = (not reason, is_apt, passed, reason)
        furthest[step, matched] = max(furthest.get((step, matched), outcome), outcome)
    reasons = {step: reason for (step, _), (*_, reason) in sorted(furthest.items(), key=itemgetter(1)) if reason}
    return reasons, {row[0] for row in tables.rows("For")}


def _step_of(rule: Rule) -> tuple[int, str] | None:
    """How many premises it takes to know which step is meant, and that step's loop and arguments."""
    for position, premise in enumerate(rule.premises):
        if premise.form is rule.offer:
            return position + 1, " ".join(map(str, premise.form.items[2:]))
    for position, premise in enumerate(rule.premises):
        for pattern in (part for part in premise.form.walk() if part.head == "For"):
            return position + 1, f"{pattern.items[1]} (Alone)"
    return None


def _probes(rule: Rule) -> Iterator[str]:
    """One rule for each prefix of the query. It records how far it got, and what the next premise asks."""
    start, step = _step_of(rule) or (0, "")
    forms = [premise.form for premise in rule.premises]
    bound = (str(x.items[1]) for x in forms[:start] if x.head == "=" and x.items[-1].head in STATEMENTS)
    matched = next(bound, "(Nothing)")
    for passed in range(start, len(forms) + 1):
        query = Query(rule, forms[: passed + 1])
        question = query.askings[passed].question if passed in query.askings else _NO_QUESTION
        record = f"(Passed! {quoted(rule.name)} {matched} {step} {passed} {question})"
        yield f"(rule ({query.text(passed)}) ({record}) :ruleset probes)"


def _comment(premise: Premise, step: Step) -> str:
    fields = {"loop": step.loop} | {str(at): argument for at, argument in enumerate(step.arguments)}
    spelled = {key: f"%{value}" if isinstance(value, str) else str(value) for key, value in fields.items()}
    return re.sub(r"\{(\w+)\}", lambda field: spelled.get(field[1], field[0]), premise.message)
