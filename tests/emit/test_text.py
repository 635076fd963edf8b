"""The output stays in the input's dialect, and keeps what it can of its text."""

import pytest

from eqloop import parse
from eqloop.check.interpreter import Program
from tests.rules.applying import MATMUL, TRIANGLE, applied, filled, kernel, named
from tests.tools import mlir_opt, needs_mlir

BANDED = filled("0 to %n", "max affine_map<(i) -> (i - 2, 0)>(%i) to min affine_map<(i)[m] -> (i + 3, m)>(%i)[%m]")
# Its trip count may be undefined, and so is computed where the loop is, inside any affine.if.
DIVIDED = kernel("""affine.parallel (%i) = (symbol(%lo) floordiv symbol(%s)) to (symbol(%n)) step (3) {
  affine.store %x, %A[%i]
}""")
AFFINE = [
    (MATMUL, "interchange(j, k); tile(k, 5, i); unroll-and-jam(i, 2); vectorize(j, 4)"),
    (filled("%lo to %n step 2", "1 to %m step 3"), "coalesce(i, j); cleanup-split(i*j, 2); unroll(i*j, 2)"),
    (BANDED, "cleanup-split(j, 2); unroll(j, 2)"),
    (BANDED, "unroll-and-jam(i, 2)"),
    (TRIANGLE, "unroll(i, 3)"),
    (DIVIDED, "tile(i, 2, i); unroll-and-jam(i, 2)"),
    (kernel("affine.parallel (%i, %j) = (0, 0) to (%n, 6) { affine.store %x, %A[%i, %j] }"), "coalesce(i, j)"),
]


@pytest.fixture(scope="module")
def outputs():
    return [applied(text, schedule, assume_no_alias=True) for text, schedule in AFFINE]


def test_affine_stays_affine(outputs):
    dialects = {op.name.partition(".")[0] for text in outputs for op in parse(text).walk()}
    assert not dialects & {"scf", "memref"}


@needs_mlir
def test_mlir_opt_takes_it_as_affine(outputs):
    assert mlir_opt("// -----\n".join(outputs), "--split-input-file").count("func.func") == len(AFFINE)


def test_scf_stays_scf_in_the_loops_own_type():
    text = kernel('scf.for unsigned %i = %a to %b step %b : i16 { "test.use"(%i) : (i16) -> () }', a="i16", b="i16")
    after = applied(text, "cleanup-split(i, 2); unroll(i, 2)")
    assert "affine" not in after and len(named(after, "scf.for")) == 2
    assert [op.operands[0].type for op in named(after, "test.use")] == ["i16"] * 3


def test_no_product_in_a_bound_overflows_where_the_trip_count_does_not():
    after = applied(kernel("affine.for %i = 0 to 5 { affine.for %j = %lo to 8 { use(%j) } }"), "coalesce(i, j)")
    assert Program(parse(after)).run("f", [2**62], exact_products=True).stop is None


DECORATED = """// ahead
func.func   @f(%n: index) {
  affine.for %i = 0 to %n   {  // outer
    affine.for %j = 0 to 5 {
      // inside
      "test.use"(%i, %j) {size = 3 : i8} : (index, index) -> () loc("a.py":3:4)
    } {tag = "inner", flag} loc("a.py":2:1)
  } {tag = "outer"}
  return
}
"""


def test_attributes_and_locations_go_with_each_copy():
    after = applied(DECORATED, "cleanup-split(j, 2); unroll(j, 2)")
    assert after.count('} {tag = "inner", flag} loc("a.py":2:1)') == 2
    assert after.count('{size = 3 : i8} : (index, index) -> () loc("a.py":3:4)') == 3
    assert after.count("// inside") == 1


def test_the_text_around_a_rewritten_loop_is_untouched():
    after = applied(DECORATED, "unroll(j, full)")
    assert after.startswith(DECORATED.partition("    affine.for %j")[0])
    assert after.endswith(DECORATED.partition("2:1)")[2])
