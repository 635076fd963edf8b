"""Every kind of syntax is read, kept byte for byte, and copied soundly."""

import re

import pytest

from eqloop import Modes, optimize, parse
from tests.mlir.samples import CORE, FOREIGN, LOOP, USE, function, in_loop
from tests.tools import mlir_opt, needs_mlir


def unrolled(text):
    result = optimize(text, modes=Modes(unroll_factor=2))
    assert result.remarks == []
    return result.text


@pytest.mark.parametrize("text", CORE.values(), ids=CORE)
def test_only_the_loop_changes(text):
    assert optimize(text, modes=Modes(unroll_factor=1)).text == text
    (loop,) = (op for op in parse(text).walk() if op.name.endswith(".for"))
    after = unrolled(text)
    assert after.startswith(text[: loop.start]) and after.endswith(text[loop.end :])
    assert [op.name for op in parse(after).walk()].count("test.use") == 2


@needs_mlir
@pytest.mark.parametrize("text", CORE.values(), ids=CORE)
def test_mlir_opt_accepts_the_copies_in_custom_and_generic_form(text):
    generic = mlir_opt(text, "--mlir-print-op-generic", "--mlir-print-debuginfo")
    both = "// -----\n".join([unrolled(text), unrolled(generic)])
    assert mlir_opt(both, "--split-input-file").count("test.use") == 4


def test_copies_keep_locations_comments_and_attributes():
    assert unrolled(CORE["locations"]).count('loc(fused["a", callsite("b" at "c")])') == 2
    assert unrolled(CORE["strings"]).count('#a.text<"{ x <= %i ]">') == 2
    assert '// } %nothing "' in unrolled(CORE["comments"])
    assert 'test.note = "kept"' in unrolled(CORE["dictionary after a region"])


@pytest.mark.parametrize(("body", "names"), FOREIGN.values(), ids=FOREIGN)
def test_ops_of_any_dialect_are_cut_and_copied(body, names):
    def inside(text):
        (loop,) = (op for op in parse(text).walk() if op.name == "scf.for")
        return [op for op in list(loop.walk())[1:] if not op.known]

    assert [op.name for op in inside(in_loop(body))] == [*names, "test.use"]
    copies = inside(unrolled(in_loop(body)))
    assert [op.name for op in copies] == [*names, "test.use"] * 2
    # The second copy shares nothing with the first but what comes from outside the loop.
    halves = copies[: len(names) + 1], copies[len(names) + 1 :]
    first, second = ({value for op in half for value in op.operands} for half in halves)
    assert {value.name for value in first & second} == set(re.findall(r"%[nxm]\b", body))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (in_loop("a.op %later\n%later = a.op"), "%later is used ahead of its definition"),
        (
            function(f"%r = {LOOP} iter_args(%s = %x) -> f32 {{\n{USE}\na.op %s\ngive %s\n}}"),
            "its body does not end in a yield that eqloop can read",
        ),
        (function(f"{LOOP} pipelined {{\n{USE}\n}}"), "eqloop cannot read its header"),
        (function(f"{LOOP} {{\n{USE}\n}} {{mapping = [#a.thread]}}"), "its 'mapping' attribute would not hold"),
    ],
    ids=["use ahead of definition", "unclear end", "unclear header", "mapping"],
)
def test_an_unclear_loop_is_left_alone_with_a_remark(text, reason):
    result = optimize(text, modes=Modes(unroll_factor=2))
    (remark,) = result.remarks
    assert result.text == text and remark.place.line == 5
    assert remark.message.startswith(f"loop left alone: {reason}")
