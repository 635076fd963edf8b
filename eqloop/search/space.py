"""The variants of a nest: one form for each choice that is reached. Counted, indexed and sampled without listing."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable, Mapping

from eqloop.egraph.terms import By, Choice, Step, Term, children, map_children, steps_of


def choices_in(form: Term) -> list[Choice]:
    """The outermost choices, each once: a body that appears twice takes the same form in both places."""
    found: dict[Choice, None] = {}
    pending, seen = [form], set()
    while pending:
        term = pending.pop()
        if isinstance(term, Choice):
            found[term] = None
        elif id(term) not in seen:
            seen.add(id(term))
            pending += reversed(children(term))
    return list(found)


def steps_in(root: Term) -> set[Step]:
    """Those that some choice offers."""
    seen: set[Choice] = set()
    pending = choices_in(root)
    while pending:
        if (choice := pending.pop()) not in seen:
            seen.add(choice)
            pending += [inner for form in choice.forms for inner in choices_in(form)]
    return {form.step for choice in seen for form in choice.forms if isinstance(form, By)}


def fill(form: Term, chosen: Mapping[Choice, Term]) -> Term:
    return chosen[form] if isinstance(form, Choice) else map_children(form, lambda child: fill(child, chosen))


def resolve(form: Term, choose: Callable[[Choice], Term]) -> Term:
    return fill(form, {choice: choose(choice) for choice in choices_in(form)})


class Space:
    def __init__(self, root: Term) -> None:
        self.root = root
        self._counts: dict[Choice, list[int]] = {}

    def count(self, term: Term | None = None) -> int:
        return math.prod(sum(self._by_form(choice)) for choice in choices_in(term or self.root))

    def _by_form(self, choice: Choice) -> list[int]:
        if choice not in self._counts:
            self._counts[choice] = [self.count(form) for form in choice.forms]
        return self._counts[choice]

    def variant(self, number: int, term: Term | None = None) -> Term:
        """Number 0 is the original."""
        term, chosen = term or self.root, {}
        for choice in choices_in(term):
            number, within = divmod(number, sum(self._by_form(choice)))
            for form, count in zip(choice.forms, self._by_form(choice), strict=True):
                if within < count:
                    chosen[choice] = self.variant(within, form)
                    break
                within -= count
        return fill(term, chosen)

    def sample(self, size: int, seed: int) -> list[Term]:
        """Distinct variants, all equally likely."""
        count, generator = self.count(), random.Random(seed)
        numbers = set(range(count)) if size >= count else set()
        while len(numbers) < min(size, count):
            numbers.add(generator.randrange(count))
        return [self.variant(number) for number in sorted(numbers)]

    def taking(self, steps: Iterable[Step]) -> Term:
        return self.following({step: at for at, step in enumerate(steps)}.get)

    def following(self, position_of: Callable[[Step], int | None]) -> Term:
        """The variant that takes the most steps that have a position, as nearly in order as it can, and no others."""
        best: dict[Choice, Term] = {}

        def rank(term: Term) -> tuple[int, list[int]]:
            positions = [position_of(step) or 0 for step in steps_of(term)]
            return -len(set(positions)), positions

        def choose(choice: Choice) -> Term:
            if choice not in best:
                allowed = [x for x in choice.forms if not isinstance(x, By) or position_of(x.step) is not None]
                best[choice] = min((resolve(form, choose) for form in reversed(allowed)), key=rank)
            return best[choice]

        return resolve(self.root, choose)
