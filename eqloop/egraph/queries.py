"""Turns a rule into egglog's. A premise such as `(Independent v)` becomes a question about the matched statement.

One egglog rule raises the question, wherever the other premises hold. The rule itself then waits for the answer.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from eqloop.egraph.facts import SIGNATURES
from eqloop.egraph.rules import STATEMENTS, Rule
from eqloop.egraph.sexpr import Form, listed, quoted

NEGATION = "Not "
_ROOT = "whole-region"


class Asking(NamedTuple):
    question: Form
    answer: Form  # the premise that waits for it
    results: set[str]  # the variables that the answer binds


class Query:
    """Some premises of a rule."""

    def __init__(self, rule: Rule, premises: Sequence[Form]) -> None:
        self._subject, self._key = _subject(rule)
        self.premises = list(premises)
        self.askings = {at: asking for at, form in enumerate(premises) if (asking := self._asking(form))}
        bound = {x for at, form in enumerate(premises) if at not in self.askings for x in form.variables()}
        bound |= {x for asking in self.askings.values() for x in asking.results}
        # What nothing else binds ranges over the source's loops and runs.
        self.preamble = [listed("Root", _ROOT)] if _ROOT in self._asked_about(2, 3) else []
        for name in sorted(self._asked_about(3, 5) - bound):
            self.preamble.append(listed("=", name, listed("Index", f"{name}-name")))
        self.preamble += [listed("Statements", name) for name in sorted(self._asked_about(5, 7) - bound)]

    def _asked_about(self, start: int, stop: int) -> set[str]:
        return {
            x
            for one in self.askings.values()
            for part in one.question.items[start + 1 : stop + 1]
            for x in part.variables()
        }

    def _asking(self, form: Form) -> Asking | None:
        is_negated = form.head == "Not" and len(form.items) == 2
        fact = form.items[1] if is_negated else form
        if (signature := SIGNATURES.get(fact.head or "")) is None:
            return None
        given = [*fact.items[1 : 1 + signature.variables + signature.numbers]]
        variables, numbers, results = (
            given[: signature.variables],
            given[signature.variables :],
            fact.items[1 + len(given) :],
        )
        about = (self._key, self._subject) if signature.needs_subject else ('""', listed("Nothing"))
        name = quoted(f"{NEGATION if is_negated else ''}{fact.head}")
        question = listed("Question", name, *about, *[*variables, listed("NoLoop")][:2], *_two(numbers))
        return Asking(question, listed("Answer", question, *_two(results)), listed("", *results).variables())

    def text(self, count: int | None = None) -> str:
        """Of the first few premises, or of all."""
        forms = [self.askings[at].answer if at in self.askings else x for at, x in enumerate(self.premises[:count])]
        return " ".join(map(str, [*self.preamble, *forms]))

    def raising(self) -> Iterator[tuple[str, str]]:
        """The query and the actions of each rule that raises questions. Some need the answers to others first."""
        waiting = dict(self.askings)
        while waiting:
            unknown: set[str] = set()
            ready, known = [], list(self.preamble)
            for at, form in enumerate(self.premises):
                if at in waiting:
                    ready += [at] if unknown.isdisjoint(waiting[at].question.variables()) else []
                    unknown |= waiting[at].results - listed("", *known).variables()
                elif at in self.askings:
                    known.append(self.askings[at].answer)
                elif unknown.isdisjoint(form.variables()):
                    known.append(form)
                else:
                    unknown |= form.variables() - listed("", *known).variables()
            yield " ".join(map(str, known)), " ".join(str(waiting.pop(at).question) for at in ready)


def _two(numbers: Sequence[Form]) -> list[Form]:
    return [*numbers, Form("0"), Form("0")][:2]


def _subject(rule: Rule) -> tuple[str, Form | str]:
    """The variable of the matched statement, and its loop's name if it has one."""
    patterns = rule.patterns
    rewritten = [
        str(x.items[1]) for x in rule.actions if x.head == "union" and any(y.head == "By" for y in x.items[2:])
    ]
    matched = [name for name, pattern in patterns.items() if pattern.head in STATEMENTS]
    subject = next(iter([*rewritten, *matched]), _ROOT)
    pattern = patterns.get(subject)
    return subject, pattern.items[1] if pattern and pattern.head == "For" and len(pattern.items) > 1 else '""'


def egglog_rules(rule: Rule, name: str) -> Iterator[tuple[str, str | None]]:
    """The rule under this name, and those that raise its questions and offer it its trials, each with its stage."""
    premises = [premise.form for premise in rule.premises]
    gate = [listed("Enabled", quoted(rule.family))] if rule.name and rule.offer is None else []
    yield from ((x, None) for x in _with_questions(Query(rule, [*gate, *premises]), rule.actions, name))
    if (offer := rule.offer) is None:
        return
    patterns = [x.form for x in rule.premises if x.role == "pattern" and x.form is not offer]
    # Where the rule would not bother, no value is worth working out.
    arguments = offer.items[3].variables() if len(offer.items) == 4 else set()
    patterns += [x.form for x in rule.premises if x.role == "prunes" and arguments.isdisjoint(x.form.variables())]
    searched = [listed("Searched", x.items[2]) for x in rule.patterns.values() if x.head == "For" and len(x.items) > 2]
    for number, trial in enumerate(rule.trials, 1):
        trying = listed("Trying", quoted(rule.family), quoted(trial.stage))
        # A pattern that uses the step's arguments, or what is worked out from them, has to wait for them.
        given = listed("", *(x for x in trial.premises if x.head in SIGNATURES)).variables() & arguments
        early, late = list[Form](), list[Form]()
        for pattern in patterns:
            (early if given.isdisjoint(pattern.variables()) else late).append(pattern)
            given |= listed("", *late).variables() - listed("", *early).variables()
        query = Query(rule, [trying, *early, *searched, *trial.premises, *late])
        yield from ((x, trial.stage) for x in _with_questions(query, [offer], f"{name} try {number}"))


def _with_questions(query: Query, actions: Iterable[Form], name: str) -> Iterator[str]:
    yield f"(rule ({query.text()}) ({' '.join(map(str, actions))}) :name {quoted(name)})"
    for number, (premises, questions) in enumerate(query.raising(), 1):
        yield f"(rule ({premises}) ({questions}) :name {quoted(f'{name} question {number}')})"
