"""`eqloop explain`"""

import argparse

from eqloop import explain
from eqloop.cli.files import read_source, write_text
from eqloop.cli.search_options import add_search_options, search_options
from eqloop.driver.sites import Sites
from eqloop.report.explanations import explanation_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the input, or - for standard input")
    add_search_options(parser)


def run(arguments: argparse.Namespace) -> int:
    options = search_options(arguments)
    module = options.read(read_source(arguments.file))
    parts = ["\n".join(explanation_lines(found)) for found in explain(module, options, nest=arguments.nest)]
    parts += map(str, Sites.of(module).remarks)
    write_text("-", "\n\n".join(parts or ["the file has no loop nest"]) + "\n")
    return 0
