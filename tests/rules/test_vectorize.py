import pytest

from tests.rules.applying import TRIANGLE, applied, filled, kernel, outline, refusal, shifted


def mapped(op):
    return kernel(f"affine.for %i = 0 to 12 {{\n%v = affine.load %A[%i]\n%w = {op}\naffine.store %w, %A[%i] }}")


@pytest.mark.parametrize(
    ("columns", "factors", "expected"),
    [("0 to 12", "4, 1", "[[V]]"), ("0 to 12", "2, 3", "[[VVV]]"), ("0 to %n", "4, 1", "[[V][M]]")],
)
def test_iterations_become_lanes(columns, factors, expected):
    assert outline(applied(filled(columns=columns), f"vectorize(j, {factors})")) == expected


def test_an_outer_loop_keeps_the_loop_inside():
    text = filled().replace("[%i, %j]", "[%j, %i]")
    assert outline(applied(text, "vectorize(i, 4)")) == "[[V]]"


def test_a_dependence_that_another_loop_carries_is_no_obstacle():
    assert outline(applied(shifted(-1, 1, columns="1 to 9"), "vectorize(j, 4)")) == "[[V]]"


def test_exact_math_has_a_vector_form():
    assert ": vector<4xf32>" in applied(mapped("math.sqrt %v : f32"), "vectorize(i, 4)").split("math.sqrt")[1]


SUM = """%r = affine.for %i = 0 to 12 iter_args(%sum = %x) -> f32 {
  %v = affine.load %A[%i]
  %next = arith.addf %sum, %v : f32
  affine.yield %next : f32
}"""


@pytest.mark.parametrize(
    ("text", "step", "reason"),
    [
        (shifted(0, -1), "j, 4", "the load at line 3 uses in a later iteration of %j"),
        (kernel(SUM, returns="f32"), "i, 4", "%sum is carried from one iteration of %i to the next"),
        (TRIANGLE, "i, 4", "the bound of %j depends on %i"),
        (mapped("memref.atomic_rmw addf %v, %A[%i] : (f32, memref<12xf32>) -> f32"), "i, 4", "may do anything"),
        (kernel("scf.for %i = %c0 to %c9 step %s { memref.store %x, %A[%i] }"), "i, 4", "step of %i is not a constant"),
        (filled(), "j, 1", "a vector needs at least 2 lanes"),
        (filled(columns="%lo to %n step 4000000000"), "j, 4", "the range of %j may not fit an affine expression"),
    ],
)
def test_refusals(text, step, reason):
    assert reason in refusal(text, f"vectorize({step})")


def sum_then_spread(first="%B[%i]"):
    """Only the second inner loop carries a dependence along %i, unless the first stores to one place throughout."""
    return kernel(f"""affine.for %i = 0 to 12 {{
      affine.for %j = 0 to 12 {{
        %a = affine.load %A[%i, %j]
        %sum = affine.load %B[%i]
        %next = arith.addf %sum, %a : f32
        affine.store %next, {first}
      }}
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {{
        %c = affine.load %C[%k]
        %grown = arith.addf %c, %x : f32
        affine.store %grown, %C[%k]
      }}
    }}""")


def test_after_fission_only_a_part_s_own_statements_count():
    text = sum_then_spread()
    assert "later iteration of %i" in refusal(text, "vectorize(i, 4)")
    assert outline(applied(text, "fission(i, 2); vectorize(i, 4)", assume_no_alias=True)) == "[[]V][[S]]"
    assert "store at line 12" in refusal(text, "fission(i, 2); vectorize(i@2, 4)")


def test_a_part_is_refused_for_a_reason_of_its_own():
    text = sum_then_spread(first="%B[0]")
    assert "line 7" in refusal(text, "fission(i, 2); vectorize(i, 4)")
    assert "line 12" in refusal(text, "fission(i, 2); vectorize(i@2, 4)")
