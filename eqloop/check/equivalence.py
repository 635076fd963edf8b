"""Checks that two files compute the same, by running both on drawn arguments."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample, Unsatisfiable

from eqloop.check.drawing import Drawing, Input, has_unknown_layout
from eqloop.check.interpreter import Function, Program
from eqloop.check.natively import NativeTrials
from eqloop.check.steering import Steering, unchecked_loops
from eqloop.check.trials import Side, Trials
from eqloop.check.verdict import FunctionVerdict, Status, Verdict
from eqloop.mlir.declarations import Declarations
from eqloop.mlir.reader import read
from eqloop.mlir.source import EqloopError, Source

DEFAULT_EXAMPLES = 400
DEFAULT_STEPS = 2_000_000
_QUICK_STEPS = 30_000
_WORK_PER_EXAMPLE = 50_000  # bounds a search in steps, so that its result does not depend on the machine


class _Halt(BaseException):
    """Ends a search. hypothesis would take an Exception for a counterexample."""


def verify(
    before: Source | str,
    after: Source | str,
    *,
    function: str | None = None,
    seed: int = 0,
    examples: int = DEFAULT_EXAMPLES,
    steps: int = DEFAULT_STEPS,
    native: bool = True,
    given: Input | None = None,
    assume_no_alias: bool = False,
    declare: Sequence[Source | Declarations] = (),
) -> Verdict:
    """Checks one function, or all of BEFORE's. With `given`, that is the only input.

    `steps` limits each run of BEFORE. With `assume_no_alias`, no memrefs are drawn that overlap each other.
    The ops that `declare` describes are taken to do only what it says.
    Raises EqloopError if a file cannot be read, or BEFORE lacks the function.
    """
    before = Source(before, "<before>") if isinstance(before, str) else before
    after = Source(after, "<after>") if isinstance(after, str) else after
    declarations = Declarations.of(declare)
    first, second = Program(read(before, declarations)), Program(read(after, declarations))
    names = list(first.functions) if function is None else [first.function(function).name]
    if not names:
        raise EqloopError(f"{before.name} has nothing to run")
    verdicts = []
    for name in names:
        verdict = _without_running(first, second, name)
        if verdict is None:
            trials = Trials(Side(first, name), Side(second, name), assume_no_alias)
            try:
                if given is None:
                    _explore(trials, seed, examples, steps)
                    doubt = _cover(trials, seed, examples, steps, native)
                else:
                    trials.attempt(given, steps, repair=False)
                    doubt = _too_little(trials, steps)
            except EqloopError as error:
                doubt = f"{error.place}: {error.message}" if error.place else error.message
            verdict = _conclude(trials, doubt)
        verdicts.append(verdict)
    return Verdict(tuple(verdicts))


def _without_running(before: Program, after: Program, name: str) -> FunctionVerdict | None:
    if name not in after.functions:
        return FunctionVerdict(name, Status.UNDECIDED, f"{after.module.source.name} does not define it")
    original, other = before.functions[name], after.functions[name]
    if _signature(before, original) != _signature(after, other):
        return FunctionVerdict(name, Status.UNDECIDED, "its arguments or results have other types in AFTER")
    layouts = (program.symbols.data_layout(program.functions[name].operations[0]) for program in (before, after))
    if len({layout.index_bits for layout in layouts}) > 1:
        return FunctionVerdict(name, Status.UNDECIDED, "the data layout gives `index` another width in AFTER")
    if before.symbols.fingerprint(original) == after.symbols.fingerprint(other):
        return FunctionVerdict(name, Status.EQUIVALENT, "its text is the same, with all that it uses")
    return None


def _signature(program: Program, function: Function) -> list[list[object]]:
    sides = ([value.type or "" for value in function.parameters], function.result_types)
    return [[_type_key(program, type_) for type_ in types] for types in sides]


def _type_key(program: Program, type_: str) -> object:
    container = program.symbols.shaped(type_)
    if container is None or has_unknown_layout(container):
        return program.symbols.without_aliases(type_).replace(" ", "")
    return container


def _explore(trials: Trials, seed: int, examples: int, steps: int) -> None:
    """Many quick inputs, then edge cases, then a few large enough for the main loops of unrolled code."""
    before, work = trials.before, examples * _WORK_PER_EXAMPLE
    if not before.function.parameters and not before.unknown:
        if trials.attempt(Input(()), max(steps, work)) is not None:
            # There is no other input.
            for side in (before, trials.after):
                side.dead.update(side.idle_loops())
        return
    operations = before.operations + trials.after.operations
    drawing = Drawing(
        before.function,
        before.program.symbols,
        operations,
        has_events=bool(before.unknown),
        overlaps=not trials.assume_no_alias,
        whole_numbers=trials.leeway is not None,
    )
    _search(trials, drawing.inputs(large=False), seed, examples - examples // 4, min(steps, _QUICK_STEPS), work // 2)
    for edges in drawing.edges(trials.fullest) if trials.fullest else []:
        if trials.counterexample is None:
            _search(trials, edges, seed, examples // 4 or 1, min(steps, _QUICK_STEPS), work // 8)
    if trials.counterexample is None:
        _search(trials, drawing.inputs(large=True), seed, examples // 4 or 1, steps, max(work, 4 * steps))


def _search(
    trials: Trials, inputs: hypothesis.strategies.SearchStrategy[Input], seed: int, examples: int, steps: int, work: int
) -> None:
    end = trials.work + work

    def differs(given: Input) -> bool:
        # Shrinking gets as much again.
        if trials.work > end + work * (trials.counterexample is not None):
            raise _Halt
        try:
            result = trials.attempt(given, steps)
        except EqloopError as error:
            raise _Halt from error
        hypothesis.assume(result is not None)
        return bool(result)

    phases = (hypothesis.Phase.generate, hypothesis.Phase.shrink)
    settings = hypothesis.settings(
        max_examples=examples, database=None, deadline=None, phases=phases, verbosity=hypothesis.Verbosity.quiet
    )
    # Otherwise hypothesis leaves a cache in the user's directory.
    set_hypothesis_home_dir(Path(os.devnull))
    try:
        with suppress(NoSuchExample, Unsatisfiable):
            hypothesis.find(inputs, differs, settings=settings, random=Random(seed))
    except _Halt as halt:
        if halt.__cause__ is not None:
            raise halt.__cause__ from None
    finally:
        set_hypothesis_home_dir(None)


def _cover(trials: Trials, seed: int, examples: int, steps: int, may_build: bool) -> str:
    """Goes after the loops that have not run. Returns the reason if too little was covered all the same."""
    if trials.counterexample is not None:
        return ""
    with TemporaryDirectory(prefix="eqloop-") as folder:
        native = NativeTrials(trials, Path(folder) if may_build else None, seed, steps)
        is_cut_short = not trials.coverage.compared or not trials.stopped_in.isdisjoint(trials.before.idle_loops())
        if trials.too_long and is_cut_short:
            native.attempt_discarded()
        Steering(trials, native, steps, max(examples * _WORK_PER_EXAMPLE, 4 * steps)).run()
    not_native = f", and cannot be compared natively: {native.obstacle}" if native.obstacle else ""
    if reason := _too_little(trials, steps):
        return reason + not_native
    for side, loop in unchecked_loops(trials):
        reason = f"no input entered the loop at {side.program.module.place(loop)}"
        if native.was_needed and (native.obstacle or not may_build):
            return f"{reason}; larger inputs take more than {steps} steps to interpret{not_native}"
        return reason
    return ""


def _too_little(trials: Trials, steps: int) -> str:
    before, coverage = trials.before, trials.coverage
    living = [loop for loop in before.loops if loop not in before.dead]
    if (coverage.compared or coverage.native) and not (living and all(map(before.is_idle, living))):
        return ""
    if coverage.too_long and (not coverage.compared or not trials.stopped_in.isdisjoint(living)):
        return f"BEFORE is too large to interpret in {steps} steps"
    if coverage.unclear:
        return "the results differ in ways that a NaN's bits or regrouped floats may explain"
    if not coverage.compared and not coverage.native:
        return f"BEFORE is undefined on every input that was tried; mostly at {trials.commonest_fault()}"
    fault = f"; it is undefined on others, mostly at {trials.commonest_fault()}" if trials.undefined else ""
    return f"no valid input entered a loop of BEFORE{fault}"


def _conclude(trials: Trials, doubt: str) -> FunctionVerdict:
    name, found = trials.before.function.name, trials.counterexample
    if found is not None:
        return FunctionVerdict(name, Status.DIFFERENT, found.difference, trials.coverage, found)
    doubt = trials.doubt or doubt
    return FunctionVerdict(name, Status.UNDECIDED if doubt else Status.EQUIVALENT, doubt, trials.coverage)
