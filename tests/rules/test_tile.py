import pytest

from tests.commands import counting_nest, trace
from tests.rules.applying import CURVED, applied, filled, kernel, outline, refusal, shifted


def test_a_loop_tiled_in_place_keeps_its_order_around_any_op():
    after = applied(counting_nest("n"), "tile(i, 4, i)")
    assert outline(after) == "[[S]]"
    assert trace(after, 10, 0, 0) == list("0123456789")


def test_the_loop_over_the_tiles_goes_around_the_named_loop():
    after = applied(filled(rows="0 to 11"), "tile(j, 5, i)")
    tiles, rows, _ = (line for line in after.splitlines() if "affine.for" in line)
    assert "= 0 to 3" in tiles and "= 0 to 11" in rows


def test_two_loops_can_be_tiled():
    assert outline(applied(shifted(-1, -1), "tile(i, 4, i); tile(j, 3, i)")) == "[[[[S]]]]"


@pytest.mark.parametrize(
    ("text", "size", "reason"),
    [
        (shifted(-1, 1), 4, "uses in a later iteration of %i, at an earlier value of %j"),
        (CURVED, 4, "the bound of %j depends on %i"),
        (filled(), 1, "a size of 1 changes nothing"),
        (filled(), 16, "%j has fewer than 16 iterations"),
        (filled(columns="%lo to %n step 4000000000"), 4, "the range of %j may not fit an affine expression"),
        (
            kernel("affine.for %i = 0 to 4 {\nuse(%i)\naffine.for %j = 0 to 9 { use(%j) } }"),
            4,
            "%j is not perfectly nested in %i",
        ),
    ],
)
def test_refusals(text, size, reason):
    assert reason in refusal(text, f"tile(j, {size}, i)")
