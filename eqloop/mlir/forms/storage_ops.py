"""The ops that make a memref or a tensor, or take one apart.

Properties: `name` for a global and its users, with `type`, `constant` and `value` (its spelling, or "") on the
global; `groups` and `shape` for expand_shape, with None where the next operand gives the size.
"""

from collections.abc import Callable

from eqloop.mlir.forms.control_ops import terminator
from eqloop.mlir.forms.cursor import Cursor, Unsupported
from eqloop.mlir.forms.scalar_ops import cast
from eqloop.mlir.forms.shaped_ops import element_of, mixed_integers, static_or_operand
from eqloop.mlir.tokens import spelling


def _source(cursor: Cursor) -> None:
    cursor.operand()
    cursor.colon()
    cursor.form.operand_types[0] = cursor.type()


def _metadata(cursor: Cursor) -> None:
    _source(cursor)
    cursor.expect("->")
    cursor.form.result_types += cursor.separated(Cursor.type)
    cursor.attributes()


def _rank(cursor: Cursor) -> None:
    _source(cursor)
    cursor.form.result_types.append("index")


def _assume_alignment(cursor: Cursor) -> None:
    cursor.operand()
    cursor.expect(",")
    cursor.integer()
    cursor.colon()
    type_ = cursor.form.operand_types[0] = cursor.type()
    cursor.form.result_types.append(type_)


def _view(cursor: Cursor) -> None:
    cursor.operand()
    cursor.each("[", Cursor.operand)
    cursor.each("[", Cursor.operand)
    cursor.colon()
    cursor.form.operand_types[0] = cursor.type()
    cursor.expect("to")
    cursor.form.result_types.append(cursor.type())


def _groups(cursor: Cursor) -> None:
    cursor.form.properties["groups"] = cursor.each("[", lambda inner: inner.each("[", Cursor.integer))


def _expand(cursor: Cursor) -> None:
    cursor.operand()
    _groups(cursor)
    cursor.expect("output_shape")
    cursor.form.properties["shape"] = cursor.each("[", static_or_operand)
    cursor.colon()
    cursor.form.operand_types[0] = cursor.type()
    cursor.expect("into")
    cursor.form.result_types.append(cursor.type())


def _generic_expand(cursor: Cursor) -> None:
    _groups(cursor.entry("reassociation"))
    cursor.form.properties["shape"] = mixed_integers(cursor, "static_output_shape")


def _global(cursor: Cursor) -> None:
    properties = cursor.form.properties
    if cursor.kind == "STRING":
        cursor.take("STRING")
    properties["constant"] = cursor.accept("constant")
    properties["name"] = cursor.take("SYMBOL").text[1:].strip('"')
    cursor.expect(":")
    properties["type"] = cursor.type()
    has_value = cursor.accept("=")
    if cursor.kind == "ALIAS":
        cursor.fail("an initial value written in place", Unsupported)
    properties["value"] = spelling([cursor.take("WORD"), *cursor.angled()]) if has_value else ""
    cursor.attributes()


def _generic_global(cursor: Cursor) -> None:
    form = cursor.form
    form.properties["constant"] = form.entries.pop("constant", None) is not None
    form.properties["name"] = cursor.entry("sym_name").take("STRING").text[1:-1]
    form.properties["type"] = cursor.entry("type").type()
    form.properties["value"] = ""
    if "initial_value" in form.entries:
        form.properties["value"] = cursor.entry("initial_value").rest().rpartition(":")[0].strip() or "uninitialized"


def _get_global(cursor: Cursor) -> None:
    cursor.form.properties["name"] = cursor.take("SYMBOL").text[1:].strip('"')
    cursor.expect(":")
    cursor.form.result_types.append(cursor.type())
    cursor.attributes()


def _generic_get_global(cursor: Cursor) -> None:
    cursor.form.properties["name"] = cursor.entry("name").take("SYMBOL").text[1:].strip('"')


def _filled(cursor: Cursor) -> None:
    cursor.operand_list()
    elements = len(cursor.form.operands)
    if cursor.kind == "[":
        cursor.each("[", Cursor.operand)
    cursor.colon()
    type_ = cursor.type()
    cursor.form.operand_types = dict.fromkeys(range(elements), element_of(cursor, type_))
    cursor.form.result_types.append(type_)


def _generate(cursor: Cursor) -> None:
    cursor.operand_list()
    cursor.region()
    cursor.colon()
    cursor.form.result_types.append(cursor.type())


CUSTOM: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(("memref.extract_strided_metadata", "memref.extract_aligned_pointer_as_index"), _metadata),
    **dict.fromkeys(("memref.rank", "tensor.rank"), _rank),
    **dict.fromkeys(("memref.expand_shape", "tensor.expand_shape"), _expand),
    **dict.fromkeys(("tensor.from_elements", "tensor.splat"), _filled),
    "memref.assume_alignment": _assume_alignment,
    "memref.memory_space_cast": cast,
    "memref.view": _view,
    "memref.global": _global,
    "memref.get_global": _get_global,
    "tensor.generate": _generate,
    "tensor.yield": terminator,
}
GENERIC: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(("memref.expand_shape", "tensor.expand_shape"), _generic_expand),
    "memref.global": _generic_global,
    "memref.get_global": _generic_get_global,
}
