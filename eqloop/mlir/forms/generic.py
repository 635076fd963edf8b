"""The generic form: `"name"(operands) <{properties}> (regions) {attributes} : (types) -> types`."""

import re

from eqloop.mlir.forms.cursor import Cursor


def read(cursor: Cursor) -> None:
    form = cursor.form
    cursor.each("(", Cursor.operand)
    labels = cursor.each("[", lambda inner: inner.take("LABEL").text) if cursor.kind == "[" else []
    if cursor.accept("<"):
        cursor.attributes()
        cursor.expect(">")
    if cursor.kind == "(":
        cursor.each("(", Cursor.region)
    cursor.colon()
    inputs, results = cursor.function_type()
    if len(inputs) != len(form.operands):
        cursor.fail("one type for each operand")
    form.operand_types = dict(enumerate(inputs))
    form.result_types += results
    if labels:
        segments = integers(cursor, "operandSegmentSizes") if "operandSegmentSizes" in form.entries else [len(inputs)]
        form.properties["successors"] = list(zip(labels, segments[-len(labels) :], strict=False))
    form.entries.pop("operandSegmentSizes", None)


def integers(cursor: Cursor, key: str) -> list[int]:
    """The elements of `array<i64: 1, 2>`, `dense<[1, 2]> : type` or `[1 : i64, 2 : i64]`."""
    text = cursor.entry(key).rest()
    if text.startswith("dense"):
        text = text.partition(">")[0]
    return [int(number) for number in re.findall(r"(?<![\w.])-?\d{1,19}\b", text)]
