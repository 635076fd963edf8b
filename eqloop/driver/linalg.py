"""Advice for a file whose loops are still implicit in linalg ops."""

from __future__ import annotations

from eqloop.mlir.ir import Module, Operation
from eqloop.mlir.source import Remark
from eqloop.mlir.tokens import leaves
from eqloop.mlir.validate import TERMINATORS

# Without identity layouts the arguments get run-time strides, which leave less to optimize.
_BUFFERIZE = (
    "--one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map'"
)
_LOWER = "--convert-linalg-to-affine-loops"


def lowering_remarks(module: Module) -> list[Remark]:
    """One remark if the module has linalg ops and no loop, and otherwise none."""
    found = []
    for op in module.walk():
        if op.name in TERMINATORS:
            return []
        if op.name.startswith("linalg."):
            found.append(op)
    if not found:
        return []
    if any(_uses_tensors(module, op) for op in found):
        advice = f"bufferize and lower them first, with mlir-opt {_BUFFERIZE} {_LOWER}"
    else:
        advice = f"lower them first, with mlir-opt {_LOWER}"
    message = f"'{found[0].name}' left alone: eqloop rewrites loops, not linalg ops; {advice}"
    return [Remark(module.place(found[0]), f"{message} (or --convert-linalg-to-loops)")]


def _uses_tensors(module: Module, op: Operation) -> bool:
    words = (module.aliases.get(item.text, [item])[0].text for item in leaves(op.items))
    return any(word.partition("<")[0] == "tensor" for word in words)
