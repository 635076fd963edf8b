import pytest

from eqloop import Options, optimize
from tests.rules.applying import applied, kernel, outline, refusal


def summed(count="600"):
    """Costly terms, added in order."""
    body = f"""%r = affine.for %i = 0 to {count} iter_args(%sum = %x) -> f32 {{
      %a = affine.load %A[%i]
      %root = math.sqrt %a : f32
      %term = arith.divf %x, %root : f32
      %next = arith.addf %sum, %term : f32
      affine.yield %next : f32
    }}"""
    return kernel(body, returns="f32", A="memref<600xf32>")


@pytest.mark.parametrize("count", ["600", "256", "5", "%n"])
@pytest.mark.parametrize("op", [3, 4])
def test_the_terms_of_a_sum_are_vectorized(count, op):
    assert refusal(summed(count), "vectorize(i, 4)")
    assert set(outline(applied(summed(count), f"buffered-fission(i, 1, {op}); vectorize(i, 4)"))) & set("VM")


def test_a_front_that_needs_the_last_iterations_back_is_refused():
    text = kernel("""affine.for %i = 1 to 12 {
      %a = affine.load %A[%i - 1]
      %root = math.sqrt %a : f32
      affine.store %root, %A[%i]
    }""")
    assert refusal(text, "buffered-fission(i, 1, 2)")


def test_the_search_finds_the_cut():
    (choice,) = optimize(summed(), Options(target="avx2")).choices
    assert "buffered-fission(i" in choice.message and choice.message.endswith(", proven")
