"""The `eqloop` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from eqloop.mlir.source import EqloopError

# Each command is the module of the same name, with `add_arguments(parser)` and `run(arguments) -> int`.
# It may also have `respell(words)`, for a form of option that argparse lacks.
_COMMANDS = {
    "opt": "write the file with its loop nests optimized",
    "explore": "count and list the variants of each nest",
    "explain": "say what was chosen for each loop, and why",
    "bounds": "print each loop's trip count and value bounds",
    "tune": "time variants on this machine and keep the fastest",
    "calibrate": "measure this machine, for the cost model",
    "run": "interpret a function",
    "verify": "check that two files compute the same",
    "check-rules": "check rewrite rules by randomized interpretation",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(list(sys.argv[1:] if argv is None else argv))
    except EqloopError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    except OSError as error:
        print(EqloopError(str(error)), file=sys.stderr)  # such as a full disk
        return 1


def _run(words: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="eqloop", description="An equality-saturation optimizer for MLIR loop nests.")
    if "--version" in words[:1]:
        from importlib.metadata import version  # slow to load

        parser.add_argument("--version", action="version", version=f"eqloop {version('eqloop')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary.capitalize() + ".", allow_abbrev=False)
        # Only the chosen command is imported, which keeps start-up short.
        if words[:1] == [name]:
            command = import_module(f"eqloop.cli.{name.replace('-', '_')}")
            command.add_arguments(subparser)
            subparser.set_defaults(handler=command.run)
            words = command.respell(words) if hasattr(command, "respell") else words
    arguments = parser.parse_args(words)
    status: int = arguments.handler(arguments)
    return status
