"""Runs the rules on one region in egglog, and answers their questions between rounds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from egglog import bindings

from eqloop.egraph.agenda import Agenda
from eqloop.egraph.facts import FACTS, Facts, Question
from eqloop.egraph.queries import NEGATION, egglog_rules
from eqloop.egraph.readback import Tables, UnfinishedError
from eqloop.egraph.rulebook import Rulebook
from eqloop.egraph.rules import Declaration, Rule
from eqloop.egraph.sexpr import quoted
from eqloop.egraph.spelling import root_program
from eqloop.egraph.terms import Term
from eqloop.egraph.wellformed import require_well_formed
from eqloop.mlir.source import EqloopError, Place

NODE_LIMIT = 100_000
_MOST_ROUNDS = 600
_PUSHES_PER_GRAPH = 100  # egglog keeps some memory after each pop, and gets slower with it
_FORMS_PER_PARSE = 40  # egglog 13 parses in quadratic time and memory
_GRANTS_PER_RULE = 100  # one list of actions is compiled once, but in quadratic time
# An e-class has no name that a command could use. So new questions are lined up, and answered by their positions.
_QUEUE = """(ruleset queue)
(rule ((Waiting q fact key) (= batch (Batch)))
      ((set (Queue batch fact key) (vec-of q)) (delete (Waiting q fact key))) :ruleset queue)
(ruleset grants)
(rule ((Granted batch fact key at k l) (= q (vec-get (Queue batch fact key) at))) ((Answer q k l)) :ruleset grants)"""
_Group: TypeAlias = tuple[frozenset[str], str | None]  # the rules that need it, if not all do, and a trial's stage


@dataclass(frozen=True)
class Saturation:
    root: Term
    saturated: bool  # or else stopped at the limit
    nodes: int
    rounds: int
    matches: Counter[str]  # by rule name

    @property
    def stop_reason(self) -> str:
        outcome = "saturated" if self.saturated else "stopped at the node limit"
        return f"{outcome} with {self.nodes} nodes after {self.rounds} rounds"


class Engine:
    """One e-graph with the rules loaded. Each region is pushed on it and popped again."""

    def __init__(self, rulebook: Rulebook) -> None:
        self.rulebook = rulebook
        self._declarations: list[tuple[Place, str]] = []
        self._waiting: dict[_Group, list[tuple[Place, str]]] = {}
        for command, form, stage in self.program():
            if isinstance(command, Declaration):
                self._declarations.append((command.place, form))
            else:
                self._waiting.setdefault((rulebook.owners(command), stage), []).append((command.place, form))
        self._begin_anew()
        # A mistake in a user's rule is reported at once.
        for group in list(self._waiting) if rulebook.loaded else ():
            self._ruleset(group)

    def _begin_anew(self) -> None:
        self.graph, self._pushes = bindings.EGraph(), 0
        self._rulesets: dict[_Group, str] = {}
        for place, form in self._declarations:
            with self._reported(place):
                self.run(form)
        self.run(_QUEUE)

    def program(self) -> Iterator[tuple[Declaration | Rule, str, str | None]]:
        """Each of egglog's commands, with what it comes from, and the stage if it is part of a trial."""
        for number, command in enumerate(self.rulebook.commands):
            if isinstance(command, Declaration):
                yield command, str(command.form), None
            else:
                yield from ((command, *x) for x in egglog_rules(command, command.name or f"helper {number}"))

    def _ruleset(self, group: _Group) -> str:
        if group not in self._rulesets:
            name = self._rulesets[group] = f"group-{len(self._rulesets)}"
            self.run(f"(ruleset {name})")
            for place, form in self._waiting[group]:
                with self._reported(place):
                    self.run(f"{form.removesuffix(')')} :ruleset {name})")
        return self._rulesets[group]

    def push(self, agenda: Agenda) -> None:
        """Until the next pop, the ruleset `active` has the rules that can match. Others would slow each round."""
        if self._pushes == _PUSHES_PER_GRAPH:
            self._begin_anew()
        self._pushes += 1
        tried = agenda.tried(self.rulebook)
        rules = {step.rule for step in agenda.steps} | {rule for rule, _ in tried}
        active = [
            self._ruleset((owners, stage))
            for owners, stage in self._waiting
            if (not owners or not rules.isdisjoint(owners)) and (stage is None or stage in agenda.stages)
        ]
        self.run("(push)", f"(unstable-combined-ruleset active {' '.join(active)})")

    def run(self, *forms: str) -> None:
        for start in range(0, len(forms), _FORMS_PER_PARSE):
            self.graph.run_program(*self.graph.parse_program("\n".join(forms[start : start + _FORMS_PER_PARSE])))

    @contextmanager
    def _reported(self, place: Place | None) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # egglog 13 reports some mistakes in rules by panicking.
            if not isinstance(error, bindings.EggSmolError) and type(error).__name__ != "PanicException":
                raise
            engine_for.cache_clear()
            # Its own places are in the text that it was given, not in the user's file.
            message = " ".join(re.sub(r"(?m)^In \d+:.*|In \d+:\d+-\d+: ", "", str(error)).split())
            raise EqloopError(f"egglog: {message}", place or self.rulebook.blame(message)) from None

    @contextmanager
    def saturated(self, facts: Facts, agenda: Agenda, node_limit: int = NODE_LIMIT) -> Iterator[Saturation]:
        """The e-graph stays as it is for the length of the `with` block."""
        self._facts, self._agenda, self._batch = facts, agenda, 0
        self._settled: set[tuple[int, str, str, int]] = set()
        self.push(agenda)
        try:
            with self._reported(None):
                start = agenda.outline.loops if agenda.outline else facts.source
                self.run(*root_program(facts.analysis, start), *agenda.program(self.rulebook))
                saturation = self.run_to_rest("active", node_limit)
            if self.rulebook.loaded:
                require_well_formed(saturation.root, facts.region, self.rulebook)
            yield replace(saturation, root=agenda.outline.around(saturation.root)) if agenda.outline else saturation
        finally:
            self.run("(pop)")

    def saturate(self, facts: Facts, agenda: Agenda, node_limit: int = NODE_LIMIT) -> Saturation:
        with self.saturated(facts, agenda, node_limit) as saturation:
            return saturation

    def run_to_rest(self, ruleset: str, node_limit: int = NODE_LIMIT) -> Saturation:
        matches: Counter[str] = Counter()
        step = self.graph.parse_program(f"(run {ruleset} 1) (print-size)")
        rounds, nodes, changed, tables = 0, 0, True, None
        # egglog 13 ignores node limits and signals while it runs, so it goes a round at a time.
        while changed and nodes <= node_limit and rounds < _MOST_ROUNDS:
            ran, sizes = self.graph.run_program(*step)
            assert isinstance(ran, bindings.RunScheduleOutput) and isinstance(sizes, bindings.PrintAllFunctionsSize)
            report = ran.report  # each use copies it
            matches.update(report.num_matches_per_rule)
            rounds, nodes, changed = rounds + 1, sum(size for _, size in sizes.sizes), report.updated
            if not changed:
                self._batch += 1
                self.run(f"(set (Batch) {self._batch})", "(run queue 1)")
                tables = Tables(self.graph)
                changed = self._answer(tables)
        named = Counter({rule.name: matches[rule.name] for rule in self.rulebook.rules})
        root = (Tables(self.graph) if changed or tables is None else tables).root()
        return Saturation(root, not changed, nodes, rounds, named)

    def _answer(self, tables: Tables) -> bool:
        """Whether any question got a yes."""
        grants = []
        for batch, fact, key, questions in tables.queues():
            for at, eclass in enumerate(questions):
                if (batch, fact, key, at) in self._settled:
                    continue
                try:
                    question = tables.question(eclass)
                except UnfinishedError:
                    continue  # its subject waits for another answer
                self._settled.add((batch, fact, key, at))
                if self.rulebook.loaded and question.subject is not None:
                    require_well_formed(question.subject, self._facts.region, self.rulebook)
                for results in self._results(question):
                    numbers = " ".join(map(str, (*results, 0, 0)[:2]))
                    grants.append(f"(Granted {batch} {quoted(fact)} {quoted(key)} {at} {numbers})")
        for start in range(0, len(grants), _GRANTS_PER_RULE):
            self.run(f"(rule () ({' '.join(grants[start : start + _GRANTS_PER_RULE])}) :ruleset grants)")
        self.run(*(["(run grants 2)"] if grants else []))
        return bool(grants)

    def _results(self, question: Question) -> Sequence[tuple[int, ...]]:
        if question.fact.startswith(NEGATION):
            return [] if self._results(question._replace(fact=question.fact.removeprefix(NEGATION))) else [()]
        if question.fact in FACTS:
            return self._facts.results(question)
        return self._agenda.suggest(question)


@lru_cache(maxsize=4)
def engine_for(rulebook: Rulebook) -> Engine:
    return Engine(rulebook)
