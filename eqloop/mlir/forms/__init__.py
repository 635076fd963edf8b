"""The ops that eqloop understands, in custom and in generic form.

Both forms of an op decode to the same operands, in generic order, and the same properties.
"""

from collections.abc import Callable

from eqloop.mlir.forms import affine_ops, control_ops, generic, scalar_ops, shaped_ops
from eqloop.mlir.forms.cursor import Cursor, Form

_CUSTOM: dict[str, Callable[[Cursor], None]] = (
    scalar_ops.CUSTOM | shaped_ops.CUSTOM | affine_ops.CUSTOM | control_ops.CUSTOM
)
_GENERIC: dict[str, Callable[[Cursor], None]] = (
    scalar_ops.GENERIC | shaped_ops.GENERIC | affine_ops.GENERIC | control_ops.GENERIC
)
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
