"""The shape or the value of a function's argument, as users write it."""

import re

from eqloop.mlir.source import EqloopError


def parse_shape(word: str) -> tuple[int, ...]:
    if word == "-":  # of a memref without dimensions
        return ()
    if not re.fullmatch(r"[0-9]{1,18}(x[0-9]{1,18})*", word):
        raise EqloopError(f"expected a shape such as 100x200, not '{word}'")
    return tuple(map(int, word.split("x")))


def parse_scalar(word: str) -> int | float:
    if not re.fullmatch(r"-?[0-9]{1,39}(\.[0-9]*)?([eE][-+]?[0-9]+)?", word):
        raise EqloopError(f"expected a number, not '{word}'")
    return int(word) if word.lstrip("-").isdigit() else float(word)
