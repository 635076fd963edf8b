"""The ops that eqloop understands, in custom and in generic form.

Both forms of an op decode to the same operands, in generic order, and the same properties.
"""

from collections.abc import Callable

from eqloop.mlir.forms import (
    affine_ops,
    complex_ops,
    compound_ops,
    control_ops,
    flow_ops,
    generic,
    scalar_ops,
    shaped_ops,
    storage_ops,
    vector_ops,
)
from eqloop.mlir.forms.cursor import Cursor, Form

_FAMILIES = (
    *(scalar_ops, complex_ops, compound_ops, shaped_ops, storage_ops, vector_ops),
    *(affine_ops, control_ops, flow_ops),
)
_CUSTOM: dict[str, Callable[[Cursor], None]] = {
    name: read for family in _FAMILIES for name, read in family.CUSTOM.items()
}
_GENERIC: dict[str, Callable[[Cursor], None]] = {
    name: read for family in _FAMILIES for name, read in family.GENERIC.items()
}
UNPREFIXED = {"return": "func.return", "call": "func.call", "module": "builtin.module"}


def decode(name: str, is_generic: bool, cursor: Cursor) -> Form | None:
    """None for an unknown op. Raises Mismatch where a known name lacks its form."""
    if name not in _CUSTOM:
        return None
    if is_generic:
        generic.read(cursor)
        if name in _GENERIC:
            _GENERIC[name](cursor)
    else:
        _CUSTOM[name](cursor)
    cursor.finish()
    return cursor.form
