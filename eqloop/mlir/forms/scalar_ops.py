"""The arith, math and index ops.

Properties: `value` (a constant's spelling), `integer` (its number, for integer types), `predicate`,
and `flags` (the words inside `overflow<>` and `fastmath<>`, and `exact`).
"""

import re
from collections.abc import Callable

from eqloop.mlir.forms.cursor import Cursor
from eqloop.mlir.tokens import spelling
from eqloop.mlir.types import integer_bits, signed


def named(dialect: str, names: str) -> set[str]:
    return {f"{dialect}.{name}" for name in names.split()}


_SHARED_INTEGER = "divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu shrs shru"
_ARITY = (
    dict.fromkeys(named("arith", "negf") | named("math", "absf absi ceil floor round roundeven trunc sqrt rsqrt"), 1)
    | dict.fromkeys(named("math", "cbrt exp exp2 expm1 log log2 log10 log1p erf erfc ctlz cttz ctpop"), 1)
    | dict.fromkeys(named("math", "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"), 1)
    | dict.fromkeys(named("arith", "addi subi muli andi ori xori shli addf subf mulf divf remf"), 2)
    | dict.fromkeys({f"{name}i" for name in named("arith", _SHARED_INTEGER)}, 2)
    | dict.fromkeys(
        named("arith", "maximumf minimumf maxnumf minnumf") | named("math", "powf fpowi ipowi atan2 copysign"), 2
    )
    | {"math.fma": 3}
)
_INDEX_BINARY = named("index", f"add sub mul and or xor shl {_SHARED_INTEGER}")
CASTS = named("arith", "extsi extui trunci extf truncf sitofp uitofp fptosi fptoui bitcast index_cast index_castui")
CASTS |= named("index", "casts castu")
ELEMENTWISE = frozenset(_ARITY) | CASTS | _INDEX_BINARY | {"arith.cmpi", "arith.cmpf", "arith.select", "index.cmp"}

_INTEGER_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
_ORDERS = ["eq", "gt", "ge", "lt", "le", "ne"]
_FLOAT_PREDICATES = ["false", *(f"o{x}" for x in _ORDERS), "ord", *(f"u{x}" for x in _ORDERS), "uno", "true"]


def _add_flags(cursor: Cursor, text: str) -> None:
    words = set(re.findall(r"\w+", text.partition("<")[2] or text)) - {"none"}
    cursor.form.properties["flags"] = cursor.form.properties.get("flags", frozenset()) | words


def flags_from_entries(cursor: Cursor) -> None:
    _add_flags(cursor, "exact" if cursor.form.entries.pop("isExact", None) is not None else "")
    for key in ("overflowFlags", "fastmath"):
        if key in cursor.form.entries:
            _add_flags(cursor, cursor.entry(key).rest())


def operands_to_colon(cursor: Cursor, count: int) -> None:
    cursor.operand_list()
    if len(cursor.form.operands) != count:
        cursor.fail(f"{count} operand{'s' * (count > 1)}")
    while cursor.text.startswith(("overflow", "fastmath", "exact")):
        _add_flags(cursor, spelling([cursor.take("WORD"), *cursor.angled()]))
    cursor.colon()
    flags_from_entries(cursor)


def _same_type(cursor: Cursor) -> None:
    count = _ARITY[cursor.form.name]
    operands_to_colon(cursor, count)
    type_ = cursor.type()
    cursor.form.operand_types = dict.fromkeys(range(count), type_)
    cursor.form.result_types.append(type_)


def _integer_power(cursor: Cursor) -> None:
    _same_type(cursor)
    cursor.expect(",")
    cursor.form.operand_types[1] = cursor.type()


def _index_binary(cursor: Cursor) -> None:
    cursor.operand()
    cursor.expect(",")
    cursor.operand()
    cursor.attributes()
    flags_from_entries(cursor)
    cursor.form.result_types.append("index")


def cast(cursor: Cursor) -> None:
    operands_to_colon(cursor, 1)
    cursor.form.operand_types[0] = cursor.type()
    cursor.expect("to")
    cursor.form.result_types.append(cursor.type())


def _compare(cursor: Cursor) -> None:
    cursor.form.properties["predicate"] = cursor.take("STRING" if cursor.kind == "STRING" else "WORD").text.strip('"')
    cursor.expect(",")
    operands_to_colon(cursor, 2)
    type_ = cursor.type()
    cursor.form.operand_types = {0: type_, 1: type_}
    truths = re.sub(r"(?<=[x<])(index|[a-wyz]\w*)(?=[,>])", "i1", type_, count=1) if "<" in type_ else "i1"
    cursor.form.result_types.append(truths)


def _index_compare(cursor: Cursor) -> None:
    cursor.form.properties |= {"predicate": cursor.take("WORD").text, "flags": frozenset()}
    if len(cursor.each("(", Cursor.operand)) != 2:
        cursor.fail("2 operands")
    cursor.attributes()
    cursor.form.result_types.append("i1")


def _select(cursor: Cursor) -> None:
    operands_to_colon(cursor, 3)
    type_ = cursor.separated(Cursor.type)[-1]
    cursor.form.operand_types = {1: type_, 2: type_}
    cursor.form.result_types.append(type_)


def _literal(cursor: Cursor, type_: str | None = None) -> str:
    """Reads `value : type`, and returns the type."""
    first = cursor.position
    while not cursor.done and cursor.text not in (":", "loc", "{"):
        if not cursor.angled():
            cursor.position += 1
    items = cursor.items[first : cursor.position]
    if len(items) == 1 and items[0].text in cursor.aliases:
        return _literal(cursor.over(cursor.aliases[items[0].text]))
    text = cursor.form.properties["value"] = spelling(items)
    type_ = cursor.type() if cursor.accept(":") else "i1" if text in ("true", "false") else type_
    type_ = type_ or ("f64" if "." in text else "i64")
    if bits := integer_bits(type_):
        number = int(text == "true") if text in ("true", "false") else cursor.over(items).integer()
        cursor.form.properties["integer"] = signed(number, bits)
    return type_


def _constant(cursor: Cursor) -> None:
    cursor.attributes()
    cursor.form.result_types.append(_literal(cursor, "index" if cursor.form.name == "index.constant" else None))


def _generic_constant(cursor: Cursor) -> None:
    if cursor.form.operands or len(cursor.form.result_types) != 1:
        cursor.fail("one result and no operand")
    _literal(cursor.entry("value"), cursor.form.result_types[0])


def _generic_elementwise(cursor: Cursor) -> None:
    form = cursor.form
    count = _ARITY.get(form.name, 1 if form.name in CASTS else 3 if form.name == "arith.select" else 2)
    if len(form.operands) != count or len(form.result_types) != 1:
        cursor.fail(f"one result and {count} operands")
    flags_from_entries(cursor)
    if form.name == "index.cmp":
        form.properties["predicate"] = re.findall(r"\w+|$", cursor.entry("pred").rest())[-2:][0]
    elif form.name in ("arith.cmpi", "arith.cmpf"):
        predicates = _INTEGER_PREDICATES if form.name == "arith.cmpi" else _FLOAT_PREDICATES
        number = cursor.entry("predicate").integer()
        form.properties["predicate"] = (
            predicates[number] if 0 <= number < len(predicates) else cursor.fail("a predicate")
        )


CONSTANTS = ("arith.constant", "index.constant", "index.bool.constant")
CUSTOM: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(_ARITY, _same_type),
    **dict.fromkeys(_INDEX_BINARY, _index_binary),
    **dict.fromkeys(CASTS, cast),
    **dict.fromkeys(CONSTANTS, _constant),
    "math.fpowi": _integer_power,
    "arith.cmpi": _compare,
    "arith.cmpf": _compare,
    "index.cmp": _index_compare,
    "arith.select": _select,
}
GENERIC: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(ELEMENTWISE, _generic_elementwise),
    **dict.fromkeys(CONSTANTS, _generic_constant),
}
