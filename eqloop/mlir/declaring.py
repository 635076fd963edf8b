"""Gives a module's ops what the user has declared of them."""

from __future__ import annotations

from eqloop.mlir.declarations import Declarations, Declared, op_table
from eqloop.mlir.ir import Module, Operation
from eqloop.mlir.signatures import result_types
from eqloop.mlir.source import EqloopError
from eqloop.mlir.validate import TERMINATORS


def declared_name(op: Operation) -> str:
    """A call goes by its function."""
    return f"@{op.properties['callee']}" if op.known and op.name == "func.call" else op.name


def can_be_declared(op: Operation) -> bool:
    """Whether a declaration of its effects would count. How often a region runs, none can say."""
    return op.name == "func.call" if op.known else not op.regions and op.mismatch is None


def declare(module: Module, declarations: Declarations) -> None:
    module.declarations = declarations
    for op in module.walk() if declarations.ops or declarations.attributes else ():
        if op.name in TERMINATORS:
            op.attributes = {key: x for key, x in op.attributes.items() if declarations.policy(key) != "drop"}
        declared = declarations.ops.get(declared_name(op))
        if declared is not None and declared.states_effects and can_be_declared(op):
            op.declared = declared
            _check_operands(module, op, declared)
            for result, type_ in zip(op.results, result_types(op, module.aliases, declared.elementwise), strict=False):
                result.type = result.type or type_


def _check_operands(module: Module, op: Operation, declared: Declared) -> None:
    for position, writes in declared.touches:
        type_ = op.operands[position].type or "memref" if position < len(op.operands) else None
        if type_ is None or not type_.startswith("memref"):
            fault = f"has the type {type_}" if type_ else "is missing here; positions count from 0"
            claim = f"{op_table(declared_name(op))} says that it {'writes' if writes else 'reads'} a memref"
            raise EqloopError(f"{claim} as operand {position}, which {fault}", module.place(op))
