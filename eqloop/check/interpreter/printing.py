"""Values as mlir-runner's support library prints them."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from eqloop.check.interpreter.memory import MemRef
from eqloop.check.interpreter.values import Tensor, element_type, static_shape

PUNCTUATION = {"newline": "\n", "comma": ", ", "open": "( ", "close": " )", "no_punctuation": ""}


def scalar_text(value: Any, type_: str) -> str:
    if isinstance(value, float):
        return "-nan" if value != value and math.copysign(1, value) < 0 else f"{value:g}"
    if isinstance(value, int) and type_ in ("i1", "index"):
        return str(value % (2 if type_ == "i1" else 2**64))
    return str(value)


def text(value: Any, type_: str) -> str:
    if not isinstance(value, tuple | Tensor | MemRef):
        return scalar_text(value, type_)
    if isinstance(value, MemRef):
        shape, cells, element = value.shape, [value.cells[at] for at in value.positions()], value.buffer.element
    else:
        shape, cells = (value.shape, value.cells) if isinstance(value, Tensor) else (static_shape(type_), list(value))
        element = element_type(type_)
    return _nested([text(cell, element) for cell in cells], shape or (1,))


def _nested(words: list[str], shape: Sequence[int]) -> str:
    if len(shape) > 1:
        row = math.prod(shape[1:])
        words = [_nested(words[index * row : (index + 1) * row], shape[1:]) for index in range(shape[0])]
    return f"( {', '.join(words)} )"


def unescaped(literal: str) -> str:
    def character(match: re.Match[bytes]) -> bytes:
        code = match[1]
        return bytes.fromhex(code.decode()) if len(code) == 2 else {b"n": b"\n", b"t": b"\t"}.get(code, code)

    data = re.sub(rb"\\([0-9a-fA-F]{2}|.)", character, literal.encode("utf-8", "surrogateescape"))
    return data.decode("utf-8", "surrogateescape")


def _memref_text(memref: MemRef) -> str:
    def rows(position: int, axis: int) -> str:
        if axis == len(memref.shape):
            value = memref.cells[position]
            return chr(value % 256) if memref.buffer.element == "i8" else scalar_text(value, "")
        between = ", " if axis + 1 == len(memref.shape) else ", \n"
        indent = " " * (axis + 1)
        inner = (rows(position + index * memref.strides[axis], axis + 1) for index in range(memref.shape[axis]))
        return f"[{(between + indent).join(inner)}]"

    data = rows(memref.first, 0) if memref.shape else f"[{rows(memref.first, 0)}]"
    # The address differs from run to run natively, and must not differ between two files here.
    head = f"Unranked Memref base@ = 0x0 rank = {len(memref.shape)} offset = {memref.offset}"
    return f"{head} sizes = {list(memref.shape)} strides = {list(memref.strides)} data = \n{data}\n"


# The functions of the support libraries that a file may declare without a body.
LIBRARY: dict[str, Callable[..., str]] = {
    **dict.fromkeys(("printI64", "printF16", "printBF16", "printF32", "printF64"), lambda x: scalar_text(x, "")),
    **dict.fromkeys((f"printMemref{name}" for name in ("I8", "I32", "I64", "F32", "F64", "Ind")), _memref_text),
    "printU64": lambda value: scalar_text(value, "index"),
    "printNewline": lambda: "\n",
    "printComma": lambda: ", ",
    "printOpen": lambda: "( ",
    "printClose": lambda: " )",
}
