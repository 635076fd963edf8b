"""`--declare`, which `verify` shares with the commands that search."""

import argparse


def add_declare_option(parser: argparse.ArgumentParser | argparse._ArgumentGroup) -> None:
    about = "say what your own ops do, and what becomes of loop attributes; repeatable"
    parser.add_argument("--declare", action="append", default=[], metavar="OPS.toml", help=about)
