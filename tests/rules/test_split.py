import pytest

from eqloop import Options, optimize
from tests.rules.applying import applied, filled, kernel, outline, refusal


def pivoting(size="12", columns="0 to 12"):
    """Row %i takes from its own element %k, which the loop over %j also updates."""
    text = kernel(f"""affine.for %k = 0 to 12 {{ affine.for %i = 0 to 12 {{ affine.for %j = {columns} {{
      %a = affine.load %A[%i, %k]
      %b = affine.load %B[%k, %j]
      %c = affine.load %A[%i, %j]
      %sum = arith.addf %a, %b : f32
      %least = arith.minimumf %c, %sum : f32
      affine.store %least, %A[%i, %j]
    }} }} }}""")
    return text.replace("12", size)


@pytest.mark.parametrize("offset", [0, 2])
@pytest.mark.parametrize("columns", ["0 to 12", "3 to 9", "%lo to %n"])
def test_a_range_is_cut_where_it_meets_an_outer_index(columns, offset):
    assert outline(applied(pivoting(columns=columns), f"split(j, k, {offset})")).count("[S]") >= 3


def test_both_sides_can_then_be_vectorized():
    assert "iteration of %j" in refusal(pivoting(), "vectorize(j, 4)")
    after = applied(pivoting(), "split(j, k); vectorize(j, 4); vectorize(j@k, 4)", assume_no_alias=True)
    assert outline(after).count("V") == 2


def test_the_search_finds_the_cut():
    (choice,) = optimize(pivoting("500"), Options(target="avx2")).choices
    assert "split(j, k" in choice.message and "vectorize(j" in choice.message


def test_refusals():
    assert refusal(pivoting(columns="0 to 12 step 2"), "split(j, k)") == "the step of %j is not 1"
    assert refusal(pivoting(), "split(k, j)") == "%k is not inside %j"


@pytest.mark.parametrize("columns", ["0 to 12", "0 to 2", "1 to 12 step 3", "%lo to %n"])
@pytest.mark.parametrize("edges", ["1, 0", "0, 2", "2, 1"])
def test_edges_are_set_apart(columns, edges):
    applied(filled(columns=columns), f"split-edges(j, {edges})")


def test_the_middle_loses_its_test_for_the_edge():
    text = kernel("""affine.for %j = 0 to 12 {
      affine.if affine_set<(j) : (j - 1 >= 0, 10 - j >= 0)>(%j) {
        %a = affine.load %A[%j - 1]
        affine.store %a, %B[%j]
      }
    }""")
    assert "(" not in outline(applied(text, "split-edges(j, 1, 1)", assume_no_alias=True))


def test_the_parts_of_a_split_loop_are_no_place_for_fission():
    assert refusal(pivoting(), "split(j, k); fission(k, 1)")


def test_a_choice_of_what_is_there_already_is_loaded_in_halves():
    """Or else LLVM would make a slow masked store of it."""
    after = applied(pivoting(), "split(j, k); vectorize(j, 4)", assume_no_alias=True)
    assert "vector<2xf32>" in after


@pytest.mark.parametrize("schedule", ["split(j, i)", "skew(i, 4, 1)", "skew-tile(i, 4, 2)"])
def test_an_affine_bound_never_uses_the_index_of_an_scf_loop(schedule):
    text = kernel("scf.for %i = %c0 to %c8 step %c1 { affine.for %j = 0 to 12 { affine.store %x, %A[%j] } }")
    assert refusal(text, schedule) == "%j is affine, and cannot have the index of %i in a bound"


def test_edges_of_a_range_with_nested_extremes_need_few_cases():
    nest = kernel("""affine.for %i = 0 to %n step 2 {
      affine.for %j = affine_map<(i) -> (i mod 5)>(%i) to affine_map<(i) -> (i - 4)>(%i) step 3 { use(%j) }
    }""")
    assert applied(nest, "split-edges(j, 5, 0)").count("affine.if") < 10
