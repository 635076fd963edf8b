"""`eqloop run`"""

import argparse
import sys
from typing import Any

from eqloop.check.interpreter import MemRef, Outcome, Poison, Program, Tensor, parse_argument, printing
from eqloop.cli.files import read_source, write_text
from eqloop.mlir.reader import read
from eqloop.mlir.source import EqloopError, Remark

_DEFAULT_STEPS = 200_000_000


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 30):
        raise argparse.ArgumentTypeError(f"expected a whole number, not '{text}'")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the MLIR file, or - for standard input")
    parser.add_argument("--function", default="main", metavar="F", help="the function to run (default: main)")
    add_call_options(parser)
    parser.add_argument("--steps", type=whole_number, default=_DEFAULT_STEPS, metavar="N", help="stop after N ops")
    parser.add_argument("--memory", action="store_true", help="also print the final contents of memref arguments")
    parser.add_argument("--trace", action="store_true", help="list each execution of an unknown op on standard error")


def add_call_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--arg",
        action="extend",
        nargs="+",
        metavar="VALUE",
        help="the next argument: 5, 0.5, '[[1,2],[3,4]]', or options such as shape=4x4:fill=random",
    )
    parser.add_argument("--world", type=whole_number, default=0, metavar="N", help="seeds the results of unknown ops")


def run(arguments: argparse.Namespace) -> int:
    program = Program(read(read_source(arguments.file)))
    given = [parse_argument(text) for text in arguments.arg or []]
    outcome = program.run(arguments.function, given, steps=arguments.steps, world=arguments.world)
    write_text("-", outcome.printed)
    _report_events(outcome, arguments.trace)
    if outcome.undefined:
        raise EqloopError(f"undefined behaviour: {outcome.message}", outcome.place)
    if outcome.too_long:
        raise EqloopError(outcome.message + ("" if str(outcome.stop) else "; raise --steps"), outcome.place)
    for position, (value, type_) in enumerate(zip(outcome.results, outcome.function.result_types, strict=True)):
        _check_result(outcome, position, value)
        write_text("-", printing.text(value, type_) + "\n")
    for parameter, value in zip(outcome.function.parameters, outcome.arguments, strict=True):
        if arguments.memory and isinstance(value, MemRef):
            write_text("-", f"{parameter.name} = {printing.text(value, '') if value.is_readable() else 'freed'}\n")
    return 0


def _report_events(outcome: Outcome, every: bool) -> None:
    seen = set()
    for event in outcome.events:
        if event.name != "print" and (every or event.name not in seen):
            seen.add(event.name)
            message = (
                f"{event.name}({event.operands})" if every else f"'{event.name}' is unknown; its effect is made up"
            )
            print(Remark(outcome.program.module.place(event.op), message), file=sys.stderr)


def _check_result(outcome: Outcome, position: int, value: Any) -> None:
    if isinstance(value, MemRef) and not value.is_readable():
        raise EqloopError(f"result {position} points to memory that is freed or was never allocated", outcome.place)
    for cell in value.cells if isinstance(value, Tensor) else value if isinstance(value, tuple) else [value]:
        if isinstance(cell, Poison):
            raise EqloopError(f"result {position} is {outcome.program.explain(cell)}", outcome.place)
