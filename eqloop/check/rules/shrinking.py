"""Makes a failing program smaller, one edit of its text at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from eqloop.check.rules.generation import FUNCTION
from eqloop.check.rules.subjects import Arguments, FaultError, Probe, Subject
from eqloop.check.rules.variants import Recipe
from eqloop.loops.headers import headers, initial_values, is_loop
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.source import EqloopError
from eqloop.mlir.validate import terminator

_MOST_ATTEMPTS = 400
_SMALL = 16
_ENDINGS = ("yield", "return", "reduce", "func")
_Edit = tuple[int, int, str]


@dataclass(frozen=True)
class Failing:
    subject: Subject
    probe: Probe
    fault: FaultError


def shrink(failing: Failing) -> Failing:
    if failing.fault.arguments is not None:
        failing = replace(failing, subject=Subject(failing.subject.text, [failing.fault.arguments]))
    attempts, progress = 0, True
    while progress:
        progress = False
        for candidates in (_fewer_steps, _fewer_ops, _fewer_parameters, _smaller_arguments):
            # Edits that have been tried are not tried again until the next round.
            position = 0
            while attempts < _MOST_ATTEMPTS and (untried := list(candidates(failing))[position:]):
                for subject, probe in untried[: _MOST_ATTEMPTS - attempts]:
                    attempts += 1
                    if fault := _fault_like(failing.fault, subject, probe):
                        failing, progress = Failing(subject, probe, fault), True
                        break
                    position += 1
    return failing


def _fault_like(original: FaultError, subject: Subject, probe: Probe) -> FaultError | None:
    try:
        if subject.expected or original.arguments is None:
            probe(subject)
    except FaultError as fault:
        is_alike = (fault.arguments is None, fault.kind) == (
            original.arguments is None,
            original.kind,
        )
        return fault if is_alike else None
    except EqloopError:  # the edit broke the program
        return None
    return None


def _fewer_steps(failing: Failing) -> Iterator[tuple[Subject, Probe]]:
    recipe = failing.probe
    if isinstance(recipe, Recipe) and len(recipe.steps) > 1:
        for step in recipe.steps:
            yield failing.subject, replace(recipe, steps=tuple(other for other in recipe.steps if other != step))


def _fewer_ops(failing: Failing) -> Iterator[tuple[Subject, Probe]]:
    subject = failing.subject
    ops = [op for op in subject.program.module.walk() if op.name.rpartition(".")[2] not in _ENDINGS]
    for op in sorted(ops, key=lambda op: (-op.size, -op.start)):
        for edits in _removals(op, subject.text):
            yield Subject(_edited(subject.text, edits), subject.inputs), failing.probe


def _removals(op: Operation, text: str) -> Iterator[list[_Edit]]:
    used = [result for result in op.results if result.uses]
    if not used:
        yield [(op.start, op.end, "")]
    elif is_loop(op):
        if initial := initial_values(op):
            yield [(op.start, op.end, ""), *_renamed(op.results, initial)]
    elif len(used) == 1:
        earlier = [*op.operands, *(value for outer in op.ancestors() if outer.parent is None for value in _own(outer))]
        for value in [value for value in dict.fromkeys(earlier) if value.type == used[0].type][:3]:
            yield [(op.start, op.end, ""), *_renamed(used, [value])]
    if is_loop(op) and not op.results:
        yield from _unwrapped(op, text)


def _unwrapped(loop: Operation, text: str) -> Iterator[list[_Edit]]:
    """The body in place of the loop, with the first operand for an index that is used."""
    body = [op for op in loop.body.operations if op is not terminator(loop)]
    used = [header.index for header in headers(loop) if header.index.uses]
    if body and (loop.operands or not used):
        inside = _edited(text, _renamed(used, loop.operands[:1] * len(used)), body[0].start, body[-1].end)
        yield [(loop.start, loop.end, inside.replace("\n  ", "\n"))]


def _own(function: Operation) -> list[Value]:
    return [value for value in function.body.arguments if value.type != "index"]


def _renamed(old: list[Value], new: list[Value]) -> list[_Edit]:
    return [(use.start, use.end, other.name) for value, other in zip(old, new, strict=True) for use in value.uses]


def _edited(text: str, edits: list[_Edit], start: int = 0, end: int | None = None) -> str:
    parts = []
    for first, last, new in sorted(edits):
        parts += [text[start:first], new]
        start = last
    return re.sub(r"\n *(//.*)?(?=\n)", "", "".join([*parts, text[start:end]]))


def _fewer_parameters(failing: Failing) -> Iterator[tuple[Subject, Probe]]:
    subject = failing.subject
    for position, parameter in enumerate(subject.program.function(FUNCTION).parameters):
        if not parameter.uses:
            spelled = re.escape(f"{parameter.name}: {parameter.type}") + r"(?: \{llvm.noalias\})?"
            text = re.sub(f"{spelled}, |(?:, )?{spelled}", "", subject.text, count=1)
            inputs = [arguments[:position] + arguments[position + 1 :] for arguments in subject.inputs]
            if text != subject.text:
                yield Subject(text, inputs), failing.probe


def _smaller_arguments(failing: Failing) -> Iterator[tuple[Subject, Probe]]:
    arguments: Arguments = failing.fault.arguments or ()
    for position, argument in enumerate(arguments):
        if isinstance(argument, int):
            # Taking 1 from a large number again and again would use up all the attempts.
            tries = (0, 1, argument >> 16, argument // 2, *[argument - 1] * (argument <= _SMALL))
            for smaller in dict.fromkeys(x for x in tries if abs(x) < abs(argument)):
                changed = (*arguments[:position], smaller, *arguments[position + 1 :])
                yield Subject(failing.subject.text, [changed]), failing.probe
