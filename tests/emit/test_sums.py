"""Sums, minima and maxima along the lanes of a vector."""

import itertools
import math

import pytest

from eqloop.check.interpreter import Array
from tests.emit.test_branches import same_on
from tests.rules.applying import applied, kernel, named, outline, parallel_sum, refusal


def summed(update, type_="i32"):
    return kernel(
        f"""%r = affine.for %i = 0 to %n iter_args(%sum = %y) -> {type_} {{
          %a = affine.load %A[%i]
          %new = {update} : {type_}
          affine.yield %new : {type_}
        }}""",
        type_,
        A=f"memref<?x{type_}>",
        y=type_,
    )


@pytest.mark.parametrize("op", ["addi", "subi", "muli", "andi", "xori", "maxsi", "minui"])
def test_integers(op):
    loop = named(applied(summed(f"arith.{op} %sum, %a"), "vectorize(i, 4, 2)"), "affine.for")[0]
    assert [result.type for result in loop.results] == ["vector<4xi32>"] * 2


def test_a_part_of_a_sum_makes_no_promise_not_to_overflow():
    text, large = summed("arith.addi %sum, %a overflow<nsw>"), 2**31 - 1
    same_on(text, applied(text, "vectorize(i, 2)"), Array((4,), values=(large, -large) * 2), 4, 0)


@pytest.mark.parametrize("update", ["arith.maximumf %sum, %a", "arith.addf %sum, %a fastmath<reassoc>"])
def test_floats(update):
    text = summed(update, "f32")
    same_on(text, applied(text, "vectorize(i, 4)"), Array((9,), values=(-0.0,) * 9), 9, -0.0)


@pytest.mark.parametrize(
    ("update", "type_"),
    [("arith.addf %sum, %a", "f32"), ("arith.subi %a, %sum", "i32"), ("arith.addi %sum, %sum", "i32")],
)
def test_other_recurrences_keep_their_order(update, type_):
    assert "%sum is carried" in refusal(summed(update, type_), "vectorize(i, 4)")


IN_MEMORY = """affine.for %i = 0 to 12 { affine.for %j = 0 to %n {
  %old = affine.load %B[%i]
  %a = affine.load TERM
  %new = arith.addi %old, %a : i32
  affine.store %new, %B[SUM]
} }"""


def in_memory(term="%A[%i, %j]"):
    return kernel(IN_MEMORY.replace("TERM", term).replace("SUM", "%i"), A="memref<12x?xi32>", B="memref<?xi32>")


def test_a_sum_in_memory_is_not_touched_if_its_loop_is_empty():
    same_on(in_memory(), applied(in_memory(), "vectorize(j, 4)"), Array((12, 0)), Array((0,)), 0)


def test_a_sum_that_is_also_a_term_is_refused():
    assert "touch" in refusal(in_memory("%B[%j]"), "vectorize(j, 4)")


def test_the_loops_around_a_sum_may_be_exchanged():
    text = kernel(
        IN_MEMORY.replace("TERM", "%A[%j, %i]").replace("SUM", "%i").replace("%B[%i]", "%B[0]"),
        A="memref<12x12xi32>",
        B="memref<1xi32>",
    )
    applied(text, "interchange(i, j); vectorize(i, 4)")
    assert "earlier value" in refusal(text.replace("%old, %a", "%old, %a overflow<nsw>"), "interchange(i, j)")


def best(predicate):
    return kernel(
        f"""%most, %r = affine.for %i = 0 to 5 iter_args(%best = %x, %at = %c9) -> (f32, index) {{
          %a = affine.load %A[%i]
          %better = arith.cmpf {predicate}, %a, %best : f32
          %new = arith.select %better, %a, %best : f32
          %where = arith.select %better, %i, %at : index
          affine.yield %new, %where : f32, index
        }}
        affine.store %most, %A[0]""",
        "index",
        A="memref<5xf32>",
    )


@pytest.mark.parametrize("predicate", ["ogt", "oge", "olt"])
def test_ties_and_nans_give_the_same_position_and_sign(predicate):
    text = best(predicate)
    after = applied(text, "vectorize(i, 2, 2)")
    for values in itertools.product((0.0, -0.0, math.nan), repeat=5):
        same_on(text, after, Array((5,), values=values), 1.0 if predicate == "olt" else -1.0)


def test_a_test_that_a_nan_passes_is_refused():
    assert "is carried" in refusal(best("ugt"), "vectorize(i, 4)")


def test_a_parallel_reduction():
    assert outline(applied(parallel_sum("arith.maximumf %a, %b"), "vectorize(i, 2)")) == "<>"
    assert "fastmath<reassoc>" in refusal(parallel_sum(), "vectorize(i, 2)")
