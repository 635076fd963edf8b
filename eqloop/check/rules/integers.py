"""Checks rules about integers: all the members of an e-class must have the same value."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from eqloop.check.rules.subjects import FaultError, Subject
from eqloop.check.rules.variants import NODE_LIMIT
from eqloop.egraph.agenda import Agenda
from eqloop.egraph.engine import engine_for
from eqloop.egraph.facts import Facts
from eqloop.egraph.readback import Tables
from eqloop.egraph.rulebook import Rulebook
from eqloop.egraph.rules import Rule
from eqloop.egraph.sexpr import Form, quoted
from eqloop.egraph.terms import Expr, Int, Var

_VALUATIONS = 8
_MOST_CLASSES = 300
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Min": min,
    "Max": max,
    "Div": operator.floordiv,
    "Mod": operator.mod,
}


def instances(random: Random, facts: Facts, rule: Rule) -> list[str]:
    """Terms that match the rule's patterns, which no other rule need ever build."""
    loop = random.choice(list(facts.region.loops.values()))
    variable = f"(Index {quoted(loop.name)})"
    leaves = [f"({kind} {quoted(loop.name)})" for kind in ("First", "Trips", "Trips", "Stride")]
    leaves += [f"(Val {variable})", f"(Num {random.randint(-2, 8)})"]
    chosen: dict[str, str] = {}

    def filled(form: Form, sort: str | None = None) -> str:
        if form.atom is None:
            return f"({form.head} {' '.join(filled(item, form.head) for item in form.items[1:])})"
        if not form.atom[0].isalpha():
            return form.atom
        other = {"Num": str(random.randint(-2, 8)), "Val": variable}.get(sort or "", quoted(loop.name))
        return chosen.setdefault(form.atom, random.choice(leaves) if sort in _OPERATORS else other)

    patterns = [side for premise in rule.premises if premise.form.head == "=" for side in premise.form.items[1:]]
    return [filled(x) for x in patterns if x.head in _OPERATORS and _is_arithmetic(x)]


def _is_arithmetic(form: Form) -> bool:
    if form.head in _OPERATORS:
        return all(item.atom is not None or _is_arithmetic(item) for item in form.items[1:])
    return form.head in ("Num", "Val", "First", "Trips", "Stride") and form.items[-1].atom is not None


@dataclass(frozen=True)
class IntegerProbe:
    rulebook: Rulebook
    agenda: Agenda

    def __call__(self, subject: Subject) -> int:
        if subject.facts is None:
            return 0
        engine, random = engine_for(self.rulebook), Random(0)
        with engine.saturated(subject.facts, self.agenda, NODE_LIMIT):
            classes = Tables(engine.graph).integer_classes()[:_MOST_CLASSES]
        for _ in range(_VALUATIONS):
            valuation = _Valuation(subject.facts, random)
            for members in classes:
                values = dict(valuation.of_each(members))
                if len(values) > 1:
                    sides = " but ".join(f"{_spelled(member)} is {value}" for value, member in list(values.items())[:2])
                    raise FaultError(f"two integers were made equal, and {sides}")
        return _VALUATIONS * bool(classes)


class _Valuation:
    """Values for the leaves that agree with the facts that the rules were given."""

    def __init__(self, facts: Facts, random: Random) -> None:
        self._facts, self._random = facts, random
        self._leaves: dict[Int, int] = {}

    def of_each(self, members: list[Expr]) -> Iterator[tuple[int, Expr]]:
        return ((value, member) for member in members if (value := self._of(member)) is not None)

    def _of(self, expression: Expr | Var | str) -> int | None:
        if not isinstance(expression, Int):
            return expression if isinstance(expression, int) else None
        if expression.kind not in _OPERATORS:
            return self._leaves.setdefault(expression, self._draw(expression))
        left, right = map(self._of, expression.operands)
        if left is None or right is None or (expression.kind in ("Div", "Mod") and (left < 0 or right <= 0)):
            return None
        return _OPERATORS[expression.kind](left, right)

    def _draw(self, leaf: Int) -> int:
        (operand,) = leaf.operands
        if leaf.kind == "Trips":
            loop = self._facts.region.loops.get(str(operand))
            return self._random.randint(0, 9) * (max(self._facts.analysis.extent(loop).divisor, 1) if loop else 1)
        counts = isinstance(operand, Var) and operand.counts
        return self._random.randint(1 if leaf.kind == "Stride" else 0 if counts else -9, 9)


def _spelled(expression: Expr | Var | str) -> str:
    if isinstance(expression, Int):
        return f"({expression.kind} {' '.join(map(_spelled, expression.operands))})"
    return f"(Num {expression})" if isinstance(expression, int) else getattr(expression, "loops", [expression])[-1]
