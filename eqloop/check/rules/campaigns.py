"""The rows of a check. Each campaign tries one program after another, and ends at its first fault."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random

from eqloop.check.rules.claims import check_claims
from eqloop.check.rules.generation import LEANINGS, draw_profile, generate
from eqloop.check.rules.integers import IntegerProbe, instances
from eqloop.check.rules.offering import mixed_steps, random_steps
from eqloop.check.rules.report import Row
from eqloop.check.rules.shrinking import Failing
from eqloop.check.rules.subjects import FaultError, Probe, Subject, check_normal_form
from eqloop.check.rules.variants import NODE_LIMIT, Recipe, is_small, random_variant, taking, undone
from eqloop.egraph.agenda import Agenda
from eqloop.egraph.engine import Saturation, engine_for
from eqloop.egraph.facts import Facts
from eqloop.egraph.outline import Outline
from eqloop.egraph.rulebook import Rulebook
from eqloop.egraph.rules import OUTLINING, Rule
from eqloop.egraph.terms import Step, Term, steps_of
from eqloop.emit.style import Style
from eqloop.proof.prover import prove
from eqloop.search.schedule import apply_steps

_INPUTS = 16
_VARIANTS = 4
_AFTER_OTHERS = 0.25  # how often a rule is tried on the loops that other rules have made
_NEAR_MISS = 0.1
_MOST_OUTLINED = 6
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
    def __init__(
        self,
        row: Row,
        rulebook: Rulebook,
        seed: int,
        on_output: Callable[[str], None] | None = None,
        unmutated: Rulebook | None = None,
    ) -> None:
        """`on_output` is shown each emitted program. Of a mutant, only what `unmutated` would not do is checked."""
        self.row = row
        self._rulebook, self._unmutated = rulebook, unmutated
        self._random = Random(f"{seed} {row.name}")
        self._on_output = on_output
        self._tried, self._fired = Counter[str](), dict.fromkeys(LEANINGS, 0.0)  # programs, by their leaning

    def try_rule(self, rule: Rule, subject: Subject | None = None) -> None:
        """Both sides of the rule. Programs lean more and more towards the shapes in which it has fired."""
        weights = [((self._fired[name] + 0.5) / (self._tried[name] + 1)) for name in LEANINGS]
        (leaning,) = self._random.choices(list(LEANINGS), weights)
        self.row.programs += 1
        credit = self._try_rule(rule, subject or self._generated(leaning))
        if subject is None:
            self._tried[leaning] += 1
            self._fired[leaning] += credit

    def _try_rule(self, rule: Rule, subject: Subject) -> float:
        """Gives 1 if there was a variant to check, and less the further the program was from having one."""
        random, facts = self._random, subject.facts
        if facts is None:
            return 0
        term = facts.source
        if random.random() < _AFTER_OTHERS or not rule.makes_steps:
            others = [other for other in self._rulebook.rules if other.family not in self._rulebook.loaded_names]
            offered = mixed_steps(random, facts.region, term, others, 1)
            term = random_variant(self._saturate(facts, Agenda(offered)).root, random, most_steps=2)
        steps = [*steps_of(term), *random_steps(random, facts.region, term, rule)]
        agenda = Agenda(steps, terms=[] if rule.makes_steps else instances(random, facts, rule))
        saturation = self._saturate(facts, agenda)
        self.row.fired += saturation.matches[rule.name]
        if not saturation.matches[rule.name]:
            return 0
        if not rule.makes_steps:
            self._probe(subject, IntegerProbe(self._rulebook, agenda))
            self._check(subject, random_variant(saturation.root, random), Style())
            return 1
        found = [pair for pair in taking(saturation.root, rule.family) if is_small(subject, pair[1])]
        if found and self._unmutated is not None:
            root = engine_for(self._unmutated).saturate(facts, agenda, NODE_LIMIT).root
            usual = {steps_of(variant) for _, variant in taking(root, rule.family)}
            found = [pair for pair in found if steps_of(pair[1]) not in usual]
        for number, (step, variant) in enumerate(random.sample(found, min(len(found), _VARIANTS))):
            style = random.choice(_STYLES)
            if number == 0 and not self.row.is_mutant:
                self._check(subject, variant, style, left_of=step)
            self._check(subject, variant, style)
        return 1 if found else _NEAR_MISS

    def try_compositions(self, subject: Subject | None = None) -> None:
        random, rulebook = self._random, self._rulebook
        subject = subject or self._generated(random.choice(list(LEANINGS)))
        self.row.programs += 1
        if (facts := subject.facts) is None:
            return
        # The second lot of steps is for the loops that the first lot makes.
        first = mixed_steps(random, facts.region, facts.source, rulebook.rules, 2)
        term = random_variant(self._saturate(facts, Agenda(first)).root, random, most_steps=3)
        offered = [*steps_of(term), *mixed_steps(random, facts.region, term, rulebook.rules, 2)]
        root = self._saturate(facts, Agenda(offered)).root
        drawn = {steps_of(x): x for x in (random_variant(root, random) for _ in range(3 * _VARIANTS))}
        variants = [drawn[steps] for steps in sorted(drawn, key=len, reverse=True) if is_small(subject, drawn[steps])]
        for variant in variants[:_VARIANTS]:
            steps, style = steps_of(variant), random.choice(_STYLES)
            self.row.fired += len(steps)
            text = self._check(subject, variant, style)
            # A user's rule can match in several places that one step names.
            if text is not None and rulebook.loaded_names.isdisjoint(step.rule for step in steps):
                recipe = Recipe(rulebook, steps, style)
                with _blaming(subject, recipe):
                    recipe.check_replay(subject, text)

    def try_outlines(self, subject: Subject | None = None) -> None:
        """Steps that are settled one after another, and others on top of those, as a schedule takes them."""
        random, rulebook = self._random, self._rulebook
        subject = subject or self._generated(random.choice([name for name, x in LEANINGS.items() if "kernel" in x]))
        self.row.programs += 1
        if (facts := subject.facts) is None:
            return
        outlining = [x for x in rulebook.rules if not set(rulebook.stages[x.family]).isdisjoint(OUTLINING)]
        outline = Outline(facts.source, facts.source)
        for rules in (*[outlining] * random.randint(1, _MOST_OUTLINED), rulebook.rules):
            offered = mixed_steps(random, facts.region, outline.loops, rules, 3)
            root = self._saturate(facts, Agenda(offered, outline=outline)).root
            drawn = (random_variant(root, random, 1 if rules is outlining else 4) for _ in range(_VARIANTS))
            outline = Outline.of(facts.source, max(drawn, key=lambda variant: len(steps_of(variant))))
        variant = Recipe(rulebook, outline.steps, Style()).variant(subject)
        self.row.fired += len(steps_of(variant))
        self._check(subject, variant, random.choice(_STYLES))

    def try_claims(self) -> None:
        self.row.programs += 1
        self._probe(self._generated(self._random.choice(list(LEANINGS))), check_claims)

    def try_normal_form(self, subject: Subject | None = None) -> None:
        self.row.programs += 1
        subject = subject or self._generated(self._random.choice(("variables", "branches", "lanewise", "anything")))
        self._probe(subject, check_normal_form)
        if self._on_output is not None and subject.facts is not None:
            self._on_output(subject.facts.region.module.source.text)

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

    def _generated(self, leaning: str) -> Subject:
        sample = generate(self._random, draw_profile(self._random, leaning))
        return Subject(sample.text, [sample.draw_arguments(self._random) for _ in range(_INPUTS)])

    def _saturate(self, facts: Facts, agenda: Agenda) -> Saturation:
        return engine_for(self._rulebook).saturate(facts, agenda, NODE_LIMIT)

    def _probe(self, subject: Subject, probe: Probe) -> None:
        with _blaming(subject, probe):
            self.row.cases += probe(subject)

    def _check(
        self, subject: Subject, variant: Term, style: Style, left_of: Step | None = None, any_size: bool = False
    ) -> str | None:
        """Gives the variant's text, unless it is the original, is too large, or is one that `opt` would pass over."""
        if subject.facts is None or not steps_of(variant) or not (any_size or is_small(subject, variant)):
            return None
        term = variant if left_of is None else undone(variant, left_of)
        proof = prove(subject.facts.analysis, term)
        if proof.is_about_copies:
            return None
        self.row.variants += 1
        self.row.proven += proof.status == "proven"
        with _blaming(subject, Recipe(self._rulebook, steps_of(variant), style, left_of)):
            text = subject.emit(term, style)
            if self._on_output is not None:
                self._on_output(text)
            self.row.cases += subject.judge(text, style, proof)
        return text


@contextmanager
def _blaming(subject: Subject, probe: Probe) -> Iterator[None]:
    try:
        yield
    except FaultError as fault:
        raise FailingError(Failing(subject, probe, fault)) from fault
