"""Ops and types that have no plain vector form."""

import pytest

from eqloop import optimize
from tests.rules.applying import applied, kernel, named, refusal


def mapped(op, type_="f32"):
    nest = f"affine.for %i = 0 to 12 {{\n%v = affine.load %A[%i]\n%w = {op}\naffine.store %w, %A[%i]\n}}"
    return kernel(nest, A=f"memref<12x{type_}>", y="i32")


@pytest.mark.parametrize("op", ["exp %v : f32", "tanh %v : f32", "erf %v : f32", "fpowi %v, %y : f32, i32"])
def test_a_library_function_gets_scalars(op):
    calls = named(applied(mapped(f"math.{op}"), "vectorize(i, 4)"), f"math.{op.split()[0]}")
    assert [call.results[0].type for call in calls] == ["f32"] * 4


@pytest.mark.parametrize("type_", ["f16", "bf16"])
def test_short_floats_get_vectors(type_):
    assert f"vector<4x{type_}>" in applied(mapped(f"arith.mulf %v, %v : {type_}", type_), "vectorize(i, 4)")


def test_an_array_of_i1_is_not_loaded_as_bits():
    after = applied(mapped("arith.xori %v, %v : i1", "i1"), "vectorize(i, 4)")
    assert "vector<4xi1>" in after and not named(after, "vector.load") and not named(after, "vector.store")


def indirect(access):
    return kernel(
        f"""affine.for %i = 0 to %n {{
          %slot = affine.load %B[%i]
          %at = arith.andi %slot, %c3 : index
          {access}
        }}""",
        B="memref<?xindex>",
    )


@pytest.mark.parametrize(
    "access",
    ["%v = memref.load %C[%at]\naffine.store %v, %A[%i]", "%v = affine.load %C[%i]\nmemref.store %v, %A[%at]"],
    ids=["gather", "scatter"],
)
def test_subscripts_from_memory(access):
    assert named(applied(indirect(access), "vectorize(i, 4)"), "vector.extract")


def test_a_histogram_may_touch_an_element_twice():
    text = indirect("%v = memref.load %A[%at]\n%w = arith.addf %v, %x : f32\nmemref.store %w, %A[%at]")
    assert "may touch" in refusal(text, "vectorize(i, 4)")


def test_a_refusal_names_the_type():
    text = mapped("arith.addf %v, %v : vector<2xf32>", "vector<2xf32>")
    assert "%v has the type vector<2xf32>" in refusal(text, "vectorize(i, 4)")


def test_a_loop_on_tensors_is_told_to_bufferize():
    text = kernel(
        """%r = scf.for %i = %c0 to %c12 step %c1 iter_args(%t = %T) -> tensor<12xf32> {
          %u = tensor.insert %x into %t[%i] : tensor<12xf32>
          scf.yield %u : tensor<12xf32>
        }""",
        "tensor<12xf32>",
        T="tensor<12xf32>",
    )
    assert "bufferize first" in refusal(text, "vectorize(i, 4)")
    assert ["bufferize first" in remark.message for remark in optimize(text).remarks] == [True]
