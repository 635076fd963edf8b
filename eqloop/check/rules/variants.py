"""Picks variants out of an e-graph, and checks them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from random import Random

from eqloop.check.rules.subjects import FaultError, Subject
from eqloop.cost.growth import expanded_ops
from eqloop.egraph.rulebook import Rulebook
from eqloop.egraph.terms import By, Choice, Step, Term, map_children, plain, steps_of
from eqloop.emit.style import Style
from eqloop.mlir.source import EqloopError
from eqloop.proof.prover import prove
from eqloop.search.schedule import apply_steps, format_schedule, parse_schedule
from eqloop.search.space import choices_in, resolve

NODE_LIMIT = 20_000
_MOST_OPS = 700
_MOST_CHOICES = 400


def taking(root: Term, rule: str) -> Iterator[tuple[Step, Term]]:
    """For each place where the rule fired: its step, and the variant that takes it and only what leads there."""
    pending: list[tuple[Choice, dict[Choice, Term]]] = [(choice, {}) for choice in choices_in(root)]
    seen = {choice for choice, _ in pending}
    for choice, path in pending:
        for form in choice.forms:
            chosen = {**path, choice: form}
            if isinstance(form, By) and form.step.rule == rule:
                yield form.step, _built(root, chosen)
            for inner in choices_in(form):
                if inner not in seen and len(seen) < _MOST_CHOICES:
                    seen.add(inner)
                    pending.append((inner, chosen))


def _built(term: Term, chosen: Mapping[Choice, Term]) -> Term:
    return resolve(term, lambda choice: _built(chosen[choice], chosen) if choice in chosen else plain(choice))


def random_variant(term: Term, random: Random, most_steps: int = 7) -> Term:
    """Each rule is as likely as another at each choice, however many forms it has made there."""

    @cache  # a body that a remainder repeats takes one form
    def choose(choice: Choice) -> Term:
        nonlocal most_steps
        rules = [form.step.rule if isinstance(form, By) else "" for form in choice.forms]
        rule = random.choice(list(dict.fromkeys(rules))) if most_steps > 0 else ""
        most_steps -= bool(rule)
        return resolve(random.choice([x for x, name in zip(choice.forms, rules, strict=True) if name == rule]), choose)

    return resolve(term, choose)


def undone(term: Term, step: Step) -> Term:
    """The rule's left side. It keeps the step's mark, and so is emitted anew and not copied from the source."""
    if isinstance(term, By) and term.step == step:
        return replace(term, body=plain(term.before))
    return map_children(term, lambda child: undone(child, step))


def is_small(subject: Subject, variant: Term) -> bool:
    return subject.facts is not None and expanded_ops(subject.facts.region, variant) <= _MOST_OPS


@dataclass(frozen=True)
class Recipe:
    """Makes a variant again, also of a smaller program."""

    rulebook: Rulebook
    steps: tuple[Step, ...]
    style: Style
    left_of: Step | None = None

    @property
    def schedule(self) -> str:
        return format_schedule(self.steps, self.rulebook)

    def variant(self, subject: Subject) -> Term:
        assert subject.facts is not None
        term = apply_steps(subject.facts, parse_schedule(self.schedule, self.rulebook), self.rulebook, NODE_LIMIT).term
        return term if self.left_of is None else undone(term, self.left_of)

    def __call__(self, subject: Subject) -> int:
        if subject.facts is None or not steps_of(variant := self.variant(subject)):
            return 0
        proof = prove(subject.facts.analysis, variant)
        return 0 if proof.is_about_copies else subject.judge(subject.emit(variant, self.style), self.style, proof)

    def check_replay(self, subject: Subject, text: str) -> None:
        """The schedule's text must select the variant that it was read off."""
        try:
            replayed = subject.emit(self.variant(subject), self.style)
        except EqloopError as error:
            raise FaultError(f"the schedule cannot be replayed: {error.message}", None, text) from error
        if replayed != text:
            raise FaultError("the schedule replays to another program", None, text)
