"""What one saturation is to try. A step is taken only where it is offered, by name or by its rule's own trials."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from eqloop.egraph.arguments import ANYWHERE, WHOLE, spell_arguments
from eqloop.egraph.facts import Question
from eqloop.egraph.outline import Outline
from eqloop.egraph.rulebook import Rulebook
from eqloop.egraph.sexpr import quoted
from eqloop.egraph.terms import Step

# For a question from `facts.SUGGESTIONS`: the values of its results, or one empty tuple for a plain yes.
Suggest: TypeAlias = Callable[[Question], Sequence[tuple[int, ...]]]


@dataclass(frozen=True)
class Agenda:
    steps: Sequence[Step] = ()
    stages: Sequence[str] = ()
    rules: Sequence[str] = ()  # those to try in these stages
    suggest: Suggest = lambda _: ()
    terms: Sequence[str] = ()  # any more to put in the e-graph
    outline: Outline | None = None  # to start from, in place of the source

    def tried(self, rulebook: Rulebook) -> list[tuple[str, str]]:
        return [(rule, stage) for rule in self.rules for stage in rulebook.stages[rule] if stage in self.stages]

    def program(self, rulebook: Rulebook) -> Iterator[str]:
        tried = self.tried(rulebook)
        enabled = {rule for rule, stage in tried if stage == "last"} | {step.rule for step in self.steps}
        yield from (f"(Enabled {quoted(rule)})" for rule in sorted(enabled))
        yield from (f"(Trying {quoted(rule)} {quoted(stage)})" for rule, stage in tried)
        yield from (_offer(x) for x in dict.fromkeys(self.steps) if not self.outline or x not in self.outline.steps)
        yield from self.terms


def _offer(step: Step) -> str:
    subject = f"{quoted(step.rule)} {quoted(step.loop)}"
    if step.arguments == (WHOLE,):
        return f"(OfferedWhole {subject})"
    if step.arguments[1:] == (ANYWHERE,):
        return f"(OfferedAnywhere {subject} {step.arguments[0]})"
    return f"(Offered {subject} {spell_arguments(step.arguments)})"
