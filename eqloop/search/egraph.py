"""Runs the rules on one nest in egglog."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from egglog import bindings

from eqloop.mlir.source import EqloopError, Place
from eqloop.search.facts import RELATIONS, Facts
from eqloop.search.offers import Offer
from eqloop.search.readback import Tables
from eqloop.search.rulebook import BUILT_IN, Rulebook
from eqloop.search.terms import Term
from eqloop.search.wellformed import require_well_formed

NODE_LIMIT = 100_000
_MOST_ROUNDS = 300
_FORMS_PER_PARSE = 40  # egglog 13 parses in quadratic time and memory
_IMPLIED = {"vectorize": {"Maskable", "Unmaskable"}}  # by the clauses that finish a rule's work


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
    """One e-graph with the rules loaded. Each nest is pushed on it and popped again."""

    def __init__(self, rulebook: Rulebook) -> None:
        self.rulebook = rulebook
        self.graph = bindings.EGraph()
        for command in rulebook.commands:
            with self._reported(command.place):
                self.run(command.text)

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

    def nest_program(self, facts: Facts, offers: Iterable[Offer]) -> list[str]:
        offers = list(dict.fromkeys(offers))
        offered = {offer.rule for offer in offers}
        relations = set().union(*(_IMPLIED.get(rule, set()) for rule in offered))
        for command in self.rulebook.rules:
            if command.family not in BUILT_IN:
                relations |= set(RELATIONS)
            elif command.family in offered:
                relations |= {premise.form.head or "" for premise in command.premises}
        return [*facts.text(relations), *(offer.fact for offer in offers)]

    @contextmanager
    def saturated(self, facts: Facts, offers: Iterable[Offer], node_limit: int = NODE_LIMIT) -> Iterator[Saturation]:
        """The e-graph stays as it is for the length of the `with` block."""
        program = self.nest_program(facts, offers)
        self.run("(push)")
        try:
            with self._reported(None):
                # One action list is compiled once, where separate commands would each be compiled.
                self.run(f"(rule () ({' '.join(program)}))") if len(program) < 200 else self.run(*program)
                saturation = self._saturate(node_limit)
            if self.rulebook.loaded:
                require_well_formed(saturation.root, facts.nest, self.rulebook)
            yield saturation
        finally:
            self.run("(pop)")

    def saturate(self, facts: Facts, offers: Iterable[Offer], node_limit: int = NODE_LIMIT) -> Saturation:
        with self.saturated(facts, offers, node_limit) as saturation:
            return saturation

    def _saturate(self, node_limit: int) -> Saturation:
        matches: Counter[str] = Counter()
        step = self.graph.parse_program("(run 1) (print-size)")
        rounds, nodes, changed = 0, 0, True
        # egglog 13 ignores node limits and signals while it runs, so it goes a round at a time.
        while changed and nodes <= node_limit and rounds < _MOST_ROUNDS:
            ran, sizes = self.graph.run_program(*step)
            assert isinstance(ran, bindings.RunScheduleOutput) and isinstance(sizes, bindings.PrintAllFunctionsSize)
            matches.update(ran.report.num_matches_per_rule)
            rounds, nodes, changed = rounds + 1, sum(size for _, size in sizes.sizes), ran.report.updated
        named = Counter({rule.name: matches[rule.name] for rule in self.rulebook.rules})
        return Saturation(Tables(self.graph).root(), not changed, nodes, rounds, named)


@lru_cache(maxsize=4)
def engine_for(rulebook: Rulebook) -> Engine:
    return Engine(rulebook)
