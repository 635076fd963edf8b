"""The rows of a check. Each campaign tries one program after another, and ends at its first fault."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random

from eqloop.check.rules.claims import check_claims
from eqloop.check.rules.generation import Taste, draw_taste, generate, lean_anywhere
from eqloop.check.rules.integers import IntegerProbe, instances
from eqloop.check.rules.offering import mixed_offers, offers_for, users_offers
from eqloop.check.rules.report import Row
from eqloop.check.rules.shrinking import Failing
from eqloop.check.rules.subjects import FaultError, Probe, Subject
from eqloop.check.rules.variants import NODE_LIMIT, Recipe, is_small, random_variant, taking, undone
from eqloop.emit.replacement import Style
from eqloop.search.egraph import Saturation, engine_for
from eqloop.search.offers import Offer
from eqloop.search.rulebook import BUILT_IN, Rule, Rulebook
from eqloop.search.schedule import apply_steps
from eqloop.search.terms import Step, Term, steps_of

_INPUTS = 16
_VARIANTS = 4
_STYLES = (
    *[Style()] * 4,
    Style(assume_no_alias=True),
    Style(literal=True),
    Style(annotate=True, literal=True),
    Style(assume_no_alias=True, annotate=True),
)


class FailingError(Exception):
    def __init__(self, failing: Failing) -> None:
        self.failing = failing


class Campaign:
    def __init__(self, row: Row, rulebook: Rulebook, seed: int, on_output: Callable[[str], None] | None = None) -> None:
        """`on_output` is shown each emitted program."""
        self.row = row
        self._rulebook = rulebook
        self._random = Random(f"{seed} {row.name}")
        self._on_output = on_output

    def try_rule(self, rule: Rule) -> None:
        """Both sides of the rule, with no other step but those that it needs in order to match."""
        random, built_in = self._random, rule.family in BUILT_IN
        subject = self._subject(draw_taste(random, rule.family) if built_in else lean_anywhere(random))
        if subject.facts is None:
            return
        nest = subject.facts.nest
        if built_in:
            offers = offers_for(random, nest, rule.family)
            # It also asks for the facts of a loop's parts, which only fission makes.
            offers += offers_for(random, nest, "fission") if rule.family == "vectorize" else []
        else:
            offers = users_offers(random, nest, rule)
            offers += mixed_offers(random, nest, 1) if random.random() < 0.4 or not rule.makes_steps else []
            offers += [] if rule.makes_steps else instances(random, subject.facts, rule)
        saturation = self._saturate(subject, offers)
        self.row.fired += saturation.matches[rule.name]
        if not saturation.matches[rule.name]:
            return
        if not rule.makes_steps:
            self._probe(subject, IntegerProbe(self._rulebook, tuple(offers)))
            self._check(subject, random_variant(saturation.root, random), Style())
            return
        found = [pair for pair in taking(saturation.root, rule.family) if is_small(subject, pair[1])]
        for number, (step, variant) in enumerate(random.sample(found, min(len(found), _VARIANTS))):
            style = random.choice(_STYLES)
            if number == 0 and not self.row.is_mutant:
                self._check(subject, variant, style, left_of=step)
            self._check(subject, variant, style)

    def try_compositions(self) -> None:
        random, subject = self._random, self._subject(lean_anywhere(self._random))
        if subject.facts is None or not subject.expected:
            return
        offers = mixed_offers(random, subject.facts.nest, 3)
        for rule in self._rulebook.rules:
            offers += users_offers(random, subject.facts.nest, rule) if rule.family not in BUILT_IN else []
        root = self._saturate(subject, offers).root
        drawn = {steps_of(x): x for x in (random_variant(root, random) for _ in range(3 * _VARIANTS))}
        variants = [drawn[steps] for steps in sorted(drawn, key=len, reverse=True) if is_small(subject, drawn[steps])]
        for variant in variants[:_VARIANTS]:
            steps, style = steps_of(variant), random.choice(_STYLES)
            self.row.fired += len(steps)
            text = self._check(subject, variant, style)
            # A user's rule can match in several places that one step names.
            if text is not None and all(step.rule in BUILT_IN for step in steps):
                recipe = Recipe(self._rulebook, steps, style)
                with _blaming(subject, recipe):
                    recipe.check_replay(subject, text)

    def try_claims(self) -> None:
        self._probe(self._subject(draw_taste(self._random)), check_claims)

    def try_schedules(self, subject: Subject, schedules: Sequence[tuple[Step, ...]]) -> None:
        """Every step must apply, or the loop that it was for would go unchecked."""
        assert subject.facts is not None
        self.row.programs += 1
        self._probe(subject, check_claims)
        for steps in schedules:
            applied = apply_steps(subject.facts, steps, self._rulebook)
            self.row.fired += len(steps) - len(applied.refused)
            self._check(subject, applied.term, Style(), any_size=True)
            for step, reason in applied.refused.items():
                fault = FaultError(f"{step} was refused: {reason}")
                raise FailingError(Failing(subject, Recipe(self._rulebook, steps, Style()), fault))

    def _subject(self, taste: Taste) -> Subject:
        self.row.programs += 1
        sample = generate(self._random, taste)
        return Subject(sample.text, [sample.draw_arguments(self._random) for _ in range(_INPUTS)])

    def _saturate(self, subject: Subject, offers: list[Offer]) -> Saturation:
        assert subject.facts is not None
        return engine_for(self._rulebook).saturate(subject.facts, offers, NODE_LIMIT)

    def _probe(self, subject: Subject, probe: Probe) -> None:
        with _blaming(subject, probe):
            self.row.cases += probe(subject)

    def _check(
        self, subject: Subject, variant: Term, style: Style, left_of: Step | None = None, any_size: bool = False
    ) -> str | None:
        """Gives the variant's text, unless it is the original or too large."""
        if not steps_of(variant) or not (any_size or is_small(subject, variant)):
            return None
        self.row.variants += 1
        with _blaming(subject, Recipe(self._rulebook, steps_of(variant), style, left_of)):
            text = subject.emit(variant if left_of is None else undone(variant, left_of), style)
            if self._on_output is not None:
                self._on_output(text)
            self.row.cases += subject.compare(text, style)
        return text


@contextmanager
def _blaming(subject: Subject, probe: Probe) -> Iterator[None]:
    try:
        yield
    except FaultError as fault:
        raise FailingError(Failing(subject, probe, fault)) from fault
