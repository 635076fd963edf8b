import pytest

from eqloop import Options, optimize
from tests.rules.applying import applied, filled, kernel, outline, refusal

BELOW, ABOVE = "0 to affine_map<(i) -> (i)>(%i)", "affine_map<(i) -> (i + 1)>(%i) to 12"


def substitution(rows="0 to 12", read="%j"):
    """B[i] -= A[i, j] * B[j] for j < i, in memory."""
    return kernel(f"""affine.for %i = {rows} {{ affine.for %j = {BELOW} {{
      %a = affine.load %A[%i, %j]
      %b = affine.load %B[{read}]
      %own = affine.load %B[%i]
      %product = arith.mulf %a, %b : f32
      %left = arith.subf %own, %product : f32
      affine.store %left, %B[%i]
    }} }}""")


CARRIED = kernel(f"""affine.for %i = 0 to 12 {{
  %own = affine.load %B[%i]
  %r = affine.for %j = {BELOW} iter_args(%sum = %own) -> f32 {{
    %a = affine.load %A[%i, %j]
    %b = affine.load %B[%j]
    %product = arith.mulf %a, %b : f32
    %left = arith.subf %sum, %product : f32
    affine.yield %left : f32
  }}
  %quotient = arith.divf %r, %x : f32
  affine.store %quotient, %B[%i]
}}""")


@pytest.mark.parametrize(
    "text", [substitution(), substitution("2 to %n"), CARRIED], ids=["memory", "unknown", "carried"]
)
@pytest.mark.parametrize("size", [4, 5])
def test_the_rectangle_of_a_solver_can_be_jammed(text, size):
    assert refusal(text, f"unroll-and-jam(i, {size})")
    applied(text, f"split-triangle(i, j, {size}); unroll-and-jam(i, {size})")


def test_the_rectangle_can_be_vectorized_across_rows():
    assert "V" in outline(applied(substitution(), "split-triangle(i, j, 4); vectorize(i, 4)"))


@pytest.mark.parametrize("columns", [BELOW, ABOVE])
@pytest.mark.parametrize("schedule", ["split-triangle(i, j, 5)", "interchange(i, j)", "tile(j, 5, i)"])
def test_either_triangle_is_covered(columns, schedule):
    applied(filled(columns=columns), schedule)


def test_a_row_that_needs_the_one_just_above_is_not_split():
    assert refusal(substitution(read="%i - %j - 1"), "split-triangle(i, j, 4)")


def test_a_rectangle_has_no_diagonal():
    assert refusal(filled(), "split-triangle(i, j, 4)")


@pytest.mark.parametrize("text", [substitution(), CARRIED], ids=["memory", "carried"])
def test_the_search_finds_the_cut(text):
    (choice,) = optimize(text.replace("12", "600"), Options(target="avx2")).choices
    assert "split-triangle(i, j" in choice.message and choice.message.endswith(", proven")
