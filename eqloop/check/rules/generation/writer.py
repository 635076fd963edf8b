"""The text of a program as it grows, and the values that are in scope."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from random import Random
from typing import Literal

from eqloop.check.rules.generation.profiles import Profile

UNBOUNDED = 2**63
LONGEST = 9  # the greatest size that a run-time argument gives
# The run-time indices, each with the range that inputs keep it in.
SIZES = {"%n": (-1, LONGEST), "%m": (-1, LONGEST), "%lo": (-2, 3), "%from": (-4, -1), "%to": (0, 3), "%pitch": (1, 16)}


@dataclass(frozen=True)
class Index:
    """A value of type index. Its range only serves to keep most subscripts inside their arrays."""

    name: str
    low: int = -UNBOUNDED
    high: int = UNBOUNDED
    role: Literal["symbol", "dimension", "plain"] = "plain"  # in affine maps

    @property
    def is_small(self) -> bool:
        return self.low >= -4 and self.high <= 2 * LONGEST


@dataclass(frozen=True)
class Buffer:
    name: str
    type: str
    rank: int
    size: int  # of each axis, at least
    pitch: str | None = None  # of a flat array: the run-time distance between its rows


@dataclass(frozen=True)
class Range:
    lower: list[str]  # values in an scf loop, and expressions over the operands in an affine one
    upper: list[str]
    step: str
    low: int = -UNBOUNDED
    high: int = UNBOUNDED
    operands: tuple[Index, ...] = ()
    type: str = "index"
    unsigned: bool = False


@dataclass(frozen=True)
class Header:
    affine: bool
    parallel: bool
    ranges: list[Range]


@dataclass
class Scope:
    buffers: list[Buffer]  # stores mostly go to the first
    values: list[str]  # of the element type
    loops: list[Index] = field(default_factory=list)
    indices: list[Index] = field(default_factory=list)  # those that belong to no loop
    variables: list[Buffer] = field(default_factory=list)
    # Inside parallel loops only the first buffer is written, with these indices on these axes.
    owned: dict[int, Index] | None = None
    writable: bool = True
    latest: Header | None = None  # of the last loop written in this very scope

    def inner(self) -> Scope:
        return replace(self, values=[*self.values], loops=[*self.loops], indices=[*self.indices], latest=None)


class Writer:
    def __init__(self, random: Random, profile: Profile) -> None:
        self.random, self.profile = random, profile
        self.element, self.is_float = profile.element, profile.element.startswith("f")
        self.parameters: dict[str, str] = {}
        self.prelude: list[str] = []
        self.lines: list[str] = []
        self.functions: list[str] = []  # the lines of those that the nest calls
        self.edge = random.choice((2, 3, 4, 5, None, None))  # of the arrays of a dense program; None for %m
        self._constants: dict[tuple[str, str], str] = {}
        self._depth, self._count = 1, 0

    def chance(self, likelihood: float) -> bool:
        return self.random.random() < likelihood

    @property
    def depth(self) -> int:
        return self._depth

    def recent(self, values: Sequence[str]) -> str:
        """Mostly one of the last, so that few values go unused."""
        return values[max(-len(values), -1 - int(self.random.expovariate(0.9)))]

    def fresh(self, hint: str) -> str:
        self._count += 1
        return f"%{hint}{self._count}"

    def line(self, text: str) -> None:
        self.lines.append("  " * self._depth + text)

    def value(self, text: str, hint: str = "v", early: bool = False) -> str:
        """An `early` value is computed ahead of the nest."""
        name = self.fresh(hint)
        if early:
            self.prelude.append(f"  {name} = {text}")
        else:
            self.line(f"{name} = {text}")
        return name

    @contextmanager
    def region(self, opening: str, closing: str | None = "}") -> Iterator[None]:
        self.line(opening)
        self._depth += 1
        yield
        self._depth -= 1
        if closing is not None:
            self.line(closing)

    def parameter(self, name: str, type_: str = "index") -> str:
        self.parameters[name] = type_
        return name

    def size(self, name: str) -> Index:
        return Index(self.parameter(name), *SIZES[name], "symbol")

    def constant(self, number: float, type_: str = "index") -> str:
        spelled = str(float(number) if type_.startswith("f") else number)
        if (spelled, type_) not in self._constants:
            self._constants[spelled, type_] = self.value(f"arith.constant {spelled} : {type_}", "c", early=True)
        return self._constants[spelled, type_]

    def number(self, number: int) -> Index:
        return Index(self.constant(number), number, number, "symbol")

    def binary(self, op: str, left: str, right: str, type_: str = "index", flags: str = "", early: bool = False) -> str:
        if not flags and self.chance(self.profile.generic):
            return self.value(f'"arith.{op}"({left}, {right}) : ({type_}, {type_}) -> {type_}', early=early)
        return self.value(f"arith.{op} {left}, {right}{f' {flags}' * bool(flags)} : {type_}", early=early)

    def from_index(self, index: str) -> str:
        """As a value of the element type."""
        if not self.is_float:
            return self.value(f"arith.index_cast {index} : index to {self.element}")
        narrow = self.value(f"arith.index_cast {index} : index to i32")
        return self.value(f"arith.sitofp {narrow} : i32 to {self.element}")


def applied(results: Sequence[str], operands: Sequence[Index], template: str = "affine_map<{} -> ({})>") -> str:
    """A map or a set with its operands. The results spell each operand by its name, and a space."""
    body = ", ".join(results) + " "
    used = [operand for operand in dict.fromkeys(operands) if f"{operand.name} " in body]
    groups = {letter: [x.name for x in used if (x.role == "symbol") == (letter == "s")] for letter in "ds"}
    for letter, names in groups.items():
        for position, name in enumerate(names):
            body = body.replace(f"{name} ", f"{letter}{position} ")
    dimensions, symbols = (", ".join(f"{letter}{at}" for at in range(len(groups[letter]))) for letter in "ds")
    text = template.format(f"({dimensions})[{symbols}]", body.strip().replace(" ,", ","))
    return f"{text}({', '.join(groups['d'])})[{', '.join(groups['s'])}]"


def inlined(result: str, operands: Sequence[Index]) -> str:
    """As in the subscripts of affine.load."""
    for operand in dict.fromkeys(operands):
        if operand.role == "symbol":
            result = result.replace(f"{operand.name} ", f"symbol({operand.name}) ")
    return result.strip()
