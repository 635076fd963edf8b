import pytest

from tests.commands import counting_nest, trace
from tests.rules.applying import UNCOUNTABLE, UNCOUNTABLE_REASON, applied, kernel, named, outline, refusal


@pytest.mark.parametrize(
    ("count", "schedule", "expected"),
    [
        (6, "unroll(i, 2)", "[SS]"),
        (6, "unroll(i, 6)", "SSSSSS"),
        (3, "unroll(i, full)", "SSS"),
        (1, "unroll(i, full)", "S"),
    ],
)
def test_copies(count, schedule, expected):
    assert outline(applied(counting_nest(count), schedule)) == expected


def test_an_empty_loop_goes():
    assert outline(applied(counting_nest(2, 0), "unroll(j, full)")) == "[]"


def test_an_outer_loop_copies_the_loops_inside():
    assert outline(applied(counting_nest(4, "n"), "unroll(i, 2)")) == "[[S][S]]"


def test_copies_follow_the_lower_bound_and_the_step():
    after = applied(kernel("scf.for %i = %c3 to %c19 step %c4 { use(%i) }"), "unroll(i, 2)")
    assert outline(after) == "[SS]"
    assert trace(after) == ["3", "7", "11", "15"]


def test_a_known_divisor_of_an_unknown_count_is_enough():
    text = kernel("affine.for %i = 0 to affine_map<()[n] -> (n * 4)>()[%n] { use(%i) }")
    assert outline(applied(text, "unroll(i, 2)")) == "[SS]"
    assert refusal(text, "unroll(i, 8)") == "8 is not known to divide the trip count of %i"


def test_carried_values_thread_through_the_copies():
    body = """%r, %other = scf.for %i = %c0 to %c6 step %c1 iter_args(%a = %n, %b = %m) -> (index, index) {
      %sum = arith.addi %a, %i : index
      scf.yield %b, %sum : index, index
    }"""
    (loop,) = named(applied(kernel(body, returns="index"), "unroll(i, 3)"), "scf.for")
    assert len(loop.results) == 2


@pytest.mark.parametrize(
    ("text", "schedule", "reason"),
    [
        (counting_nest(7), "unroll(i, 2)", "2 is not known to divide the trip count of %i"),
        (counting_nest("n"), "unroll(i, 2)", "2 is not known to divide the trip count of %i"),
        (counting_nest(3), "unroll(i, 4)", "%i has fewer than 4 iterations"),
        (counting_nest("n"), "unroll(i, full)", "the trip count of %i is not a constant"),
        (counting_nest(2), "unroll(i, 0)", "%i is not known to be empty"),
        (
            kernel("affine.parallel (%i) = (0) to (4) { use(%i) }"),
            "unroll(i, 2)",
            "%i is parallel, so it takes parallel-unroll",
        ),
        (UNCOUNTABLE, "unroll(i, 2)", UNCOUNTABLE_REASON),
    ],
)
def test_refusals(text, schedule, reason):
    assert refusal(text, schedule) == reason
