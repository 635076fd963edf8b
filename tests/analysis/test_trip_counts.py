import pytest

from eqloop import parse
from eqloop.analysis.claims import find_claims
from tests.rules.applying import kernel


def extent(header, ahead="", **types):
    """Of the loop with this header."""
    *_, claims = find_claims(parse(kernel(f"{ahead}\n{header} {{ }}" + "}" * ahead.count("{"), **types)))
    return claims.dimensions[0].extent


def narrow(lower, upper, step, unsigned=False):
    numbers = {"a": lower, "b": upper, "by": step}
    constants = "\n".join(f"%{name} = arith.constant {number} : i8" for name, number in numbers.items())
    return extent(f"scf.for {'unsigned' * unsigned} %i = %a to %b step %by : i8", constants)


@pytest.mark.parametrize(
    ("header", "count"),
    [
        ("scf.for %i = %c2 to %c11 step %c4", 3),
        ("scf.for %i = %c9 to %c2 step %c1", 0),
        ("scf.for %i = %n to %n step %s", 0),
        ("scf.for %i = %c0 to %n step %c1", None),
        ("scf.for %i = %c0 to %c8 step %s", None),
        ("affine.for %i = -3 to 4 step 2", 4),
        ("affine.for %i = %n to affine_map<()[n] -> (n + 7)>()[%n] step 2", 4),
        ("affine.for %i = max affine_map<() -> (0, 2)>() to min affine_map<() -> (9, 7)>()", 5),
        ("affine.parallel (%i) = (1) to (8) step (3)", 3),
    ],
)
def test_constant_counts(header, count):
    assert extent(header).count == count


def test_a_count_need_not_fit_the_loops_type():
    assert narrow(-100, 100, 1).count == 200


def test_unsigned_bounds_are_read_as_unsigned():
    assert narrow(100, -56, 10).count == 0
    assert (narrow(100, -56, 10, unsigned=True).count, narrow(100, -56, 10, unsigned=True).interval) == (10, (100, 190))


@pytest.mark.parametrize(
    ("sign", "flags", "count"),
    [
        ("", "overflow<nsw>", 3),
        ("", "", None),
        ("", "overflow<nuw>", None),
        ("unsigned", "overflow<nuw>", 3),
        ("unsigned", "overflow<nsw>", None),
    ],
)
def test_the_lower_bound_plus_a_constant_counts_only_if_it_cannot_wrap(sign, flags, count):
    ahead = f"%end = arith.addi %n, %c6 {flags} : index"
    assert extent(f"scf.for {sign} %i = %n to %end step %c2", ahead).count == count


def test_a_sum_with_a_bounded_index_cannot_wrap():
    ahead = "scf.for %o = %c0 to %c64 step %c8 {\n%end = arith.addi %o, %c8 : index"
    assert extent("scf.for %i = %o to %end step %c1", ahead).count == 8


@pytest.mark.parametrize(
    ("end", "step", "divisor"),
    [
        ("arith.muli %n, %c12 overflow<nsw> : index", 1, 12),
        ("arith.muli %n, %c12 overflow<nsw> : index", 3, 4),
        ("arith.muli %n, %c12 overflow<nsw> : index", 5, 1),
        ("arith.muli %n, %c12 : index", 1, 4),  # only a power of two survives wrapping
        ("affine.apply affine_map<()[n] -> ((n floordiv 6) * 6)>()[%n]", 2, 3),
    ],
)
def test_divisors_of_unknown_counts(end, step, divisor):
    assert extent(f"scf.for %i = %c0 to %end step %c{step}", f"%end = {end}").divisor == divisor


def test_a_minimum_bounds_the_count():
    found = extent("affine.for %i = 0 to min affine_map<()[n] -> (n, 32)>()[%n] step 4")
    assert (found.fewest, found.most, found.interval) == (0, 8, (0, 28))


@pytest.mark.parametrize(
    ("header", "ahead", "interval", "divisor"),
    [
        ("scf.for %i = %c0 to %c10 step %c4", "", (0, 8), 4),
        ("scf.for %i = %c3 to %c10 step %c4", "", (3, 7), 1),
        ("scf.for %i = %c1 to %c10 step %s", "", (1, 9), 1),
        ("scf.for %i = %o to %c19 step %c4", "scf.for %o = %c0 to %c9 step %c8 {", (0, 16), 4),
    ],
)
def test_the_step_tightens_the_range_of_the_index(header, ahead, interval, divisor):
    found = extent(header, ahead)
    assert (found.interval, found.index_divisor) == (interval, divisor)
