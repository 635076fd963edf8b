"""Finds the function that a call runs."""

from __future__ import annotations

from eqloop.mlir.ir import Module, Operation


def callee_of(call: Operation, module: Module) -> Operation | None:
    """If the op is a call, and the file has the body that it is sure to run."""
    if not call.known or call.name != "func.call":
        return None
    caller = next((op for op in call.ancestors() if op.name == "func.func"), None)
    found = module.functions.get((caller.parent, call.properties["callee"])) if caller else None
    # The linker may put another body in place of a weak one.
    if found is None or not found.regions or "weak" in found.attributes.get("llvm.linkage", ""):
        return None
    return found if len(found.body.arguments) == len(call.operands) else None
