"""The memref and tensor ops.

Slices have the properties `offsets`, `sizes` and `strides`, with None where the next operand gives the value.
"""

from collections.abc import Callable

from eqloop.mlir.forms import generic
from eqloop.mlir.forms.cursor import Cursor, Mismatch, Unsupported
from eqloop.mlir.forms.scalar_ops import cast
from eqloop.mlir.types import shaped

_DYNAMIC = -(2**63)
_SLICE_PARTS = ("offsets", "sizes", "strides")


def element_of(cursor: Cursor, type_: str) -> str:
    container = shaped(type_)
    if container is None:
        is_scalar = type_.isalnum()  # any other type may be a long alias, or have a layout that is not decoded
        cursor.fail("a ranked memref or tensor type", Mismatch if is_scalar else Unsupported)
    return container.element


def _subscripted(cursor: Cursor) -> str:
    position = len(cursor.form.operands)
    cursor.operand()
    cursor.each("[", Cursor.operand)
    cursor.colon()
    type_ = cursor.form.operand_types[position] = cursor.type()
    return type_


def _load(cursor: Cursor) -> None:
    cursor.form.result_types.append(element_of(cursor, _subscripted(cursor)))


def _store(cursor: Cursor) -> None:
    inserts = cursor.form.name == "tensor.insert"
    cursor.operand()
    cursor.expect("into" if inserts else ",")
    type_ = _subscripted(cursor)
    cursor.form.operand_types[0] = element_of(cursor, type_)
    cursor.form.result_types += [type_] * inserts


def _dim(cursor: Cursor) -> None:
    cursor.attributes()
    cursor.operand()
    cursor.expect(",")
    cursor.operand()
    cursor.colon()
    cursor.form.operand_types[0] = cursor.type()
    cursor.form.result_types.append("index")


def _allocate(cursor: Cursor) -> None:
    cursor.each("(", Cursor.operand)
    if cursor.kind == "[":
        cursor.each("[", Cursor.operand)
    cursor.colon()
    cursor.form.result_types.append(cursor.type())


def _on_whole_memrefs(cursor: Cursor) -> None:
    cursor.separated(Cursor.operand)
    cursor.colon()
    types = cursor.separated(Cursor.type)
    if cursor.form.name == "memref.copy":
        cursor.expect("to")
        types.append(cursor.type())
    if len(types) != len(cursor.form.operands):
        cursor.fail("one type for each operand")
    cursor.form.operand_types = dict(enumerate(types))
    if cursor.form.name == "memref.distinct_objects":
        cursor.form.result_types += types


def static_or_operand(cursor: Cursor) -> int | None:
    if cursor.kind != "VALUE":
        return cursor.integer()
    cursor.operand()
    return None


def _slice(cursor: Cursor) -> None:
    form = cursor.form
    cursor.operand()
    inserts = form.name.endswith("insert_slice")
    if inserts:
        cursor.expect("into")
        cursor.operand()
    labelled = form.name == "memref.reinterpret_cast"
    for part, label in zip(_SLICE_PARTS, (("to", "offset"), (",", "sizes"), (",", "strides")), strict=True):
        for word in (*label, ":") * labelled:
            cursor.expect(word)
        form.properties[part] = cursor.each("[", static_or_operand)
    cursor.colon()
    form.operand_types[0] = cursor.type()
    cursor.expect("into" if inserts else "to")
    type_ = cursor.type()
    if inserts:
        form.operand_types[1] = type_
    if form.name != "tensor.parallel_insert_slice":
        form.result_types.append(type_)


def mixed_integers(cursor: Cursor, key: str) -> list[int | None]:
    return [None if number == _DYNAMIC else number for number in generic.integers(cursor, key)]


def _generic_slice(cursor: Cursor) -> None:
    for part in _SLICE_PARTS:
        cursor.form.properties[part] = mixed_integers(cursor, f"static_{part}")
    _at_least(1, int(cursor.form.name != "tensor.parallel_insert_slice"))(cursor)


def _collapse(cursor: Cursor) -> None:
    cursor.operand()
    cursor.form.properties["groups"] = cursor.each("[", lambda inner: inner.each("[", Cursor.integer))
    cursor.colon()
    cursor.form.operand_types[0] = cursor.type()
    cursor.expect("into")
    cursor.form.result_types.append(cursor.type())


def _generic_collapse(cursor: Cursor) -> None:
    groups = cursor.entry("reassociation").each("[", lambda inner: inner.each("[", Cursor.integer))
    cursor.form.properties["groups"] = groups
    _at_least(1, 1)(cursor)


def _at_least(operands: int, results: int) -> Callable[[Cursor], None]:
    def check(cursor: Cursor) -> None:
        if len(cursor.form.operands) < operands or len(cursor.form.result_types) != results:
            cursor.fail(f"at least {operands} operands and {results} results")

    return check


_SLICES = (
    "memref.subview",
    "memref.reinterpret_cast",
    "tensor.extract_slice",
    "tensor.insert_slice",
    "tensor.parallel_insert_slice",
)
CUSTOM: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(("memref.load", "tensor.extract"), _load),
    **dict.fromkeys(("memref.store", "tensor.insert"), _store),
    **dict.fromkeys(("memref.dim", "tensor.dim"), _dim),
    **dict.fromkeys(("memref.cast", "tensor.cast"), cast),
    **dict.fromkeys(("memref.alloc", "memref.alloca", "tensor.empty"), _allocate),
    **dict.fromkeys(("memref.dealloc", "memref.copy", "memref.distinct_objects"), _on_whole_memrefs),
    **dict.fromkeys(_SLICES, _slice),
    **dict.fromkeys(("memref.collapse_shape", "tensor.collapse_shape"), _collapse),
}
GENERIC: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(("memref.load", "tensor.extract", "memref.cast", "tensor.cast"), _at_least(1, 1)),
    **dict.fromkeys(("memref.dim", "tensor.dim", "tensor.insert"), _at_least(2, 1)),
    **dict.fromkeys(("memref.store", "memref.copy"), _at_least(2, 0)),
    **dict.fromkeys(("memref.alloc", "memref.alloca", "tensor.empty"), _at_least(0, 1)),
    **dict.fromkeys(_SLICES, _generic_slice),
    "memref.dealloc": _at_least(1, 0),
    **dict.fromkeys(("memref.collapse_shape", "tensor.collapse_shape"), _generic_collapse),
}
