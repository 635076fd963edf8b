"""A call of a function in the same file has that function's effects."""

import pytest

from eqloop import optimize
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


@needs_mlir
def test_a_size_that_the_function_casts_is_cast_ahead_of_the_nest():
    text = kernel(f"affine.for %i = 0 to 12 {{ func.call @g(%A, %i, %y) : ({ROW}, index, i32) -> () }}", A=ROW, y="i32")
    text += f"""func.func @g(%m: {ROW}, %at: index, %count: i32) {{
      %end = arith.index_cast %count : i32 to index
      affine.for %k = 0 to %end {{
        %v = affine.load %m[%at] : {ROW}
        %w = arith.mulf %v, %v : f32
        affine.store %w, %m[%at] : {ROW}
      }}
      return
    }}"""
    assert carried(text) == {"i": 0, "k_1": 0}
    mlir_opt(optimize(text, schedule="unroll(i, 2)", nest="1").text)


def test_a_result_that_only_a_call_used_is_still_defined():
    first = f"%same = affine.for %j = 0 to 2 iter_args(%m = %C) -> {ROW} {{ affine.yield %m : {ROW} }}\n"
    text = calling(SQUARE).replace("affine.for %i", first + "affine.for %i").replace("@g(%a, %C", "@g(%a, %same")
    assert "%same =" in optimize(text, schedule="unroll(j, 2)", nest="1").text
