"""`eqloop bounds`"""

import argparse

from eqloop.analysis.claims import find_claims
from eqloop.cli.files import read_source, write_text
from eqloop.mlir.reader import read
from eqloop.report.bounds import bounds_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the input, or - for standard input")


def run(arguments: argparse.Namespace) -> int:
    claims = find_claims(read(read_source(arguments.file)))
    write_text("-", "".join(f"{line}\n" for loop in claims for line in bounds_lines(loop)))
    return 0
