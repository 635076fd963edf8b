"""Solves for arguments on which a loop runs while BEFORE stays inside its memrefs, or proves that there are none."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import islpy as isl

from eqloop.check.paths import ARGUMENT, INDEX, Paths, TooHard
from eqloop.check.trials import Side
from eqloop.mlir.ir import Operation

Solution: TypeAlias = dict[str, int]  # by `variable_name`; what it lacks may have any value

_SMALL, _ANY = 2**20, 2**4096  # small arguments seldom overflow, which keeps the sets simple
_MOST_OPERATIONS = 2_000_000  # of isl for one question, so that the answer does not depend on the machine
_ACCESSES = ("memref.load", "memref.store", "affine.load", "affine.store")
_GIVING_UP = (TooHard, isl.Error, RecursionError)


class Reachability:
    def __init__(self, before: Side) -> None:
        self._before, self._context = before, isl.Context()
        self._context.set_max_operations(_MOST_OPERATIONS)
        self._paths: dict[tuple[Side, int], Paths] = {}
        self._invalid: dict[int, list[Any]] = {}

    def solutions(self, side: Side, loop: Operation) -> list[Solution] | None:
        """Small arguments that are likely to enter the loop, or None if it provably never runs."""
        for bound in (_SMALL, _ANY):
            try:
                found = list(self._solve(side, loop, bound))
            except _GIVING_UP:
                return []
            if found:
                return found
        return None

    def _solve(self, side: Side, loop: Operation, bound: int) -> Iterator[Solution]:
        paths = self._paths_of(side, bound)
        for calls in paths.callers(loop):
            self._context.reset_operations()
            reaching = paths.reaching(loop.regions[-1].blocks[0], calls)
            if reaching.is_empty() or (valid := self._valid(reaching, bound)).is_empty():
                continue
            self._context.reset_operations()
            # A second iteration also tries what one iteration hands to the next.
            if not (repeating := valid & paths.repeating(loop, calls)).is_empty():
                yield _least(repeating, 3)
            yield _least(valid, 1)

    def _paths_of(self, side: Side, bound: int) -> Paths:
        if (side, bound) not in self._paths:
            self._paths[side, bound] = Paths(side.function, side.operations, self._context, bound)
        return self._paths[side, bound]

    def _valid(self, arguments: Any, bound: int) -> Any:
        if bound not in self._invalid:
            self._invalid[bound] = self._out_of_bounds(self._paths_of(self._before, bound))
        self._context.reset_operations()
        with suppress(isl.Error):  # what remains is then only larger than it need be
            for invalid in self._invalid[bound]:
                arguments = (arguments - invalid).coalesce()
        self._context.reset_operations()
        return arguments

    def _out_of_bounds(self, paths: Paths) -> list[Any]:
        """Sets of arguments on which BEFORE certainly has an access outside a memref."""
        found = {}
        self._context.reset_operations()
        for access in (op for op in self._before.operations if op.known and op.name in _ACCESSES):
            with suppress(*_GIVING_UP):
                for calls in paths.callers(access):
                    wrong = paths.reaching(access.block, calls) & paths.outside(access, calls)
                    names = wrong.get_var_names(isl.dim_type.param)
                    if all(name.startswith((ARGUMENT, INDEX)) for name in names):
                        for position in reversed([at for at, name in enumerate(names) if name.startswith(INDEX)]):
                            wrong = wrong.project_out(isl.dim_type.param, position, 1)
                        found[str(wrong := wrong.coalesce())] = wrong
        return list(found.values())


def _least(arguments: Any, preferred: int) -> Solution:
    """Each argument in turn is made as small as it can be, from `preferred` up if possible. Sizes come last."""
    names = arguments.get_var_names(isl.dim_type.param)
    wanted = sorted((name for name in names if name.startswith(ARGUMENT)), key=lambda name: ("_" in name, name))
    points = isl.Set.from_params(arguments).move_dims(isl.dim_type.set, 0, isl.dim_type.param, 0, len(names))
    for name in wanted:
        for lowest in (preferred, 1, 0):
            narrowed = points.lower_bound_val(
                isl.dim_type.set, names.index(name), isl.Val(str(lowest), points.get_ctx())
            )
            if not narrowed.is_empty():
                points = narrowed
                break
    solution = {}
    for name in wanted:
        position = names.index(name)
        value = points.dim_min_val(position)
        value = points.dim_max_val(position) if value.is_neg() else value
        points, solution[name] = points.fix_val(isl.dim_type.set, position, value), int(value.to_str())
    return solution
