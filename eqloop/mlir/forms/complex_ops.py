"""The complex ops.

Properties: `flags` as for arith, and `parts` (the spellings of a constant's two numbers).
"""

from collections.abc import Callable

from eqloop.mlir.forms.cursor import Cursor
from eqloop.mlir.forms.scalar_ops import flags_from_entries, named, operands_to_colon
from eqloop.mlir.types import complex_part

_ARITY = dict.fromkeys(named("complex", "re im abs angle neg conj exp expm1 log log1p sqrt rsqrt sin cos tan tanh"), 1)
_ARITY |= dict.fromkeys(named("complex", "create add sub mul div pow eq neq"), 2)
_REAL = named("complex", "re im abs angle")
COMPLEX = frozenset({*_ARITY, "complex.constant"})


def _type(cursor: Cursor) -> tuple[str, str]:
    """With the type of its parts."""
    type_ = cursor.type()
    return type_, complex_part(type_) or cursor.fail("a complex type")


def _arithmetic(cursor: Cursor) -> None:
    form = cursor.form
    operands_to_colon(cursor, _ARITY[form.name])
    type_, part = _type(cursor)
    form.operand_types = dict.fromkeys(range(len(form.operands)), part if form.name == "complex.create" else type_)
    form.result_types.append(part if form.name in _REAL else "i1" if form.name.endswith("eq") else type_)


def _generic_arithmetic(cursor: Cursor) -> None:
    form = cursor.form
    if len(form.operands) != _ARITY[form.name] or len(form.result_types) != 1:
        cursor.fail(f"one result and {_ARITY[form.name]} operands")
    flags_from_entries(cursor)


def _parts(cursor: Cursor) -> None:
    def number(inner: Cursor) -> str:
        text = ("-" if inner.accept("-") else "") + inner.take("NUMBER").text
        if inner.accept(":"):
            inner.type()
        return text

    cursor.form.properties["parts"] = parts = cursor.each("[", number)
    if len(parts) != 2:
        cursor.fail("a real and an imaginary part")


def _constant(cursor: Cursor) -> None:
    _parts(cursor)
    cursor.colon()
    cursor.form.result_types.append(_type(cursor)[0])


def _generic_constant(cursor: Cursor) -> None:
    if cursor.form.operands or len(cursor.form.result_types) != 1:
        cursor.fail("one result and no operand")
    _parts(cursor.entry("value"))


CUSTOM: dict[str, Callable[[Cursor], None]] = {**dict.fromkeys(_ARITY, _arithmetic), "complex.constant": _constant}
GENERIC: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(_ARITY, _generic_arithmetic),
    "complex.constant": _generic_constant,
}
