"""What a variant must gain to be chosen. None of this is part of an estimate."""

from __future__ import annotations

import math
from collections.abc import Collection

from eqloop.cost.counted.demands import Demand, total_cost
from eqloop.cost.target import Target
from eqloop.egraph.forks import has_fork
from eqloop.egraph.terms import By, Choice, For, Term, walk

_CHANGE_SHARE, _CHANGE_CYCLES = 0.15, 30  # for the model's error, and for the check ahead of the nest
_FORK_SHARE = 0.1  # threads wait for each other, and for data that another core holds
# Between forks, data changes hands in ways that the estimate does not follow.
_FORKS_FOR_A_REPEAT, _MOST_FOR_REPEATS = 3, 0.25
STEP_SHARE = 0.005  # so that a step which gains nothing is not taken
CACHE_STEP_SHARE = 0.04  # what the caches lose is the least certain part of an estimate
_SHARE_FOR_DOUBLING = 0.01  # of the nest's ops
SHARE_FOR_AN_OP = 5e-5
_FLATTENING_SHARE, _FLATTENING_CREDIT = 0.02, 0.2
_CYCLES_FOR_A_RELOAD, _CYCLES_FOR_A_SPILL = 0.15, 1
_CYCLES_FOR_A_CONFLICT = 0.5
_DOUBT, _DOUBT_FOR_AN_INSTRUCTION, _MOST_DOUBT = 0.05, 0.003, 0.8


def with_margins(cycles: float, variant: Term, size: int, original_size: int, guessed: Collection[str]) -> float:
    """The cycles that the original must exceed for the variant to take its place.

    `guessed` are the innermost loops of whose length nothing is known.
    """
    parts = list(walk(variant))
    # Such a row may well be short, and then laying rows end to end gains a lot.
    is_credited = any(isinstance(x, For) and x.var.holds("Flat") and x.var.loops[-1] in guessed for x in parts)
    # The loops that are joined to one count as one step.
    steps = {part.step[:2]: is_a_risk(part) for part in parts if isinstance(part, By)}
    if not any(steps.values()):
        return cycles * (1 - _FLATTENING_CREDIT if is_credited else 1 + _FLATTENING_SHARE if steps else 1)
    growth = _SHARE_FOR_DOUBLING * math.log2(max(size / original_size, 1))
    growth += SHARE_FOR_AN_OP * max(size - original_size, 0)
    change = (1 if is_credited else 1 + _CHANGE_SHARE) * (1 + _FORK_SHARE if has_fork(variant) else 1)
    return cycles * change * (1 + STEP_SHARE * sum(steps.values()) + growth) + _CHANGE_CYCLES


def doubted_cycles(demands: Collection[Demand], target: Target) -> float:
    """For what is hard to foresee: how LLVM spills, what it makes of scalar copies, cache conflicts and many forks."""
    cycles = _FORKS_FOR_A_REPEAT * math.fsum(max(demand.forks - 1, 0) for demand in demands) * target.fork_cycles
    cycles = cycles and min(cycles, _MOST_FOR_REPEATS * total_cost(demands, target).total)
    for demand in demands:
        spilling = _CYCLES_FOR_A_RELOAD * demand.spilled.loads + _CYCLES_FOR_A_SPILL * demand.spilled.stores
        # Only rows a power of two apart make more lines late than there are.
        conflicts = math.fsum(max(0.0, x.late - x.lines) for x in demand.fetches[:1])
        cycles += demand.share * (spilling + _CYCLES_FOR_A_CONFLICT * conflicts)
        if demand.scalar_copies:
            cycles += scalar_doubt(demand.scalar_copies) * demand.cost(target).total
    return cycles


def scalar_doubt(instructions: float) -> float:
    return min(_DOUBT + _DOUBT_FOR_AN_INSTRUCTION * instructions, _MOST_DOUBT)


def is_a_risk(step: By) -> bool:
    """One that only lays rows end to end is not, since that only ever removes work."""
    after = step.body
    while isinstance(after, By | Choice):
        after = after.before if isinstance(after, By) else after.forms[0]
    return not (isinstance(after, For) and after.var.kind == "Flat")
