import pytest

from tests.commands import counting_nest
from tests.rules.applying import applied, kernel, named, outline, parallel_sum, refusal

GRID = kernel("scf.parallel (%i, %j) = (%c0, %c0) to (%c4, %c6) step (%c1, %c1) { memref.store %x, %A[%i, %j] }")
OPEN = kernel("affine.parallel (%i) = (0) to (%n) { affine.store %x, %A[%i] }")


def test_a_factor_for_each_dimension_leaves_one_op():
    assert outline(applied(GRID, "parallel-unroll(i, 2); parallel-unroll(j, 3)")) == "<SSSSSS>"


def test_a_count_that_is_unknown_is_split_first():
    assert outline(applied(OPEN, "cleanup-split(i, 2); parallel-unroll(i, 2)")) == "<SS><S>"


def test_the_copies_share_the_loop_inside():
    text = kernel("affine.parallel (%i) = (0) to (6) { affine.for %j = 0 to 5 { affine.store %x, %A[%i, %j] } }")
    assert outline(applied(text, "parallel-unroll(i, 3)")) == "<[SSS]>"


@pytest.mark.parametrize("combine", ["arith.maximumf %a, %b", "arith.addf %a, %b fastmath<reassoc>"])
def test_a_reduction_that_may_be_regrouped(combine):
    after = applied(parallel_sum(combine), "parallel-unroll(i, 3)")
    assert (len(named(after, "memref.load")), len(named(after, "scf.reduce"))) == (3, 1)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (counting_nest(6), "%i is not a parallel loop"),
        (OPEN, "3 is not known to divide the trip count of %i"),
        (OPEN.replace("(%n) {", "(2) {"), "%i has fewer than 3 iterations"),
        (OPEN.replace("(0) to (%n)", "(%n) to (0) step (4000000000)"), "the range of %i may not fit an affine"),
        (parallel_sum(), "regrouping the reduction of %i could change its result"),
    ],
)
def test_refusals(text, reason):
    assert refusal(text, "parallel-unroll(i, 3)").startswith(reason)
