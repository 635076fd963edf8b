"""The term language of rules/language.egg, as Python values."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import is_
from typing import NamedTuple, TypeAlias, TypeVar

STATEMENTS_PER_RUN = 2**20  # rules/structure.egg numbers a statement as run * this + its place in the run
MASK_BITS = 63
_Member = TypeVar("_Member")


class Int(NamedTuple):
    kind: str  # the constructor's name; a Num is a plain int instead
    operands: tuple[Expr | Var | str, ...]


Expr: TypeAlias = int | Int


class Range(NamedTuple):
    first: Expr
    trips: Expr
    step: Expr


class Var(NamedTuple):
    kind: str
    loops: tuple[str, ...]  # the source loops that it stands for, outermost first
    parts: tuple[Var, ...] = ()
    ranges: tuple[Range, ...] = ()

    @property
    def counts(self) -> bool:
        """Whether it counts iterations, as opposed to taking values of a source loop's index."""
        return self.parts[0].counts if self.kind == "Blocks" else self.kind != "Index"

    @property
    def members(self) -> list[Var]:
        """Of a set of loops; any other variable is its own only member."""
        return [x for part in self.parts for x in part.members] if self.kind in ("Both", "NoLoop") else [self]

    def holds(self, kind: str) -> bool:
        return self.kind == kind or any(part.holds(kind) for part in self.parts)


@dataclass(frozen=True, eq=False, slots=True)
class For:
    name: str
    var: Var
    range: Range
    body: Term
    stage: str = "Open"

    @property
    def is_forked(self) -> bool:
        return self.stage == "Forked"


@dataclass(frozen=True, eq=False, slots=True)
class Unrolled:
    var: Var
    range: Range
    body: Term


@dataclass(frozen=True, eq=False, slots=True)
class Jammed:
    var: Var
    range: Range
    body: Term


@dataclass(frozen=True, eq=False, slots=True)
class Vector:
    var: Var
    range: Range
    lanes: int
    body: Term


@dataclass(frozen=True, eq=False, slots=True)
class Let:
    var: Var
    value: Expr
    body: Term


@dataclass(frozen=True, eq=False, slots=True)
class Apart:
    body: Term


@dataclass(frozen=True, eq=False, slots=True)
class Local:
    """Each run of the body keeps its part of some arrays in small buffers."""

    mask: int  # a bit for each of the region's temporaries and workspaces
    body: Term
    written: Term  # the body before any step; not a child


@dataclass(frozen=True, eq=False, slots=True)
class Packed:
    """Some of the body's loads read a copy that is made just ahead of it."""

    mask: int  # a bit for each of the region's loads
    body: Term
    written: Term  # likewise


@dataclass(frozen=True, eq=False, slots=True)
class Relay:
    """Has buffers, with an element for each value in the range, for what crosses from a Sending to a Receiving."""

    var: Var
    range: Range
    body: Term


@dataclass(frozen=True, eq=False, slots=True)
class Sending:
    var: Var
    body: Term


@dataclass(frozen=True, eq=False, slots=True)
class Receiving:
    var: Var
    body: Term


@dataclass(frozen=True, eq=False, slots=True)
class By:
    step: Step
    body: Term
    before: Term  # the form that the step rewrote; not a child


@dataclass(frozen=True, eq=False, slots=True)
class Seq:
    parts: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class Statements:
    """A run, or some of its statements."""

    run: int
    first: int = 1
    last: int = STATEMENTS_PER_RUN - 1


@dataclass(eq=False, slots=True)
class Choice:
    """An e-class with several forms. The first form is the one that no rule made; the others are `By` terms."""

    forms: list[Term]


Binder: TypeAlias = For | Unrolled | Jammed | Vector
Storage: TypeAlias = Local | Packed | Relay | Sending | Receiving
Term: TypeAlias = Binder | Let | Storage | Apart | By | Seq | Statements | Choice


class Step(NamedTuple):
    rule: str
    loop: str
    arguments: tuple[int | str, ...] = ()

    def __str__(self) -> str:
        return f"{self.rule}({', '.join(str(part) for part in (self.loop, *self.arguments) if part != '')})"


def label(loop: Binder) -> str:
    return f"%{loop.name if isinstance(loop, For) else loop.var.loops[-1]}"


def children(term: Term) -> tuple[Term, ...]:
    """A choice counts as its first form."""
    if isinstance(term, Seq):
        return term.parts
    if isinstance(term, Choice):
        return (term.forms[0],)
    return () if isinstance(term, Statements) else (term.body,)


def walk(term: Term) -> Iterator[Term]:
    pending = [term]
    while pending:
        current = pending.pop()
        yield current
        pending += reversed(children(current))


def map_children(term: Term, change: Callable[[Term], Term]) -> Term:
    """A term whose children stay the same is not copied, so that what is cached for it still counts."""
    if isinstance(term, Seq):
        parts = tuple(map(change, term.parts))
        return term if all(map(is_, parts, term.parts)) else Seq(parts)
    if isinstance(term, Choice):
        return change(term.forms[0])
    if isinstance(term, Statements) or (body := change(term.body)) is term.body:
        return term
    return replace(term, body=body)


def steps_of(term: Term) -> tuple[Step, ...]:
    """The schedule, outermost step first. A remainder repeats its main loop's steps, which are listed once."""
    return tuple(dict.fromkeys(part.step for part in walk(term) if isinstance(part, By)))


def relies_on_check(term: Term) -> bool:
    """Whether it is right only behind the run-time check that memrefs are apart."""
    return any(isinstance(part, Apart) for part in walk(term))


def plain(term: Term) -> Term:
    """The term with every choice at its first form."""
    return map_children(term, plain)


def without_alternatives(variant: Term) -> Term:
    """The same variant, which no longer keeps the whole space alive through its steps."""
    variant = map_children(variant, without_alternatives)
    return replace(variant, before=plain(variant.before)) if isinstance(variant, By) else variant


def chosen_bits(mask: int, members: Sequence[_Member]) -> list[_Member]:
    return [member for at, member in enumerate(members[:MASK_BITS]) if mask >> at & 1]


def mask_of(chosen: Container[_Member], members: Sequence[_Member]) -> int:
    return sum(1 << at for at, member in enumerate(members[:MASK_BITS]) if member in chosen)


def has_kind(expression: Expr | Var | str, kind: str) -> bool:
    return isinstance(expression, Int) and (
        expression.kind == kind or any(has_kind(operand, kind) for operand in expression.operands)
    )


def mentions(expression: Expr | Var | str) -> Iterator[Int]:
    """The First, Trips, Stride and Val terms in an expression."""
    if isinstance(expression, Int):
        if len(expression.operands) == 1:
            yield expression
        else:
            for operand in expression.operands:
                yield from mentions(operand)
