"""A call of a function in the same file has that function's effects."""

import pytest

from tests.normal.forms import carried, inside
from tests.rules.applying import applied, kernel, named, refusal
from tests.tools import mlir_opt, needs_mlir

ROW = "memref<12xf32>"


def calling(body, attributes="", index="%i"):
    nest = f"""affine.for %i = 0 to 12 {{
      %a = affine.load %A[%i]
      %odd = arith.xori %i, %c1 : index
      %b = func.call @g(%a, %C, {index}) : (f32, {ROW}, index) -> f32
      affine.store %b, %B[%i]
    }}"""
    callee = (
        f"func.func private @g(%a: f32, %m: {ROW}, %at: index) -> f32 {attributes} {{\n{body}\nreturn %r : f32\n}}\n"
    )
    return kernel(nest, C=ROW) + callee


SQUARE, KEPT = "%r = arith.mulf %a, %a : f32", "attributes {no_inline}"
LOOKUP = f"%r = affine.load %m[%at] : {ROW}"


@pytest.mark.parametrize("body", [SQUARE, LOOKUP])
def test_a_small_function_is_inlined(body):
    assert "func.call" not in inside(calling(body))
    assert not named(applied(calling(body), "vectorize(i, 4)"), "vector.extract")


def test_its_loops_join_the_nest():
    body = """%r = affine.for %k = 0 to 3 iter_args(%v = %a) -> f32 {
      %w = arith.mulf %v, %a : f32
      affine.yield %w : f32
    }"""
    assert carried(calling(body)) == {"i": 0, "k_1": 1}


@pytest.mark.parametrize("body", [SQUARE, LOOKUP])
def test_one_that_stays_a_call_runs_lane_by_lane(body):
    assert len(named(applied(calling(body, KEPT), "vectorize(i, 4)"), "func.call")) == 4 + 1


@needs_mlir
def test_an_affine_op_gets_no_operand_that_it_cannot_take():
    text = calling(LOOKUP, index="%odd")
    assert "func.call" in inside(text)
    mlir_opt(applied(text, "vectorize(i, 4)"))


def test_a_call_that_writes_keeps_its_order():
    text = calling(f"{LOOKUP}\naffine.store %a, %m[0] : {ROW}", KEPT)
    assert "the 'func.call' at line 6 may touch" in refusal(text, "vectorize(i, 4)")


@pytest.mark.parametrize(
    "body", [f"%r = func.call @g(%a, %m, %at) : (f32, {ROW}, index) -> f32", '%r = "test.op"(%a) : (f32) -> f32']
)
def test_recursion_and_unknown_ops_may_do_anything(body):
    assert "'func.call' at line 6 may do anything" in refusal(calling(body), "vectorize(i, 4)")
