"""Plans a check of the rules, and runs it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from eqloop.check.rules import four_bits
from eqloop.check.rules.campaigns import Campaign, FailingError
from eqloop.check.rules.report import Counterexample, Row, RuleReport
from eqloop.check.rules.shrinking import Failing, shrink
from eqloop.check.rules.subjects import Subject
from eqloop.check.rules.users_programs import UsersSubject, subjects_in
from eqloop.check.rules.variants import Recipe
from eqloop.egraph.engine import engine_for
from eqloop.egraph.rulebook import Rulebook, built_in_rules, rulebook_with
from eqloop.egraph.rules import Rule
from eqloop.mlir.source import EqloopError, Source

DEFAULT_EXAMPLES = 5000
# Shares of the cases. A built-in rule has one.
_USERS_SHARES, _COMPOSITION_SHARES, _ANALYSIS_SHARES = 4, 5, 2
_BARREN_PROGRAMS = 600  # in a row without a case, after which a rule is given up
_PATIENCE_WITH_MUTANTS = 10  # they differ from their rules on few programs
_CASES_OF_A_MUTANT = 20_000
_ATTEMPTS_ON_USERS = 3  # of each row, on each nest of the user's programs
_ROW_PROGRESS = 100


@dataclass(frozen=True)
class _Task:
    row: Row
    work: Iterator[float]  # does a little more at each step, and gives the share that is done


def check_rules(
    load: Sequence[Source] = (),
    *,
    examples: int = DEFAULT_EXAMPLES,
    seed: int = 0,
    mutate: bool = False,
    rules: Sequence[str] | None = None,
    on: Sequence[Source] = (),
    progress: Callable[[int, int], None] | None = None,
) -> RuleReport:
    """Checks the built-in rules and those of the loaded files, on about `examples` random cases in all.

    `rules` names the only rules to check, and `on` has programs to try ahead of the generated ones. With `mutate`,
    each side condition is dropped in turn instead, and a counterexample must be found.
    Raises EqloopError if a rule file is broken.
    """
    if examples < 1:
        raise EqloopError("the number of examples must be at least 1")
    book = rulebook_with(tuple(load))
    engine_for(book)
    book.require(rules or ())
    given = [subject for source in on for subject in subjects_in(source)] * _ATTEMPTS_ON_USERS
    chosen = [rule for rule in book.rules if rules is None or rule.family in rules]
    tasks = list(
        _mutants(book, chosen, given, seed) if mutate else _checks(book, chosen, given, rules is None, examples, seed)
    )
    if not tasks:
        raise EqloopError("there is no rule to check" + ", or none with a side condition" * mutate)
    for number, task in enumerate(tasks):
        try:
            for share in task.work:
                if progress is not None:
                    progress(int((number + min(share, 1)) * _ROW_PROGRESS), len(tasks) * _ROW_PROGRESS)
        except FailingError as error:
            is_kept = mutate or isinstance(error.failing.subject, UsersSubject)
            task.row.counterexample = _counterexample(error.failing if is_kept else shrink(error.failing))
    return RuleReport(tuple(task.row for task in tasks))


def _checks(
    book: Rulebook, chosen: list[Rule], given: Sequence[Subject], everything: bool, examples: int, seed: int
) -> Iterator[_Task]:
    shares = [_USERS_SHARES if rule.family in book.loaded_names else 1 for rule in chosen]
    total = sum(shares) + (2 * _COMPOSITION_SHARES + 2 * _ANALYSIS_SHARES) * everything
    for rule, share in zip(chosen, shares, strict=True):
        campaign = Campaign(Row(rule.name), book.alone(rule), seed)
        yield _Task(
            campaign.row, _repeat(campaign.row, partial(campaign.try_rule, rule), examples * share / total, given)
        )
    if not everything:
        return
    mixed, claims = Campaign(Row("compositions"), book, seed), Campaign(Row("analyses"), book, seed)
    yield _Task(mixed.row, _repeat(mixed.row, mixed.try_compositions, examples * _COMPOSITION_SHARES / total, given))
    built = Campaign(Row("outlines"), book, seed)
    yield _Task(built.row, _repeat(built.row, built.try_outlines, examples * _COMPOSITION_SHARES / total, given))
    yield _Task(claims.row, _repeat(claims.row, claims.try_claims, examples * _ANALYSIS_SHARES / total))
    normal = Campaign(Row("normal form"), book, seed)
    yield _Task(normal.row, _repeat(normal.row, normal.try_normal_form, examples * _ANALYSIS_SHARES / total, given))
    for name, programs in (("run-time", four_bits.with_run_time_bounds), ("constant", four_bits.with_constant_bounds)):
        campaign = Campaign(Row(f"4-bit loops, {name} bounds"), built_in_rules(), seed)
        yield _Task(campaign.row, _exhaust(campaign, list(programs())))


def _mutants(book: Rulebook, chosen: list[Rule], given: Sequence[Subject], seed: int) -> Iterator[_Task]:
    for rule in chosen:
        alone = book.alone(rule)
        for premise in rule.conditions:
            row = Row(f"{rule.name} without {premise.form}", is_mutant=True)
            campaign = Campaign(row, alone.without(rule, premise), seed, unmutated=alone)
            yield _Task(row, _repeat(row, partial(campaign.try_rule, rule), _CASES_OF_A_MUTANT, given))


def _repeat(row: Row, attempt: Callable[..., None], cases: float, given: Sequence[Subject] = ()) -> Iterator[float]:
    for subject in given:
        attempt(subject)
        yield 0
    barren, cases = 0, cases + row.cases
    while row.cases < cases and barren < _BARREN_PROGRAMS * (_PATIENCE_WITH_MUTANTS if row.is_mutant else 1):
        before = row.cases
        attempt()
        barren = barren + 1 if row.cases == before else 0
        yield row.cases / cases


def _exhaust(campaign: Campaign, programs: list[four_bits.Planned]) -> Iterator[float]:
    total = len(programs)
    while programs:
        campaign.try_schedules(*programs.pop())
        yield 1 - len(programs) / total


def _counterexample(failing: Failing) -> Counterexample:
    fault, schedule = failing.fault, None
    if isinstance(recipe := failing.probe, Recipe):
        style = [name.replace("_", "-") for name, value in vars(recipe.style).items() if value]
        notes = style + [f"the left side of {recipe.left_of}"] * (recipe.left_of is not None)
        schedule = recipe.schedule + f"  [{', '.join(notes)}]" * bool(notes)
    where = f"in {failing.subject.site.place}: " if isinstance(failing.subject, UsersSubject) else ""
    return Counterexample(where + fault.message, failing.subject.text, fault.after, schedule, fault.arguments)
