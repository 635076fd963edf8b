"""Branches as masks and selects, and loops inside branches."""

import pytest

from eqloop import Options, explore, optimize, parse
from eqloop.check.comparison import compare
from eqloop.check.interpreter import Array, Program
from tests.normal.forms import carried
from tests.rules.applying import applied, kernel, named, outline, refusal


def guarded(test, then, after="", **types):
    return kernel(
        f"""affine.for %i = 0 to 12 {{
          %a = affine.load %A[%i]
          %test = {test}
          scf.if %test {{
            {then}
          }} {after}
        }}""",
        **types,
    )


ON_DATA, STORE = "arith.cmpf ogt, %a, %x : f32", "affine.store %a, %B[%i]"


def same_on(text, after, *arguments):
    expected = Program(parse(text)).run("f", arguments)
    assert expected.stop is None
    assert compare(expected, Program(parse(after)).run("f", arguments, like=expected, steps=100_000)) is None


def test_a_skipped_store_is_masked():
    assert outline(applied(guarded(ON_DATA, STORE), "vectorize(i, 4)")) == "([M]|[(S)])"


def test_two_arms_that_store_to_one_element_need_no_mask():
    after = applied(guarded(ON_DATA, STORE, "else { affine.store %x, %B[%i] }"), "vectorize(i, 4)")
    assert outline(after).startswith("([V]|")


def test_a_test_of_the_index_masks_only_the_vectors_at_the_edge():
    then = "%h = arith.subi %i, %c1 : index\n%b = memref.load %C[%h]\naffine.store %b, %B[%i]"
    after = applied(guarded("arith.cmpi sgt, %i, %c0 : index", then), "vectorize(i, 4)")
    assert outline(after).startswith("([(V|M)]|")
    assert len(named(after, "vector.maskedload")) == 1


def test_a_load_past_the_end_stays_protected():
    text = guarded(ON_DATA, "%b = affine.load %C[%i]\naffine.store %b, %B[%i]", C="memref<?xf32>")
    first_three = Array((12,), values=(1, 1, 1, *[0] * 9))
    same_on(text, applied(text, "vectorize(i, 4)"), first_three, Array((12,)), Array((3,)), 0.5)


def test_a_division_stays_protected():
    text = kernel(
        """%zero = arith.constant 0 : i32
        affine.for %i = 0 to 12 {
          %a = affine.load %A[%i]
          %test = arith.cmpi ne, %a, %zero : i32
          scf.if %test {
            %q = arith.divui %y, %a : i32
            affine.store %q, %A[%i]
          }
        }""",
        A="memref<12xi32>",
        y="i32",
    )
    same_on(text, applied(text, "vectorize(i, 4)"), Array((12,), "sparse"), 100)


SKIPPING = kernel("""affine.for %i = 0 to 12 { affine.for %k = 0 to 12 {
  %a = affine.load %A[%k, %i]
  %test = arith.cmpf ogt, %a, %x : f32
  scf.if %test {
    %old = affine.load %B[%i]
    %new = arith.addf %old, %a : f32
    affine.store %new, %B[%i]
  }
} }""")


def test_a_sum_under_a_branch_stays_in_a_register_and_is_stored_only_if_it_changed():
    after = applied(SKIPPING, "vectorize(i, 4)")
    assert outline(after).startswith("([[]M]|")
    same_on(SKIPPING, after, Array((12, 12), "zeros"), Array((12,), values=(-0.0,) * 12), 1.0)


def test_an_affine_if_is_a_branch_too():
    text = kernel(
        "affine.for %i = 0 to 12 { affine.if affine_set<(i) : (i mod 2 == 0)>(%i) { affine.store %x, %A[%i] } }"
    )
    assert outline(applied(text, "vectorize(i, 4)")) == "[M]"


def around_a_loop(test):
    return kernel(f"""affine.for %i = 0 to 12 {{
      %a = affine.load %A[%i]
      %test = {test}
      scf.if %test {{
        %sum = affine.for %k = 0 to %n iter_args(%v = %a) -> f32 {{
          %c = affine.load %C[%k, %i]
          %w = arith.addf %v, %c : f32
          affine.yield %w : f32
        }}
        affine.store %sum, %B[%i]
      }}
    }}""")


@pytest.mark.parametrize("schedule", ["vectorize(i, 4)", "unroll-and-jam(i, 3)", "cleanup-split(k, 2); unroll(k, 2)"])
def test_a_loop_inside_a_branch_belongs_to_the_nest_and_is_still_skipped(schedule):
    text = around_a_loop(ON_DATA)
    assert carried(text) == {"i": 0, "k": 1} and len(explore(text, Options(rules=["unroll"]))) == 1
    after = applied(text, schedule)
    for buffer in (None, 0):
        same_on(
            text, after, Array((12,), "zeros", buffer=buffer), Array((12,), buffer=buffer), Array((12, 12)), 2**40, 99.0
        )


def test_that_loop_can_still_be_named_as_a_nest():
    text = around_a_loop(ON_DATA)
    assert outline(optimize(text, schedule="cleanup-split(k, 2)", nest="2").text) == "[([][]S)]"


def test_copies_that_may_each_skip_their_loop_run_it_together_only_if_none_does():
    text = kernel("""affine.for %k = 0 to 12 {
      %a = affine.load %A[%k]
      %test = arith.cmpf ogt, %a, %x : f32
      scf.if %test {
        affine.for %j = 0 to 12 { affine.store %a, %B[%j] }
      }
    }""")
    assert outline(applied(text, "unroll-and-jam(k, 2)", assume_no_alias=True)).endswith("([S]|([S])([S]))]")


def test_a_mask_that_one_arm_computes_is_not_used_outside_it():
    text = around_a_loop("arith.cmpi eq, %i, %m : index")
    applied(text.replace("%sum = ", "affine.store %a, %A[%i] : memref<12xf32>\n%sum = "), "vectorize(i, 4)")


@pytest.mark.parametrize(
    "inside",
    [
        "affine.if affine_set<(i)[n] : (i mod n == 0)>(%i)[%n] {\n"
        "affine.for %k = 0 to 9 { affine.store %x, %A[%i, %k] } }",
        "%row = affine.apply affine_map<(i)[n] -> (i floordiv n)>(%i)[%n]\n"
        "affine.for %k = 0 to 9 { affine.store %x, %A[%row, %k] }",
    ],
)
def test_a_division_in_a_map_stays_behind_its_branch(inside):
    text = kernel(f"affine.for %i = 0 to 12 {{ affine.if affine_set<()[n] : (n - 1 >= 0)>()[%n] {{\n{inside}\n}} }}")
    after = optimize(text, schedule="unroll(i, 2)", nest="1").text
    same_on(text, after, Array((12, 12)), 0, 1.0)
    assert not any(op.results for op in named(after, "scf.if"))


def test_long_loops_in_different_branches_are_not_fused():
    loops = "scf.if %p { affine.for %k = 0 to %n { affine.store %x, %A[%k] } }"
    text = kernel(f"affine.for %i = 0 to 2 {{\n{loops}\n{loops.replace('%p', '%q')}\n}}", p="i1", q="i1")
    assert "different conditions" in refusal(text, "fuse(k, k#2)")
