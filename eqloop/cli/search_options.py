"""The options that the commands which search have in common."""

import argparse
from collections.abc import Callable
from typing import TypeVar

from eqloop import EqloopError, Options
from eqloop.cli.declare_option import add_declare_option
from eqloop.cli.files import read_source
from eqloop.cost.target import BUILT_IN_TARGETS
from eqloop.mlir.arguments import parse_scalar, parse_shape

_Parsed = TypeVar("_Parsed")


def add_search_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("search")
    group.add_argument(
        "--target",
        help=f"native (default), {', '.join(BUILT_IN_TARGETS)}, or a TOML file",
    )
    group.add_argument(
        "--shape", action="append", default=[], metavar="NAME=3x4", help="a memref argument's likely shape; repeatable"
    )
    group.add_argument(
        "--scalar", action="append", default=[], metavar="NAME=7", help="another argument's likely value; repeatable"
    )
    group.add_argument("--threads", type=int, default=1, metavar="N", help="share loops among N OpenMP threads")
    group.add_argument("--objective", choices=("speed", "size"), default="speed", help="what to minimize")
    group.add_argument("--max-growth", type=float, metavar="X", help="let a nest have at most X times its ops")
    group.add_argument("--rules", metavar="A,B", help="use only the rules of these names")
    group.add_argument("--load", action="append", default=[], metavar="MY.egg", help="add your own rules; repeatable")
    add_declare_option(group)
    group.add_argument(
        "--at-most",
        action="append",
        default=[],
        metavar="WEIGHT=N",
        help="limit a declared weight of each nest; repeatable",
    )
    factors = ",".join(map(str, Options.factors))
    about = "to unroll by, in explore and under --at-most or --target hardware (default: %(default)s)"
    group.add_argument("--factors", default=factors, metavar="A,B", help=about)
    group.add_argument("--assume-no-alias", action="store_true", help="promise that different memrefs never overlap")
    group.add_argument("--require-proof", action="store_true", help="leave a nest alone unless its schedule is proven")
    group.add_argument("--node-limit", type=int, default=Options.node_limit, metavar="N", help="of each e-graph")
    group.add_argument(
        "--nest",
        metavar="WHICH",
        help="only this nest: 2, @function, @function:2 or line:12; 2-4 takes those nests as one region",
    )


def search_options(arguments: argparse.Namespace) -> Options:
    options = Options(
        target=arguments.target,
        objective=arguments.objective,
        max_growth=arguments.max_growth,
        rules=None if arguments.rules is None else [name.strip() for name in arguments.rules.split(",")],
        load=[read_source(path) for path in arguments.load],
        factors=integers(arguments.factors, "--factors"),
        assume_no_alias=arguments.assume_no_alias,
        node_limit=arguments.node_limit,
        require_proof=arguments.require_proof,
        shapes=_named(arguments.shape, "--shape", parse_shape),
        scalars=_named(arguments.scalar, "--scalar", parse_scalar),
        threads=arguments.threads,
        declare=[read_source(path) for path in arguments.declare],
        at_most=_limits(arguments.at_most),
    )
    options.check()
    return options


def _named(words: list[str], option: str, parse: Callable[[str], _Parsed]) -> dict[str, _Parsed]:
    if (bad := next((word for word in words if "=" not in word), None)) is not None:
        raise EqloopError(f"{option} takes NAME=VALUE, not '{bad}'")
    return {name: parse(value) for name, _, value in (word.partition("=") for word in words)}


def _limits(words: list[str]) -> dict[str, float]:
    """Of two on one weight, the lower holds."""
    pairs = [pair for word in words for pair in _named([word], "--at-most", parse_scalar).items()]
    return {name: min(limit for other, limit in pairs if other == name) for name, _ in pairs}


def input_paths(arguments: argparse.Namespace) -> list[str]:
    targets = [arguments.target] if (arguments.target or "").endswith(".toml") else []
    return [arguments.file, *arguments.load, *arguments.declare, *targets]


def integers(text: str, option: str) -> list[int]:
    try:
        return [int(word) for word in text.split(",")]
    except ValueError:
        raise EqloopError(f"{option} takes whole numbers with commas between them, not '{text}'") from None
