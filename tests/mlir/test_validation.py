"""What is plainly wrong is refused, and what is valid never is."""

import pytest

from eqloop import EqloopError, Modes, optimize, parse
from eqloop.mlir.tokens import MAX_BRACKET_DEPTH
from tests.mlir.samples import LOOP, function
from tests.tools import mlir_opt, needs_mlir

ALIASES = "#two = 2 : index\n#align = 16 : i32\n!binary = (f32, f32) -> f32\n"
RARE = [
    "affine.for %i = #two to 8 step #two { }",
    "affine.parallel (%i) = (0) to (4) step (1 + 1) { }",
    f"%r = {LOOP} iter_args(%s loc(unknown) = %x) -> f32 {{ scf.yield %s : f32 }}",
    "%r = arith.truncf %x to_nearest_even : f32 to f16",
    "%r = memref.load %m[%n] : memref<04xf32>",
    "%r = memref.expand_shape %m [[0 : i64, 1]] output_shape [2, 2] : memref<4xf32> into memref<2x2xf32>",
    "%r = memref.assume_alignment %m, #align : memref<4xf32>",
    '%r = "arith.addf"(%x, %x) : !binary',
]


@needs_mlir
@pytest.mark.parametrize("line", RARE)
def test_rare_spellings_that_mlir_accepts_pass_through(line):
    text = function(line, ALIASES)
    mlir_opt(text)
    assert optimize(text, modes=Modes(unroll_factor=1)).text == text


def test_a_new_keyword_makes_an_op_unknown_and_is_remarked_on():
    result = optimize(function(f"{LOOP} {{\n%y = arith.addf %x, %x upward : f32\n}}"), modes=Modes(unroll_factor=2))
    (remark,) = result.remarks
    assert str(remark).startswith("<input>:6:24: remark: 'arith.addf' is taken as an unknown op")
    assert result.text.count("upward") == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%y = arith.addf %x : f32", "5:20: error: cannot read this 'arith.addf': expected 2 operands"),
        ("affine.for %i = 0 to #gone() { }", "#gone is not defined"),
        ("%y = arith.addf %x, %n : f32", "%n is index, but is used as f32"),
        ("%y = memref.load %m[%n, %n] : memref<4xf32>", "needs 1 subscripts, not 2"),
        ("%y, %z = arith.negf %x : f32", "has 1 results, not 2"),
        ("%y = arith.negf %x#1 : f32", "%x has only 1 result"),
        ("%c0 = arith.negf %x : f32", "redefinition of %c0"),
        ('a.op "open', "5:6: error: this string is never closed"),
        ("a.op (]", "expected ')' to close the '(' of line 5"),
        ("}", "closes nothing"),
    ],
)
def test_what_is_plainly_wrong_is_refused(line, message):
    with pytest.raises(EqloopError) as caught:
        parse(function(line))
    assert message in str(caught.value)


def nested(opener, depth):
    return function("\n".join(opener.replace("%i", f"%i{at}") + " {" for at in range(depth)) + "\n" + "}" * depth)


@pytest.mark.parametrize("opener", [LOOP, "scf.if %b", "a.scope"])
def test_nesting_works_up_to_the_limit_and_is_refused_past_it(opener):
    deepest = nested(opener, MAX_BRACKET_DEPTH - 2).replace("}", f"{LOOP} {{ a.use %i }} }}", 1)
    assert optimize(deepest, modes=Modes(unroll_factor=2)).text.count("a.use") == 2
    with pytest.raises(EqloopError, match=f"nested deeper than the limit of {MAX_BRACKET_DEPTH}"):
        parse(nested(opener, 10_000))
