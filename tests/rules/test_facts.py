"""Facts are answered for the loops that rules make, and stages end the search."""

from eqloop import Options, explore
from tests.commands import counting_nest
from tests.rules.applying import applied, kernel, outline, refusal, shifted


def test_a_joined_loop_is_of_the_kind_of_its_parts():
    assert outline(applied(counting_nest(2, 3), "coalesce(i, j); unroll(i*j, 2)")) == "[SS]"
    grid = kernel("affine.parallel (%i, %j) = (0, 0) to (2, 3) { affine.store %x, %A[%i, %j] }")
    assert outline(applied(grid, "coalesce(i, j); parallel-unroll(i*j, 2)")) == "<SS>"
    assert refusal(grid, "coalesce(i, j); unroll(i*j, 2)") == "%i*j is parallel, so it takes parallel-unroll"


def test_a_fact_holds_of_a_joined_loop_only_if_it_holds_of_both_parts():
    body = "affine.for %i = 0 to 3 { affine.for %j = 0 to 3 { affine.for %k = 0 to #up(%j) { use(%k) } } }"
    text = "#up = affine_map<(j) -> (j)>\n" + kernel(body)
    assert refusal(text, "coalesce(i, j); coalesce(i*j, k)") == "the bound of %k depends on %j"


def test_a_joined_loop_carries_the_dependences_of_its_parts():
    assert "in a later iteration of %i*j" in refusal(shifted(-1, 0), "coalesce(i, j); vectorize(i*j, 4)")
    assert "does not move by a constant" in refusal(shifted(0, 0), "coalesce(i, j); vectorize(i*j, 4)")


def test_a_part_of_a_loop_is_free_of_the_dependences_of_the_other_part():
    text = kernel("""affine.for %i = 1 to 9 {
      %a = affine.load %A[%i - 1]
      affine.store %a, %A[%i]
      %b = affine.load %A[%i]
      affine.store %b, %B[%i]
    }""")
    assert "in a later iteration of %i" in refusal(text, "vectorize(i, 4)")
    assert outline(applied(text, "fission(i, 1, 2); vectorize(i@1.2, 4)", assume_no_alias=True)) == "[S][V]"


def test_stages_let_the_search_saturate():
    (variants,) = explore(counting_nest("n", "m"), Options(target="scalar", factors=(2,), node_limit=2000))
    assert variants.total > 1 and variants.saturation.saturated
