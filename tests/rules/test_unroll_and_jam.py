import pytest

from tests.commands import counting_nest
from tests.rules.applying import TRIANGLE, applied, filled, kernel, outline, parallel_sum, refusal, shifted


@pytest.mark.parametrize(("rows", "expected"), [("0 to 12", "[[SSS]]"), ("0 to %n", "[[SSS]][[S]]")])
def test_the_copies_share_the_inner_loop(rows, expected):
    assert outline(applied(filled(rows), "unroll-and-jam(i, 3)")) == expected


def test_two_loops_can_be_jammed():
    assert outline(applied(filled(), "unroll-and-jam(i, 2); unroll-and-jam(j, 3)")) == "[[SSSSSS]]"


def test_statements_beside_the_inner_loop_are_copied_in_place():
    body = """affine.for %i = 0 to 12 {
      affine.store %x, %A[%i, 0]
      affine.for %j = 1 to 12 { affine.store %x, %A[%i, %j] }
    }"""
    assert outline(applied(kernel(body), "unroll-and-jam(i, 2)")) == "[SS[SS]]"


def test_a_triangle_shares_its_common_part():
    assert outline(applied(TRIANGLE, "unroll-and-jam(i, 2)")) == "[[SS][S]]"


def test_a_dependence_that_points_forwards_is_kept():
    assert outline(applied(shifted(-1, -1), "unroll-and-jam(i, 2)")) == "[[SS]]"


@pytest.mark.parametrize(
    ("text", "factor", "reason"),
    [
        (shifted(-1, 1), 2, "load at line 3 uses in a later iteration of %i, at an earlier value of %j"),
        (counting_nest(4, 4), 2, "'test.use' at line 4 may do anything"),
        (parallel_sum(), 2, "a float sum needs fastmath<reassoc>"),
        (filled(), 1, "a factor of 1 changes nothing"),
        (filled(), 16, "%i has fewer than 16 iterations"),
        (filled("%lo to %n step 4000000000"), 2, "the range of %i may not fit an affine expression"),
    ],
)
def test_refusals(text, factor, reason):
    assert reason in refusal(text, f"unroll-and-jam(i, {factor})")
