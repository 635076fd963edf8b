"""Refuses loops and known ops that MLIR would refuse, since a rewrite of them would mean nothing."""

import re

from eqloop.mlir.forms import UNPREFIXED
from eqloop.mlir.forms.scalar_ops import ELEMENTWISE
from eqloop.mlir.ir import Module, Operation, Value
from eqloop.mlir.source import EqloopError
from eqloop.mlir.types import integer_bits, shaped

TERMINATORS = {
    "scf.for": "scf.yield",
    "scf.parallel": "scf.reduce",
    "affine.for": "affine.yield",
    "affine.parallel": "affine.yield",
}
_CORE_DIALECTS = {"affine", "arith", "builtin", "cf", "func", "index", "math", "memref", "scf", "tensor", "vector"}
_SUBSCRIPTED = {
    **dict.fromkeys(("affine.load", "memref.load", "tensor.extract"), 0),
    **dict.fromkeys(("affine.store", "memref.store", "tensor.insert"), 1),
}
# The ops whose whole custom syntax the decoders cover. Any other may be valid in a form that they lack,
# as may a generic op, whose attributes can be spelled in many ways.
_FULLY_DECODED = {
    *TERMINATORS,
    *TERMINATORS.values(),
    *_SUBSCRIPTED,
    *ELEMENTWISE,
    *("func.func", "func.return", "scf.if", "affine.if", "affine.apply", "affine.min", "affine.max"),
}


def validate(module: Module) -> None:
    # Next to an op of another dialect, what looks garbled may be that op's own syntax.
    if all(UNPREFIXED.get(op.name, op.name).partition(".")[0] in _CORE_DIALECTS for op in module.walk()):
        for op in module.walk():
            _check_form(module, op)
    for op in module.walk():
        if op.known and op.name in TERMINATORS:
            _check_body(module, op)
            _check_steps(module, op)


def rank(loop: Operation) -> int:
    """The number of induction variables."""
    if loop.name.startswith("affine"):
        return len(loop.properties["steps"])
    return (len(loop.operands) - len(loop.results)) // 3


def terminator(loop: Operation) -> Operation | None:
    """The op that ends the loop's body, unless it is left implicit."""
    last = loop.body.operations[-1:]
    return last[0] if last and last[0].name in TERMINATORS.values() else None


def constant(value: Value) -> int | None:
    number: int | None = value.definer.properties.get("integer") if value.definer else None
    return number


def _is_in_older_parallel(op: Operation) -> bool:
    """Up to MLIR 17, an scf.parallel had an scf.reduce for each result, and then an scf.yield."""
    end = terminator(op.parent) if op.parent is not None and op.parent.name == "scf.parallel" else None
    return op.name in ("scf.reduce", "scf.yield") and end is not None and end.name == "scf.yield"


def _check_form(module: Module, op: Operation) -> None:
    is_decoded = UNPREFIXED.get(op.name, op.name) in _FULLY_DECODED and op.items[0].kind == "WORD"
    if op.garbled and op.mismatch is not None and is_decoded and not _is_in_older_parallel(op):
        raise EqloopError(f"cannot read this '{op.name}': {op.mismatch[1]}", module.source.place(op.mismatch[0]))
    if not op.known:
        return
    types = op.properties["operand_types"]
    for position, value in enumerate(op.operands):
        if _plainly_differ(types.get(position), value.type):
            raise EqloopError(f"{value.name} is {value.type}, but is used as {types[position]}", module.place(op))
    if (at := _SUBSCRIPTED.get(op.name)) is not None and (container := shaped(types.get(at))):
        given = len(op.properties["map"].results) if "map" in op.properties else len(op.operands) - at - 1
        if given != len(container.shape):
            raise EqloopError(f"{types[at]} needs {len(container.shape)} subscripts, not {given}", module.place(op))


def _check_body(module: Module, loop: Operation) -> None:
    carried = len(loop.results) if loop.name.endswith(".for") else 0
    if len(loop.regions[0].blocks) != 1 or len(loop.body.arguments) != rank(loop) + carried:
        raise EqloopError(f"expected a body of one block with {rank(loop) + carried} arguments", module.place(loop))
    end = terminator(loop)
    if end is None and loop.results and all(op.known for op in loop.body.operations[-1:]):
        raise EqloopError(f"a loop with results must end in '{TERMINATORS[loop.name]}'", module.place(loop))
    if end is None or not end.known or _is_in_older_parallel(end):
        return
    if len(end.operands) != len(loop.results):
        message = f"'{end.name}' gives {len(end.operands)} values, but the loop has {len(loop.results)} results"
        raise EqloopError(message, module.place(end))
    for position, result in enumerate(loop.results):
        for given in (end.properties["operand_types"].get(position), end.operands[position].type):
            if _plainly_differ(given, result.type):
                raise EqloopError(f"'{end.name}' gives {given} where the loop has {result.type}", module.place(end))


def _plainly_differ(first: str | None, second: str | None) -> bool:
    """Aliases, layouts and encodings can spell one type in two ways, so only plain types are compared."""
    plain = [type_ for type_ in (first, second) if type_ and re.fullmatch(r"\w+(<[\w?]*>)?", type_)]
    return len({re.sub(r"(?<!\d)0+(?=\d)", "", type_) for type_ in plain}) == 2


def _check_steps(module: Module, loop: Operation) -> None:
    if loop.name.startswith("affine"):
        steps = loop.properties["steps"]
    else:
        steps = [constant(step) for step in loop.operands[2 * rank(loop) : 3 * rank(loop)]]
    if loop.name == "scf.for":
        # MLIR accepts any step here, and a loop that may be empty may never take it.
        lower, upper = constant(loop.operands[0]), constant(loop.operands[1])
        if lower is None or upper is None or steps != [0]:
            return
        modulus = 2 ** (integer_bits(loop.body.arguments[0].type) or 64)
        if not (lower % modulus < upper % modulus if loop.properties["unsigned"] else lower < upper):
            return
    for step in steps:
        if step is not None and step <= 0:
            raise EqloopError(f"the step of a loop must be positive, not {step}", module.place(loop))
