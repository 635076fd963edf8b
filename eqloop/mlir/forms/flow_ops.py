"""Control flow that eqloop runs but does not transform: cf, and the scf ops other than for, parallel and if.

Properties: `successors` (a label and its number of operands) for branches; `cases` for index_switch, whose first
region is the default; `lower`, `upper` and `steps` for forall, with None where the next operand gives the value.
"""

from collections.abc import Callable

from eqloop.mlir.forms import generic
from eqloop.mlir.forms.control_ops import assignment, terminator
from eqloop.mlir.forms.cursor import Argument, Cursor
from eqloop.mlir.forms.shaped_ops import mixed_integers, static_or_operand


def _typed(cursor: Cursor, arguments: list[Argument], types: list[str] | list[str | None]) -> None:
    """Gives the types to the arguments, and to the last operands, which are their initial values."""
    if len(arguments) != len(types):
        cursor.fail("one type for each initial value")
    first = len(cursor.form.operands) - len(arguments)
    for position, (argument, type_) in enumerate(zip(arguments, types, strict=True)):
        argument.type = cursor.form.operand_types[first + position] = type_ or ""


def _while(cursor: Cursor) -> None:
    arguments = cursor.each("(", assignment) if cursor.kind == "(" else []
    cursor.expect(":")
    inputs, results = cursor.function_type()
    _typed(cursor, arguments, inputs)
    cursor.form.result_types += results
    cursor.region(arguments)
    cursor.expect("do")
    cursor.region()
    if cursor.accept("attributes"):
        cursor.attributes()


def _passed(cursor: Cursor) -> int:
    """`%a, %b : i32, i64`, after other operands. Returns how many there are."""
    first = len(cursor.form.operands)
    cursor.operand_list()
    if len(cursor.form.operands) > first:
        cursor.expect(":")
        cursor.form.operand_types |= dict(enumerate(cursor.separated(Cursor.type), first))
    return len(cursor.form.operands) - first


def _condition(cursor: Cursor) -> None:
    cursor.each("(", Cursor.operand)
    cursor.form.operand_types[0] = "i1"
    cursor.attributes()
    _passed(cursor)


def _one_region(cursor: Cursor) -> None:
    cursor.arrow_results()
    cursor.accept("no_inline")
    cursor.region()
    cursor.attributes()


def _index_switch(cursor: Cursor) -> None:
    cursor.operand()
    cursor.attributes()
    if cursor.accept("->"):
        cursor.form.result_types += cursor.separated(Cursor.type)
    cases = cursor.form.properties["cases"] = []
    while cursor.accept("case"):
        cases.append(cursor.integer())
        cursor.region()
    cursor.expect("default")
    cursor.region()
    cursor.form.regions.insert(0, cursor.form.regions.pop())


def _generic_index_switch(cursor: Cursor) -> None:
    cursor.form.properties["cases"] = generic.integers(cursor, "cases")


def _forall(cursor: Cursor) -> None:
    properties = cursor.form.properties
    indices = cursor.each("(", Cursor.index)
    if cursor.accept("in"):
        properties |= {"lower": [0] * len(indices), "steps": [1] * len(indices)}
        properties["upper"] = cursor.each("(", static_or_operand)
    else:
        for keyword, key in (("=", "lower"), ("to", "upper"), ("step", "steps")):
            cursor.expect(keyword)
            properties[key] = cursor.each("(", static_or_operand)
    shared = cursor.each("(", assignment) if cursor.accept("shared_outs") else []
    cursor.arrow_results()
    _typed(cursor, shared, cursor.form.result_types)
    cursor.region(indices + shared)
    cursor.attributes()


def _generic_forall(cursor: Cursor) -> None:
    for key, entry in (("lower", "staticLowerBound"), ("upper", "staticUpperBound"), ("steps", "staticStep")):
        cursor.form.properties[key] = mixed_integers(cursor, entry)


def _successor(cursor: Cursor) -> tuple[str, int]:
    label = cursor.take("LABEL").text
    if cursor.kind != "(":
        return label, 0
    inner = cursor.inside("(")
    count = _passed(inner)
    inner.expect_end()
    return label, count


def _branch(cursor: Cursor) -> None:
    if cursor.form.name == "cf.cond_br":
        cursor.operand()
        cursor.form.operand_types[0] = "i1"
        if cursor.accept("weights"):
            cursor.take("(")
        cursor.expect(",")
    cursor.form.properties["successors"] = cursor.separated(_successor)
    cursor.attributes()


def _assert(cursor: Cursor) -> None:
    cursor.operand()
    cursor.form.operand_types[0] = "i1"
    cursor.expect(",")
    cursor.take("STRING")
    cursor.attributes()


CUSTOM: dict[str, Callable[[Cursor], None]] = {
    **dict.fromkeys(("scf.execute_region", "scf.forall.in_parallel", "memref.alloca_scope"), _one_region),
    **dict.fromkeys(("cf.br", "cf.cond_br"), _branch),
    "scf.while": _while,
    "scf.condition": _condition,
    "scf.index_switch": _index_switch,
    "scf.forall": _forall,
    "memref.alloca_scope.return": terminator,
    "cf.assert": _assert,
}
GENERIC: dict[str, Callable[[Cursor], None]] = {
    "scf.index_switch": _generic_index_switch,
    "scf.forall": _generic_forall,
}
