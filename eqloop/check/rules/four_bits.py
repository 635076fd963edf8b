"""Programs that hold every 4-bit loop, on which the bound arithmetic is checked exhaustively."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from eqloop.check.rules.generation import FUNCTION
from eqloop.check.rules.subjects import Subject
from eqloop.egraph.terms import Step

_VALUES = range(-8, 8)
_LOOPS_IN_A_PROGRAM = 32
_Schedule = tuple[Step, ...]
_Bounds = tuple[int, int, int]
Planned = tuple[Subject, list[_Schedule]]


def _loop(name: str, bounds: list[str], unsigned: bool, indent: str) -> str:
    header = "scf.for {}%{} = {} to {} step {} : i4".format("unsigned " * unsigned, name, *bounds)
    return f'{indent}{header} {{\n{indent}  "test.{name}"(%{name}) : (i4) -> ()\n{indent}}}\n'


def _function(parameters: str, constants: str, body: str) -> str:
    ends = "".join(
        f"  %{name} = arith.constant {number} : index\n" for number, name in enumerate(("zero", "one", "two"))
    )
    return f"func.func @{FUNCTION}({parameters}) {{\n{ends}{constants}{body}  return\n}}\n"


def _unrolled(loop: str, factor: int) -> _Schedule:
    return Step("cleanup-split", loop, (factor,)), Step("unroll", loop, (factor,))


def with_run_time_bounds() -> Iterator[Planned]:
    """Each signedness has one program that is given all 4096 triples, and one for each constant step."""
    for unsigned in (False, True):
        inner = _loop("i", ["%lb", "%ub", "%step"], unsigned, "    ")
        body = f"  scf.for %o = %zero to %two step %one {{\n{inner}  }}\n"
        schedules = [
            _unrolled("i", 3),
            (Step("tile", "i", (2, "i")),),
            (Step("coalesce", "o", ("i",)),),
        ]
        inputs = list(product(_VALUES, repeat=3))
        yield Subject(_function("%lb: i4, %ub: i4, %step: i4", "", body), inputs), schedules
        for step in _steps(unsigned):
            text = _function("%lb: i4, %ub: i4", f"  %step = arith.constant {step} : i4\n", body)
            schedules = [_unrolled("i", 2), (Step("unroll-and-jam", "i", (3,)),)]
            yield Subject(text, list(product(_VALUES, repeat=2))), schedules


def _steps(unsigned: bool) -> list[int]:
    return [step for step in _VALUES if step > 0 or (unsigned and step)]


def _trip_count(bounds: _Bounds, unsigned: bool) -> int | None:
    """None if the increment overflows. One such loop would make its whole program undefined."""
    lower, upper, step = (number % 16 if unsigned else number for number in bounds)
    count = len(range(lower, upper, step))
    return None if count and lower + count * step >= (16 if unsigned else 8) else count


def with_constant_bounds() -> Iterator[Planned]:
    """Many loops share a nest, and so one e-graph and one run."""
    constants = "".join(f"  %c{number} = arith.constant {number} : i4\n" for number in _VALUES)
    for unsigned in (False, True):
        triples = product(_VALUES, _VALUES, _steps(unsigned))
        counted = sorted((count, x) for x in triples if (count := _trip_count(x, unsigned)) is not None)
        for start in range(0, len(counted), _LOOPS_IN_A_PROGRAM):
            batch = {f"i{at}": pair for at, pair in enumerate(counted[start : start + _LOOPS_IN_A_PROGRAM])}
            loops = [_loop(name, [f"%c{x}" for x in bounds], unsigned, "    ") for name, (_, bounds) in batch.items()]
            body = f"  scf.for %o = %zero to %one step %one {{\n{''.join(loops)}  }}\n"
            schedules = [tuple(Step("unroll", name, ("full",)) for name in batch)]
            for factor in (2, 3):
                # Only where a remainder is left is there anything to split off.
                steps = [
                    _unrolled(name, factor)[count % factor == 0 :]
                    for name, (count, _) in batch.items()
                    if count > factor
                ]
                schedules += [tuple(step for pair in steps for step in pair)] if steps else []
            yield Subject(_function("", constants, body), [()]), schedules
