import pytest

from tests.commands import counting_nest, trace
from tests.rules.applying import UNCOUNTABLE, UNCOUNTABLE_REASON, applied, kernel, outline, parallel_sum, refusal


def test_a_main_loop_and_a_remainder():
    after = applied(counting_nest(11), "cleanup-split(i, 4)")
    assert outline(after) == "[S][S]"
    assert "= 0 to 8" in after and "= 8 to 11" in after


@pytest.mark.parametrize(
    "header",
    [
        "scf.for %i = %lo to %n step %s",
        "affine.for %i = max affine_map<()[a] -> (a, 1)>()[%lo] to min affine_map<()[a] -> (a, 30)>()[%n] step 2",
    ],
)
def test_the_factor_divides_the_main_loop_of_a_run_time_range(header):
    assert outline(applied(kernel(f"{header} {{ use(%i) }}"), "cleanup-split(i, 3); unroll(i, 3)")) == "[SSS][S]"


def test_a_reversed_range_stays_empty():
    after = applied(kernel("scf.for %i = %lo to %n step %c1 { use(%i) }"), "cleanup-split(i, 4); unroll(i, 4)")
    assert trace(after, 9, 2) == []


def test_the_count_need_not_fit_the_loops_type():
    body = 'scf.for %i = %a to %b step %by : i8 { "test.use"(%i) : (i8) -> () }'
    after = applied(kernel(body, a="i8", b="i8", by="i8"), "cleanup-split(i, 4); unroll(i, 4)")
    assert trace(after, -120, 120, 1) == list(map(str, range(-120, 120)))


def test_the_remainder_can_be_unrolled_whole():
    assert outline(applied(counting_nest(11), "cleanup-split(i, 4); unroll(i:rest, full)")) == "[S]SSS"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (counting_nest(8), "4 divides the trip count of %i, so nothing is left over"),
        (counting_nest(3), "%i has fewer than 4 iterations"),
        (UNCOUNTABLE, UNCOUNTABLE_REASON),
        (
            parallel_sum(),
            "regrouping the reduction of %i could change its result; a float sum needs fastmath<reassoc>",
        ),
    ],
)
def test_refusals(text, reason):
    assert refusal(text, "cleanup-split(i, 4)") == reason


def test_a_remainder_is_not_split_again():
    reason = refusal(counting_nest("n"), "cleanup-split(i, 4); cleanup-split(i:rest, 2)")
    assert reason == "%i:rest has already been rewritten"
