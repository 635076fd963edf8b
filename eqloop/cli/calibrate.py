"""`eqloop calibrate`"""

import argparse
import sys

from eqloop import calibrate
from eqloop.cli.files import check_writable, write_text
from eqloop.cli.progress import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Run it while the machine is otherwise idle. Give the file to other commands with --target."
    add = parser.add_argument
    add("-o", dest="output", default="-", metavar="FILE.toml", help="the target file (default: standard output)")
    add("--target", default="native", help="the target that supplies what is not measured (default: %(default)s)")


def run(arguments: argparse.Namespace) -> int:
    check_writable([arguments.output])
    with progress_bar("probes") as progress:
        calibration = calibrate(arguments.target, progress=progress)
    for warning in calibration.warnings:
        print(f"eqloop: warning: {warning}", file=sys.stderr)
    write_text(arguments.output, calibration.text)
    return 0
