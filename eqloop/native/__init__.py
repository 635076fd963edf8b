"""Builds MLIR with the tools on PATH, and runs and times the result in a child process."""

from eqloop.native.arguments import Arguments, make_arguments
from eqloop.native.build import build
from eqloop.native.compare import difference
from eqloop.native.execute import Failure, Result, ReturnedMemRef, Timing, run, time_libraries
from eqloop.native.layout import Placement
from eqloop.native.probes import with_probes
from eqloop.native.reference import Reference, make_reference
from eqloop.native.signature import Parameter, Signature, defined_functions, describe, reached_functions
from eqloop.native.sizes import commented_scalars, commented_shapes
from eqloop.native.tools import BuildError, Tools, find_tools, run_tool

__all__ = [
    "Arguments",
    "BuildError",
    "Failure",
    "Parameter",
    "Placement",
    "Reference",
    "Result",
    "ReturnedMemRef",
    "Signature",
    "Timing",
    "Tools",
    "build",
    "commented_scalars",
    "commented_shapes",
    "defined_functions",
    "describe",
    "difference",
    "find_tools",
    "make_arguments",
    "make_reference",
    "reached_functions",
    "run",
    "run_tool",
    "time_libraries",
    "with_probes",
]
