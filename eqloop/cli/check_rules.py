"""`eqloop check-rules`"""

import argparse
import re
from pathlib import Path

from eqloop import check_rules
from eqloop.check.rules.checker import DEFAULT_EXAMPLES
from eqloop.cli.files import make_folder, read_source, write_text, write_texts
from eqloop.cli.progress import progress_bar
from eqloop.cli.run import whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 0 if every row passed, and otherwise with 1."
    add = parser.add_argument
    add("files", nargs="*", metavar="MY.egg", help="your own rules, to check along with the built-in ones")
    add(
        "--examples", type=whole_number, default=DEFAULT_EXAMPLES, metavar="N", help="random cases in all (%(default)s)"
    )
    add("--seed", type=whole_number, default=0, metavar="S", help="seeds the programs and their inputs (default: 0)")
    add("--mutate", action="store_true", help="drop each side condition in turn, and require a counterexample")
    add("--rules", metavar="A,B", help="check only the rules of these names, each by itself")
    add("--on", action="append", default=[], metavar="FILE", help="also try the rules on this program; repeatable")
    add("--save", metavar="DIR", help="also write each counterexample there, as an .mlir file")


def run(arguments: argparse.Namespace) -> int:
    load = [read_source(path) for path in arguments.files]
    rules = None if arguments.rules is None else [name.strip() for name in arguments.rules.split(",")]
    if arguments.save:
        make_folder(arguments.save)
    with progress_bar("checking") as progress:
        report = check_rules(
            load,
            examples=arguments.examples,
            seed=arguments.seed,
            mutate=arguments.mutate,
            rules=rules,
            on=[read_source(path) for path in arguments.on],
            progress=progress,
        )
    write_text("-", f"{report}\n")
    for row in report.rows:
        if row.verdict == "unchecked":
            write_text("-", f"\n{row.name} is unchecked: it rewrote none of {row.programs} programs\n")
        if row.verdict == "FAILED":
            write_text("-", f"\n// A counterexample for {row.name}\n{row.counterexample}")
    if arguments.save:
        write_texts(
            (_path(arguments.save, row.name), str(row.counterexample)) for row in report.rows if row.counterexample
        )
    return 0 if report.passed else 1


def _path(folder: str, row: str) -> str:
    return str(Path(folder, re.sub(r"\W+", "-", row).strip("-") + ".mlir"))
