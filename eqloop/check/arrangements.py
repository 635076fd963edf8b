"""The same arrays, placed in memory in the ways that run-time checks have to tell apart."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from eqloop.check.drawing import Input, open_strides, overlap_groups
from eqloop.check.interpreter import Array
from eqloop.check.interpreter.memory import strides_for
from eqloop.check.trials import Trials

_DISTANCES = (1, 0, 37)


def rearranged(trials: Trials, given: Input) -> Iterator[Input]:
    """For an input whose arrays are apart and contiguous."""
    side = trials.before
    same, mixed = ([], []) if trials.assume_no_alias else overlap_groups(side.function, side.program.symbols)
    for groups, distances in ((same, _DISTANCES), (mixed, _DISTANCES[:1])):
        for distance in distances if groups else ():
            arguments: list[Any] = list(given.arguments)
            for members in groups:
                for number, position in enumerate(members):
                    arguments[position] = replace(arguments[position], buffer=members[0], start=number * distance)
            yield replace(given, arguments=tuple(arguments))
    types = [open_strides(side.program.symbols.shaped(parameter.type)) for parameter in side.function.parameters]
    for overlapping in (True, False) if any(types) else ():
        arguments = list(given.arguments)
        for position, (type_, array) in enumerate(zip(types, given.arguments, strict=True)):
            if type_ and isinstance(array, Array):
                packed = tuple(1 if stride is None else stride for stride in type_.strides)
                strides = packed if overlapping else strides_for(type_, array.shape or (), padding=1)
                arguments[position] = replace(array, strides=strides)
        yield replace(given, arguments=tuple(arguments))
