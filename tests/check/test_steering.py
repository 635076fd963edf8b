"""verify says "equivalent" only once every loop that can run has run."""

import pytest

import eqloop
from tests.check.verifying import DIFFERENT, SAME, UNDECIDED, changed, check, function, renamed
from tests.tools import needs_mlir

SIGNATURE = "(%a: memref<?x?xi32>, %b: memref<?x?xi32>, %n: index, %m: index)"


def copy(columns, column="%j"):
    return f"""affine.for %i = 0 to %n {{ affine.for %j = {columns} {{
      %x = affine.load %a[%i, {column}] : memref<?x?xi32>
      affine.store %x, %b[%i, %j] : memref<?x?xi32>
    }} }}"""


def in_two_ways(rows, columns, large):
    """Runs `large` from that size on, and otherwise the plain copy."""
    test = f"affine_set<()[n, m] : (n - {rows} >= 0, m - {columns} >= 0)>()[%n, %m]"
    return function(SIGNATURE, f"affine.if {test} {{\n{large}\n}} else {{\n{copy('0 to %m')}\n}}")


PLAIN = function(SIGNATURE, copy("0 to %m"))


def test_a_loop_for_large_sizes_is_entered():
    (right,) = check(PLAIN, in_two_ways(2, 1500, copy("0 to %m")), examples=20).functions
    assert (right.status, right.coverage.after.idle_loops) == (SAME, ())
    wrong = in_two_ways(2, 1500, copy("1 to %m"))
    assert check(PLAIN, wrong, examples=20).counterexample.input.arguments[3] >= 1500
    assert check(wrong, PLAIN, examples=20).status is DIFFERENT


def test_a_loop_in_a_callee_is_entered():
    caller = "\nfunc.func @g" + SIGNATURE + " {\n%twice = arith.addi %m, %m : index\ncall @f(%a, %b, %n, %twice)"
    caller += " : (memref<?x?xi32>, memref<?x?xi32>, index, index) -> ()\nreturn }"
    verdict = check(PLAIN + caller, in_two_ways(2, 1500, copy("1 to %m")) + caller, function="g", examples=20)
    assert verdict.counterexample.input.arguments[3] >= 750


def test_what_is_too_long_to_interpret_is_undecided():
    verdict = check(PLAIN, in_two_ways(700, 700, copy("1 to %m")), examples=20, steps=20_000, native=False)
    assert verdict.status is UNDECIDED
    assert "no input entered the loop at after.mlir:3:1; larger inputs take more" in verdict.reason


@needs_mlir
def test_what_is_too_long_to_interpret_runs_natively():
    options = {"examples": 20, "steps": 20_000}
    (right,) = check(PLAIN, in_two_ways(700, 700, copy("0 to %m")), **options).functions
    assert (right.status, right.coverage.after.idle_loops) == (SAME, ())
    assert "run natively" in str(check(PLAIN, in_two_ways(700, 700, copy("1 to %m")), **options))


@pytest.mark.parametrize(
    "never",
    [
        "affine.for %k = 8 to 8 {}",
        "affine.for %k = affine_map<()[n] -> (n mod 4)>()[%n] to affine_map<()[n] -> (n mod 2)>()[%n] {}",
        "affine.for %k = 64 to %n {}",  # BEFORE would be outside its memref
        "%c4 = arith.constant 4 : index\n%r = arith.remui %n, %c4 : index\nscf.for %k = %c4 to %r step %c4 {}",
        "%c1 = arith.constant 1 : index\n%d = arith.maxui %n, %c1 : index\n%q = arith.divui %n, %d : index\n"
        "scf.for %k = %c1 to %q step %c1 {}",
    ],
)
def test_a_loop_that_cannot_run_is_not_held_against_the_verdict(never):
    body = "affine.for %i = 0 to %n { affine.store %i, %a[%i] : memref<64xindex> }"
    before, after = (function("(%a: memref<64xindex>, %n: index)", text) for text in (body, f"{body}\n{never}"))
    (verdict,) = check(before, after, examples=20).functions
    assert (verdict.status, len(verdict.coverage.after.dead_loops)) == (SAME, 1)


def test_a_loop_that_runs_only_after_an_overflow_is_not_dead():
    body = """%c = arith.constant 1000003 : index
      %sum = arith.addi %n, %c : index
      %wrapped = arith.cmpi slt, %sum, %n : index
      scf.if %wrapped { affine.for %k = 0 to 1 { vector.print %k : index } }"""
    assert check(function("(%n: index)", ""), function("(%n: index)", body), examples=1).status is DIFFERENT


def test_the_loops_of_another_function_of_the_same_name_do_not_count():
    first = function("(%n: index)", "affine.for %i = 0 to 2 {}")
    second = function("(%n: index)", "affine.for %i = 0 to 3 {}")
    assert check(first + second, renamed(first + second), examples=4).status is SAME


RARE = function(
    "(%a: memref<4xindex>)",
    """%c = arith.constant 5 : index
    affine.for %i = 0 to 4 {}
    %x = affine.load %a[0] : memref<4xindex>
    affine.if affine_set<(x) : (x - 123456 == 0)>(%x) {
      affine.for %k = 0 to 4 { affine.store %c, %a[%k] : memref<4xindex> }
    }""",
)


def test_a_loop_that_no_input_enters_is_excused_only_if_it_is_unchanged():
    assert check(RARE, renamed(RARE), examples=20).status is SAME
    for old, new in (("%k = 0", "%k = 1"), ("constant 5", "constant 6")):
        assert "no input entered the loop at after.mlir:6" in check(RARE, changed(RARE, old, new), examples=20).reason


@needs_mlir
def test_the_fallback_of_an_overlap_check_is_entered():
    before = function(
        "(%a: memref<200x200xf32>, %b: memref<200x200xf32>)",
        """affine.for %j = 0 to 200 { affine.for %i = 0 to 200 {
          %x = affine.load %a[%i, %j] : memref<200x200xf32>
          affine.store %x, %b[%i, %j] : memref<200x200xf32>
        } }""",
    )
    after, options = eqloop.optimize(before).text, {"examples": 8, "steps": 20_000}
    (right,) = check(before, after, **options).functions
    assert (right.status, right.coverage.after.idle_loops) == (SAME, ())
    assert check(before, after, assume_no_alias=True, **options).status is SAME
    assert check(before, changed(after, "%j = 0 to 200", "%j = 0 to 199"), **options).status is DIFFERENT
