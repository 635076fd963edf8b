"""A rule, as its file states it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from eqloop.egraph.sexpr import Form
from eqloop.mlir.source import Place

# The stages of automatic selection, in order. docs/writing-rules.md says what each is for.
STAGES = (
    *("joining", "storage", "splitting", "order", "vectors", "registers", "short-loops", "caches"),
    *("skewing", "packing", "freeing", "sharing", "threads", "last", "complete", "size"),
)
OUTLINING = ("joining", "storage", "splitting", "skewing", "packing")  # their steps are settled ahead of the others
STATEMENTS = ("For", "Unrolled", "Jammed", "Vector", "Let", "Seq", "Statements", "Slice")


@dataclass(frozen=True)
class Premise:
    """One fact of a rule's query."""

    form: Form
    role: str  # "pattern", which binds variables; "condition"; or "prunes", a condition that only saves work
    message: str  # what to say when it fails; {loop} is the step's loop, and {0} and {1} are its arguments


class Trial(NamedTuple):
    """What is worth trying in one stage: premises that give the step's arguments their values."""

    stage: str
    premises: tuple[Form, ...]


@dataclass(frozen=True)
class Rule:
    name: str  # `unroll`, or `unroll/empty` for a further clause of it; empty for a helper
    premises: tuple[Premise, ...]
    actions: tuple[Form, ...]
    place: Place
    arguments: tuple[str, ...] | None = None  # their kinds, if it declares them
    chains: bool = False  # its last argument may be repeated, for a step on the loop that the one before has joined
    trials: tuple[Trial, ...] = ()

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]

    @property
    def conditions(self) -> list[Premise]:
        return [premise for premise in self.premises if premise.role == "condition"]

    @property
    def offer(self) -> Form | None:
        """The premise that gives it its step. A rule without one fires wherever it matches."""
        return next((premise.form for premise in self.premises if premise.form.head == "Offered"), None)

    @property
    def makes_steps(self) -> bool:
        """False for a rule about integers."""
        return any(part.head == "By" for action in self.actions for part in action.walk())

    @property
    def patterns(self) -> dict[str, Form]:
        """What each `(= name pattern)` matches."""
        forms = (premise.form for premise in self.premises)
        return {str(form.items[1]): form.items[2] for form in forms if form.head == "=" and len(form.items) == 3}


@dataclass(frozen=True)
class Declaration:
    """Any other command of a rule file."""

    form: Form
    place: Place
