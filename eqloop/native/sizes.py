"""Sizes and scalar values for a call, from the comments of a file.

A `// shapes: 3x4 4` line gives the shape of every memref argument in order, and `// scalars: 7 0.5` the others.
"""

import re
from collections.abc import Callable
from typing import TypeVar

from eqloop.mlir.arguments import parse_scalar, parse_shape
from eqloop.mlir.ir import Module
from eqloop.mlir.source import EqloopError
from eqloop.native.signature import Signature, defined_functions

_Parsed = TypeVar("_Parsed")


def commented_shapes(module: Module, signature: Signature) -> dict[str, tuple[int, ...]]:
    names = [parameter.name for parameter in signature.parameters if parameter.memref]
    return _listed(module, signature.function, "shapes", names, parse_shape)


def commented_scalars(module: Module, signature: Signature) -> dict[str, int | float]:
    names = [parameter.name for parameter in signature.parameters if not parameter.memref]
    return _listed(module, signature.function, "scalars", names, parse_scalar)


def _listed(
    module: Module, function: str, key: str, names: list[str], parse: Callable[[str], _Parsed]
) -> dict[str, _Parsed]:
    """A line belongs to the function that it is in, or else to the next one."""
    source, functions = module.source, defined_functions(module)
    end = functions[function].end
    start = max((op.end for op in functions.values() if op.end < end), default=0)
    line = re.compile(rf"^[\ufeff \t]*(// *{key}:)(.*)", re.MULTILINE).search(source.text, start, end)
    if line is None:
        return {}
    words, place = line[2].split(), source.place(line.start(1))
    if len(words) != len(names):
        raise EqloopError(f"expected {len(names)} {key}, for {', '.join(names) or 'nothing'}", place)
    try:
        return dict(zip(names, map(parse, words), strict=True))
    except EqloopError as error:
        raise EqloopError(error.message, place) from None
