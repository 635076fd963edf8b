"""The builtin, func and scf ops.

Properties: `name`, `inputs` and `outputs` for a function, `callee` for a call, `unsigned` for scf.for.
"""

from collections.abc import Callable

from eqloop.mlir.forms.cursor import Argument, Cursor


def _module(cursor: Cursor) -> None:
    if cursor.kind == "SYMBOL":
        cursor.take("SYMBOL")
    if cursor.accept("attributes"):
        cursor.attributes()
    cursor.region()


def _annotated_type(cursor: Cursor) -> str:
    type_ = cursor.type()
    if cursor.kind == "{":
        cursor.dictionary()
    cursor.location()
    return type_


def _function(cursor: Cursor) -> None:
    properties = cursor.form.properties
    if cursor.text in ("private", "public", "nested"):
        cursor.take("WORD")
    properties["name"] = cursor.take("SYMBOL").text[1:].strip('"')
    inputs = cursor.each("(", lambda inner: inner.argument() if inner.kind == "VALUE" else _annotated_type(inner))
    properties["inputs"] = [entry.type if isinstance(entry, Argument) else entry for entry in inputs]
    properties["outputs"] = []
    if cursor.accept("->"):
        properties["outputs"] = cursor.each("(", _annotated_type) if cursor.kind == "(" else [cursor.type()]
    if cursor.accept("attributes"):
        cursor.attributes()
    if cursor.kind == "{":
        cursor.region([entry for entry in inputs if isinstance(entry, Argument)])


def _generic_function(cursor: Cursor) -> None:
    form = cursor.form
    form.properties["name"] = cursor.entry("sym_name").take("STRING").text[1:-1]
    form.properties["inputs"], form.properties["outputs"] = cursor.entry("function_type").function_type()
    if "arg_attrs" in form.entries:
        entries = cursor.entry("arg_attrs").each("[", Cursor.dictionary)
        form.properties["argument_attributes"] = [dict.fromkeys(keys, "") for keys in entries]
    form.regions = [region for region in form.regions if region[0].children]


def _call(cursor: Cursor) -> None:
    cursor.form.properties["callee"] = cursor.take("SYMBOL").text[1:].strip('"')
    cursor.each("(", Cursor.operand)
    cursor.colon()
    inputs, results = cursor.function_type()
    if len(inputs) != len(cursor.form.operands):
        cursor.fail("one type for each operand")
    cursor.form.operand_types = dict(enumerate(inputs))
    cursor.form.result_types += results


def _generic_call(cursor: Cursor) -> None:
    cursor.form.properties["callee"] = cursor.entry("callee").take("SYMBOL").text[1:].strip('"')


def _typed_operands(cursor: Cursor) -> None:
    cursor.operand_list()
    if cursor.form.operands:
        cursor.colon()
        cursor.form.operand_types = dict(enumerate(cursor.separated(Cursor.type)))
        if len(cursor.form.operand_types) != len(cursor.form.operands):
            cursor.fail("one type for each operand")


def terminator(cursor: Cursor) -> None:
    cursor.attributes()
    _typed_operands(cursor)


def assignment(cursor: Cursor) -> Argument:
    name = cursor.value()
    cursor.location()
    cursor.expect("=")
    cursor.operand()
    return Argument(name, None)


def iter_args(cursor: Cursor) -> list[Argument]:
    if not cursor.accept("iter_args"):
        return []
    form, first = cursor.form, len(cursor.form.operands)
    arguments = cursor.each("(", assignment)
    cursor.arrow_results()
    if len(arguments) != len(form.result_types):
        cursor.fail("one result type for each of the iter_args")
    for position, (argument, type_) in enumerate(zip(arguments, form.result_types, strict=True)):
        argument.type = form.operand_types[first + position] = type_ or ""
    return arguments


def _for(cursor: Cursor) -> None:
    cursor.form.properties["unsigned"] = cursor.accept("unsigned")
    index = cursor.index()
    for keyword in ("=", "to", "step"):
        cursor.expect(keyword)
        cursor.operand()
    carried = iter_args(cursor)
    index.type = cursor.type() if cursor.accept(":") else "index"
    cursor.form.operand_types |= dict.fromkeys(range(3), index.type)
    cursor.region([index, *carried])
    cursor.attributes()


def _generic_for(cursor: Cursor) -> None:
    form = cursor.form
    form.properties["unsigned"] = form.entries.pop("unsignedCmp", None) is not None
    if len(form.operands) != 3 + len(form.result_types) or len(form.regions) != 1:
        cursor.fail("two bounds, a step, an initial value for each result, and one body")


def _parallel(cursor: Cursor) -> None:
    indices = cursor.each("(", Cursor.index)
    for keyword in ("=", "to", "step"):
        cursor.expect(keyword)
        if len(cursor.each("(", Cursor.operand)) != len(indices):
            cursor.fail(f"{len(indices)} values")
    cursor.form.operand_types = dict.fromkeys(range(3 * len(indices)), "index")
    if cursor.accept("init"):
        cursor.each("(", Cursor.operand)
    cursor.arrow_results()
    cursor.region(indices)
    cursor.attributes()
    _check_parallel(cursor)


def _check_parallel(cursor: Cursor) -> None:
    bounds = len(cursor.form.operands) - len(cursor.form.result_types)
    if bounds < 3 or bounds % 3 or len(cursor.form.regions) != 1:
        cursor.fail("bounds and a step for each dimension, an initial value for each result, and one body")


def _reduce(cursor: Cursor) -> None:
    if cursor.kind == "(":
        inner = cursor.inside("(")
        _typed_operands(inner)
        inner.expect_end()
    if cursor.form.operands:
        cursor.separated(Cursor.region)
    cursor.attributes()


def _reduce_return(cursor: Cursor) -> None:
    cursor.operand()
    cursor.colon()
    cursor.form.operand_types[0] = cursor.type()


def branches(cursor: Cursor) -> None:
    cursor.arrow_results()
    cursor.region()
    if cursor.accept("else"):
        cursor.region()
    cursor.attributes()


def _if(cursor: Cursor) -> None:
    cursor.operand()
    branches(cursor)


CUSTOM: dict[str, Callable[[Cursor], None]] = {
    "builtin.module": _module,
    "func.func": _function,
    "func.call": _call,
    "func.return": terminator,
    "scf.for": _for,
    "scf.parallel": _parallel,
    "scf.reduce": _reduce,
    "scf.reduce.return": _reduce_return,
    "scf.if": _if,
    "scf.yield": terminator,
}
GENERIC: dict[str, Callable[[Cursor], None]] = {
    "func.func": _generic_function,
    "func.call": _generic_call,
    "scf.for": _generic_for,
    "scf.parallel": _check_parallel,
}
