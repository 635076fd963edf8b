"""`eqloop verify`"""

import argparse
import shlex
import sys
import traceback

from eqloop.check.drawing import Input
from eqloop.check.equivalence import DEFAULT_EXAMPLES, DEFAULT_STEPS, verify
from eqloop.check.interpreter import parse_argument
from eqloop.check.verdict import FunctionVerdict, Status
from eqloop.cli.declare_option import add_declare_option
from eqloop.cli.files import read_source, write_text
from eqloop.cli.run import add_call_options, whole_number
from eqloop.mlir.source import EqloopError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 0 if the files are equivalent, 1 if they differ, and 2 if that could not be decided."
    parser.add_argument("before", metavar="BEFORE", help="the original file")
    parser.add_argument("after", metavar="AFTER", help="the transformed file; either may be - for standard input")
    parser.add_argument("--function", metavar="F", help="the function to check (default: all that have a body)")
    parser.add_argument("--seed", type=whole_number, default=0, metavar="S", help="seeds the inputs (default: 0)")
    parser.add_argument(
        "--examples", type=whole_number, default=DEFAULT_EXAMPLES, metavar="N", help="inputs for each function, at most"
    )
    parser.add_argument(
        "--steps", type=whole_number, default=DEFAULT_STEPS, metavar="N", help="discard inputs that take more ops"
    )
    parser.add_argument("--no-native", action="store_true", help="never build and run the files as machine code")
    parser.add_argument("--assume-no-alias", action="store_true", help="draw no memrefs that overlap each other")
    add_declare_option(parser)
    add_call_options(parser)


def run(arguments: argparse.Namespace) -> int:
    # Exit code 1 means a counterexample, so no error may end with it.
    try:
        return _verify(arguments)
    except EqloopError as error:
        print(error, file=sys.stderr)
    except BrokenPipeError:
        raise
    except Exception:
        traceback.print_exc()
    return Status.UNDECIDED.value


def _verify(arguments: argparse.Namespace) -> int:
    if arguments.before == arguments.after == "-":
        raise EqloopError("only one of the files can be standard input")
    if not arguments.examples:
        raise EqloopError("--examples must be at least 1")
    given = None
    if arguments.arg or arguments.world:
        if arguments.function is None:
            raise EqloopError("--arg and --world need --function")
        given = Input(tuple(map(parse_argument, arguments.arg or [])), arguments.world)
    verdict = verify(
        read_source(arguments.before),
        read_source(arguments.after),
        function=arguments.function,
        seed=arguments.seed,
        examples=arguments.examples,
        steps=arguments.steps,
        native=not arguments.no_native,
        given=given,
        assume_no_alias=arguments.assume_no_alias,
        declare=[read_source(path) for path in arguments.declare],
    )
    for function in verdict.functions:
        repeat = f"  repeat with: {_command(arguments, function)}\n" if function.counterexample else ""
        write_text("-", f"{function}\n{repeat}")
    return verdict.status.value


def _command(arguments: argparse.Namespace, verdict: FunctionVerdict) -> str:
    files = [
        f"./{path}" if path.startswith("-") and path != "-" else path for path in (arguments.before, arguments.after)
    ]
    given = verdict.counterexample.input if verdict.counterexample else None
    options = [("function", verdict.function, None), ("steps", arguments.steps, DEFAULT_STEPS)]
    if given is not None and (given.arguments or given.world):
        options += [*(("arg", argument, None) for argument in given.arguments), ("world", given.world, 0)]
    else:
        options += [("seed", arguments.seed, 0), ("examples", arguments.examples, DEFAULT_EXAMPLES)]
    words = [f"--{name}={value}" for name, value, default in options if value != default]
    words += ["--assume-no-alias"] if arguments.assume_no_alias else []
    words += [f"--declare={path}" for path in arguments.declare]
    return shlex.join(["eqloop", "verify", *files, *words])
