"""The vector ops.

Properties: `position` for extract and insert, with None where the next operand gives the value; `mask` for shuffle
and constant_mask; `kind` for reduction; `text` and `punctuation` for print; `map` for a transfer that spells one.
"""

import re
from collections.abc import Callable

from eqloop.mlir.forms import generic
from eqloop.mlir.forms.affine_syntax import affine_map
from eqloop.mlir.forms.cursor import Cursor
from eqloop.mlir.forms.scalar_ops import cast
from eqloop.mlir.forms.shaped_ops import element_of, mixed_integers, static_or_operand
from eqloop.mlir.tokens import spelling


def _operands_and_subscripts(cursor: Cursor) -> None:
    """`%value, %base[%i, %j], %mask :` and the like."""
    cursor.operand_list()
    cursor.each("[", Cursor.operand)
    while cursor.accept(","):
        cursor.operand()
    cursor.colon()


def _types(cursor: Cursor, count: int) -> list[str]:
    types = cursor.separated(Cursor.type)
    return types if len(types) == count else cursor.fail(f"{count} types")


def _load(cursor: Cursor) -> None:
    _operands_and_subscripts(cursor)
    cursor.form.operand_types[0], vector = _types(cursor, 2)
    cursor.form.result_types.append(vector)


def _store(cursor: Cursor) -> None:
    _operands_and_subscripts(cursor)
    cursor.form.operand_types[1], cursor.form.operand_types[0] = _types(cursor, 2)


def _masked(cursor: Cursor) -> None:
    _operands_and_subscripts(cursor)
    last = len(cursor.form.operands) - 1
    cursor.form.operand_types = dict(zip((0, last - 1, last), _types(cursor, 3), strict=True))
    if cursor.form.name == "vector.maskedload":
        cursor.expect("into")
        cursor.form.result_types.append(cursor.type())


def _permutation(cursor: Cursor) -> None:
    if "permutation_map" in cursor.form.entries:
        cursor.form.properties["map"] = affine_map(cursor.entry("permutation_map"))


def _transfer_read(cursor: Cursor) -> None:
    _load(cursor)
    _permutation(cursor)


def _transfer_write(cursor: Cursor) -> None:
    _operands_and_subscripts(cursor)
    cursor.form.operand_types[0], target = _types(cursor, 2)
    cursor.form.operand_types[1] = target
    cursor.form.result_types += [target] * target.startswith("tensor")
    _permutation(cursor)


def _built(cursor: Cursor) -> None:
    cursor.operand_list()
    cursor.colon()
    form, type_ = cursor.form, cursor.type()
    form.result_types.append(type_)
    if form.name == "vector.fma":
        form.operand_types = dict.fromkeys(range(len(form.operands)), type_)
    elif form.name in ("vector.from_elements", "vector.splat"):
        form.operand_types = dict.fromkeys(range(len(form.operands)), element_of(cursor, type_))


def _constant_mask(cursor: Cursor) -> None:
    cursor.form.properties["mask"] = cursor.each("[", Cursor.integer)
    _built(cursor)


def _extract_or_insert(cursor: Cursor) -> None:
    form, inserts = cursor.form, cursor.form.name == "vector.insert"
    cursor.operand_list()
    form.properties["position"] = cursor.each("[", static_or_operand)
    cursor.colon()
    part = cursor.type()
    cursor.expect("into" if inserts else "from")
    whole = cursor.type()
    form.operand_types = {0: part, 1: whole} if inserts else {0: whole}
    form.result_types.append(whole if inserts else part)


def _shuffle(cursor: Cursor) -> None:
    cursor.operand_list()
    mask = cursor.form.properties["mask"] = cursor.each("[", Cursor.integer)
    cursor.colon()
    types = _types(cursor, 2)
    cursor.form.operand_types = dict(enumerate(types))
    cursor.form.result_types.append(re.sub(r"< ?(\d+ ?x)?", f"<{len(mask)}x", types[0], count=1))


def _last_word(text: str) -> str:
    return "".join(re.findall(r"\w+", text)[-1:])


def _reduction(cursor: Cursor) -> None:
    head = [cursor.take("ALIAS")] if cursor.kind == "ALIAS" else []
    cursor.form.properties["kind"] = _last_word(spelling(head + cursor.angled()))
    cursor.expect(",")
    cursor.operand_list()
    if cursor.text.startswith("fastmath"):
        flags = re.findall(r"\w+", spelling([cursor.take("WORD"), *cursor.angled()]))
        cursor.form.properties["flags"] = frozenset(flags[1:]) - {"none"}
    cursor.colon()
    cursor.form.operand_types[0] = cursor.type()
    cursor.expect("into")
    cursor.form.result_types.append(cursor.type())


def _generic_reduction(cursor: Cursor) -> None:
    cursor.form.properties["kind"] = _last_word(cursor.entry("kind").rest())
    if "fastmath" in cursor.form.entries:
        flags = re.findall(r"\w+", cursor.entry("fastmath").rest().partition("<")[2])
        cursor.form.properties["flags"] = frozenset(flags) - {"none"}


def _print(cursor: Cursor) -> None:
    if cursor.kind == "VALUE":
        cursor.operand()
        cursor.expect(":")
        cursor.form.operand_types[0] = cursor.type()
    while cursor.text == "str" or cursor.text.startswith("punctuation"):
        if cursor.accept("str"):
            cursor.form.properties["text"] = cursor.take("STRING").text[1:-1]
        else:
            cursor.form.properties["punctuation"] = _last_word(spelling([cursor.take("WORD"), *cursor.angled()]))
    cursor.attributes()


def _generic_print(cursor: Cursor) -> None:
    if "stringLiteral" in cursor.form.entries:
        cursor.form.properties["text"] = cursor.entry("stringLiteral").take("STRING").text[1:-1]
    if "punctuation" in cursor.form.entries:
        cursor.form.properties["punctuation"] = _last_word(cursor.entry("punctuation").rest())


def _generic_position(cursor: Cursor) -> None:
    cursor.form.properties["position"] = mixed_integers(cursor, "static_position")


def _generic_mask(cursor: Cursor) -> None:
    key = "mask" if cursor.form.name == "vector.shuffle" else "mask_dim_sizes"
    cursor.form.properties["mask"] = generic.integers(cursor, key)


CUSTOM: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(("vector.maskedload", "vector.maskedstore"), _masked),
    **dict.fromkeys(("vector.broadcast", "vector.shape_cast"), cast),
    **dict.fromkeys(("vector.create_mask", "vector.from_elements", "vector.splat", "vector.step"), _built),
    **dict.fromkeys(("vector.extract", "vector.insert"), _extract_or_insert),
    "vector.load": _load,
    "vector.store": _store,
    "vector.transfer_read": _transfer_read,
    "vector.transfer_write": _transfer_write,
    "vector.fma": _built,
    "vector.constant_mask": _constant_mask,
    "vector.shuffle": _shuffle,
    "vector.reduction": _reduction,
    "vector.print": _print,
}
GENERIC: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(("vector.extract", "vector.insert"), _generic_position),
    **dict.fromkeys(("vector.shuffle", "vector.constant_mask"), _generic_mask),
    **dict.fromkeys(("vector.transfer_read", "vector.transfer_write"), _permutation),
    "vector.reduction": _generic_reduction,
    "vector.print": _generic_print,
}
