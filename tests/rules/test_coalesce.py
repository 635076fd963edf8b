import pytest

from tests.commands import counting_nest, trace
from tests.rules.applying import TRIANGLE, applied, filled, kernel, named, outline, refusal


def test_a_band_becomes_one_loop():
    after = applied(counting_nest(2, 3, 4), "coalesce(i, j, k)")
    assert outline(after) == "[S]"
    assert "= 0 to 24" in after


def test_two_bands_of_one_nest():
    assert outline(applied(counting_nest(2, 3, 2, 3), "coalesce(i, j); coalesce(k, l)")) == "[[S]]"


def test_run_time_ranges_keep_their_order_and_two_reversed_ones_stay_empty():
    text = kernel("scf.for %i = %lo to %m step %c2 { scf.for %j = %lo to %n step %s { use(%i, %j) } }")
    after = applied(text, "coalesce(i, j)")
    assert outline(after) == "[S]"
    assert trace(after, 1, 4, 5, 3) == ["1, 1", "1, 4", "3, 1", "3, 4"]
    assert trace(after, 5, 0, 0, 1) == []


def test_a_carried_value_goes_through_the_joined_loop():
    body = """%r = affine.for %i = 0 to 3 iter_args(%a = %x) -> f32 {
      %inner = affine.for %j = 0 to 5 iter_args(%b = %a) -> f32 {
        %v = affine.load %A[%i, %j]
        %sum = arith.addf %b, %v : f32
        affine.yield %sum : f32
      }
      affine.yield %inner : f32
    }"""
    (loop,) = named(applied(kernel(body, returns="f32"), "coalesce(i, j)"), "affine.for")
    assert len(loop.results) == 1


def test_the_dimensions_of_a_parallel_loop():
    text = kernel("scf.parallel (%i, %j) = (%c0, %c1) to (%c4, %c6) step (%c1, %c2) { memref.store %x, %A[%i, %j] }")
    (loop,) = named(applied(text, "coalesce(i, j)"), "scf.parallel")
    assert len(loop.body.arguments) == 1


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (TRIANGLE, "the bound of %j depends on %i"),
        (
            kernel("affine.for %i = 0 to 4 {\nuse(%i)\naffine.for %j = 0 to 4 { use(%j) } }"),
            "%j is not the whole body of %i",
        ),
        (
            kernel("affine.for %i = 0 to 4 { affine.parallel (%j) = (0) to (4) { use(%j) } }"),
            "%i is an affine.for and %j an affine.parallel",
        ),
        (filled().replace("} }", "} {tag} }"), "the attributes of %j would not hold for the joined loop"),
        (filled(rows="%lo to %n step 4000000000"), "the range of %i may not fit an affine expression"),
        (filled(columns="%lo to %n step 4000000000"), "the range of %j may not fit an affine expression"),
    ],
)
def test_refusals(text, reason):
    assert refusal(text, "coalesce(i, j)") == reason
