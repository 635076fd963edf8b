"""Likely sizes, with and without --shape and --scalar."""

from statistics import fmean

import numpy as np
import pytest

from eqloop import EqloopError, Options, explain, explore, optimize, parse, verify
from eqloop.cost.sizes import Sizes
from eqloop.driver.sites import Sites
from tests.cost.estimating import text_of

ROWS = """func.func @f(%A: memref<?x?xf32>, %sums: memref<?xf32>, %n: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2 : i32
  %rows = memref.dim %A, %c0 : memref<?x?xf32>
  %half = arith.divsi %n, %two : i32
  %columns = arith.index_cast %half : i32 to index
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %columns step %c1 {
      %a = memref.load %A[%i, %j] : memref<?x?xf32>
      %b = memref.load %sums[%i] : memref<?xf32>
      %s = arith.addf %a, %b : f32
      memref.store %s, %sums[%i] : memref<?xf32>
    }
  }
  return
}
"""


def trips(text, **given):
    options = Options(**given)
    sizes = Sizes(Sites.of(parse(text)).all[0].facts(options.style).analysis, options.hints)
    return {loop: fmean(samples) for loop, samples in sizes.trips.items()}


def test_an_unknown_count_is_guessed_from_the_array():
    found = trips(text_of("covariance"))
    assert 100 < found["j"] <= 200
    assert 150 < found["i"] <= 300


def test_a_difference_of_two_unknown_sizes_is_not_taken_to_be_empty():
    text = text_of("fdtd").replace("affine_map<()[W] -> (W - 1)>()[%W]", "affine_map<()[W, H] -> (W - H)>()[%W, %H]", 1)
    assert trips(text.replace("256x320", "256x256"))["x"] > 50


def test_hints_reach_bounds_through_casts_and_arithmetic():
    assert trips(ROWS, shapes={"A": (7, 90)}, scalars={"%n": 100}) == {"i": 7, "j": 50}


def test_hints_may_be_numpys_numbers():
    assert trips(ROWS, shapes={"A": np.array([7, 90])}, scalars={"n": np.int64(100)}) == {"i": 7, "j": 50}


def test_a_shape_alone_limits_the_loops_over_it():
    assert 45 <= trips(ROWS, shapes={"A": (7, 90)})["j"] <= 90


def test_hints_change_the_choice_and_never_the_result():
    one_row, many = (Options(target="avx2", shapes={"A": (rows, 4000)}, scalars={"n": 8000}) for rows in (1, 400))
    assert optimize(ROWS, one_row).text == ROWS
    changed = optimize(ROWS, many).text
    assert changed != ROWS
    assert verify(ROWS, changed).equivalent
    assert explain(ROWS, many)[0].original.counted.total > 200 * explain(ROWS, one_row)[0].original.counted.total
    assert explore(ROWS, many)[0].original.cost > 200 * explore(ROWS, one_row)[0].original.cost


def test_equal_nests_with_other_hints_are_solved_apart():
    text = ROWS + ROWS.replace("@f", "@g").replace("%A", "%B")
    result = optimize(text, Options(target="avx2", shapes={"A": (1, 4000), "B": (400, 4000)}))
    assert [entry.schedule == "original" for entry in result.schedules.entries] == [True, False]


@pytest.mark.parametrize("function", [optimize, explore, explain])
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"shapes": {"B": (3, 4)}}, "no function has an argument %B; the arguments are %A, %sums, %n"),
        ({"shapes": {"A": (3,)}}, "the shape 3 does not fit %A"),
        ({"shapes": {"n": (3,)}}, "the shape 3 does not fit %n"),
        ({"shapes": {"A": (3, 2**70)}}, "does not fit %A"),
        ({"scalars": {"n": 1.5}}, "the value 1.5 does not fit %n, which is i32"),
        ({"scalars": {"n": 2**40}}, "does not fit %n"),
        ({"shapes": {"A": "3x4"}}, "sequences of integers"),
        ({"shapes": {"A": 5}}, "sequences of integers"),
        ({"scalars": {"n": None}}, "map names to numbers"),
        ({"scalars": {"A": 1}}, "the value 1 does not fit %A"),
    ],
)
def test_a_hint_that_fits_no_argument_is_refused(function, given, message):
    with pytest.raises(EqloopError, match=message):
        function(ROWS, Options(**given))


def test_one_size_for_all_loops_is_as_short_as_the_known_rows():
    assert all(100 < trips(text_of("heat-volume"))[loop] <= 140 for loop in "ijk")
