"""Arithmetic whose operands and results differ in number or type, and values that are left undefined.

Properties: `basis` for the affine ops, with None where the next operand gives the value, and `disjoint`.
"""

import re
from collections.abc import Callable

from eqloop.mlir.forms.cursor import Cursor, Unsupported
from eqloop.mlir.forms.shaped_ops import mixed_integers, static_or_operand
from eqloop.mlir.types import component_bits

CLASSIFYING = ("math.isnan", "math.isinf", "math.isfinite")
UNDEFINED = ("ub.poison", "llvm.mlir.undef")


def _delinearize(cursor: Cursor) -> None:
    cursor.operand()
    cursor.expect("into")
    cursor.form.properties["basis"] = cursor.each("(", static_or_operand)
    cursor.colon()
    cursor.form.result_types += cursor.separated(Cursor.type)


def _linearize(cursor: Cursor) -> None:
    cursor.form.properties["disjoint"] = cursor.accept("disjoint")
    cursor.each("[", Cursor.operand)
    cursor.expect("by")
    cursor.form.properties["basis"] = cursor.each("(", static_or_operand)
    cursor.colon()
    cursor.form.result_types.append(cursor.type())


def _generic_basis(cursor: Cursor) -> None:
    cursor.form.properties["basis"] = mixed_integers(cursor, "static_basis")
    cursor.form.properties["disjoint"] = cursor.form.entries.pop("disjoint", None) is not None


def _extended(cursor: Cursor) -> None:
    cursor.operand_list()
    cursor.colon()
    types = cursor.separated(Cursor.type)
    cursor.form.operand_types = {0: types[0], 1: types[0]}
    cursor.form.result_types += [types[0], types[-1]]


def _classify(cursor: Cursor) -> None:
    cursor.operand()
    if cursor.text.startswith("fastmath"):
        cursor.take("WORD")
        cursor.angled()
    cursor.colon()
    type_ = cursor.form.operand_types[0] = cursor.type()
    cursor.form.result_types.append(re.sub(r"(?:b|t)?f\d\w*", "i1", type_, count=1))


def _poison(cursor: Cursor) -> None:
    cursor.attributes()
    cursor.angled()
    cursor.expect(":")
    cursor.form.result_types.append(cursor.type())


def _undef(cursor: Cursor) -> None:
    _poison(cursor)
    _check_undef(cursor)


def _check_undef(cursor: Cursor) -> None:
    if [bool(component_bits(type_)) for type_ in cursor.form.result_types] != [True]:
        cursor.fail("a number's type", Unsupported)


CUSTOM: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(("arith.addui_extended", "arith.mulsi_extended", "arith.mului_extended"), _extended),
    **dict.fromkeys(CLASSIFYING, _classify),
    "affine.delinearize_index": _delinearize,
    "affine.linearize_index": _linearize,
    "ub.poison": _poison,
    "llvm.mlir.undef": _undef,
}
GENERIC: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(("affine.delinearize_index", "affine.linearize_index"), _generic_basis),
    "llvm.mlir.undef": _check_undef,
}
