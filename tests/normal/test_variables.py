"""Local variables in allocas become values."""

import pytest

from eqloop import optimize
from tests.normal.forms import carried, inside
from tests.rules.applying import applied, kernel, named, refusal

CELL = "%t[] : memref<f32>"
DECLARE = "%t = memref.alloca() : memref<f32>\n"
ROW_SUMS = f"""affine.for %i = 0 to 12 {{
  HERE
  affine.store %x, {CELL}
  affine.for %j = 0 to %n {{
    %a = affine.load %A[%j, %i]
    %old = affine.load {CELL}
    %new = arith.addf %old, %a : f32
    affine.store %new, {CELL}
  }}
  %sum = affine.load {CELL}
  affine.store %sum, %B[%i]
}}
"""
AHEAD = DECLARE + ROW_SUMS.replace("HERE", "")


@pytest.mark.parametrize("body", [AHEAD, ROW_SUMS.replace("HERE", DECLARE)], ids=["ahead", "inside"])
def test_a_sum_is_carried_only_by_the_loop_that_adds_to_it(body):
    assert carried(kernel(body)) == {"i": 0, "j": 1}
    assert inside(kernel(body)).count("affine.store") == 1
    assert named(applied(kernel(body), "vectorize(i, 4)"), "vector.store")


@pytest.mark.parametrize("schedule", ["vectorize(i, 8)", "unroll-and-jam(i, 5)"])
def test_the_last_value_reaches_a_later_load(schedule):
    applied(kernel(f"{AHEAD}%r = affine.load {CELL}", "f32"), schedule)


def test_the_last_value_of_two_loops_lets_them_be_exchanged():
    nest = f"""affine.for %i = 0 to %n {{ affine.for %j = 0 to %m {{
      %a = affine.load %A[%j, %i]
      affine.store %a, {CELL}
    }} }}"""
    text = kernel(f"{DECLARE}affine.store %x, {CELL}\n{nest}\n%r = affine.load {CELL}", "f32")
    applied(text, "interchange(i, j); vectorize(i, 4)")


def test_a_later_store_makes_the_last_value_dead():
    text = kernel(f"{AHEAD}affine.store %x, {CELL}\n%r = affine.load {CELL}", "f32")
    assert inside(text).count("affine.store") == 1


SOMETIMES = f"""{DECLARE}affine.store %x, {CELL}
affine.for %i = 0 to 12 {{
  %a = affine.load %A[%i]
  %large = arith.cmpf ogt, %a, %x : f32
  scf.if %large {{ affine.store %a, {CELL} }}
  READ
}}
"""


def test_a_variable_that_a_branch_sets_is_carried():
    text = kernel(SOMETIMES.replace("READ", f"%v = affine.load {CELL}\naffine.store %v, %B[%i]"))
    assert "is carried from one iteration of %i" in refusal(text, "vectorize(i, 4)")
    applied(kernel(SOMETIMES.replace("READ", "") + f"%r = affine.load {CELL}", "f32"), "unroll(i, 2)")


def test_a_nest_that_runs_again_sees_its_own_last_value():
    text = kernel(f"""{DECLARE}affine.store %x, {CELL}
    %end = scf.while (%k = %c0) : (index) -> index {{
      affine.for %i = 0 to 4 {{
        %old = affine.load {CELL}
        affine.store %old, %B[%i]
        %a = affine.load %A[%i]
        affine.store %a, {CELL}
      }}
      %next = arith.addi %k, %c1 : index
      %again = arith.cmpi slt, %next, %c2 : index
      scf.condition(%again) %next : index
    }} do {{
    ^bb0(%k: index):
      scf.yield %k : index
    }}""")
    assert carried(text) == {"i": 1}
    applied(text, "unroll(i, 2)")


def test_a_variable_that_escapes_stays_in_memory():
    text = kernel(f'{AHEAD}"test.see"(%t) : (memref<f32>) -> ()')
    assert carried(text) == {"i": 0, "j": 0}


PAIRS = kernel("""%t = memref.alloca() : memref<2xf32>
affine.for %i = 0 to 12 {
  affine.for %c = 0 to 2 {
    %a = affine.load %A[%c, %i]
    affine.store %a, %t[%c] : memref<2xf32>
  }
  %first = affine.load %t[0] : memref<2xf32>
  %second = affine.load %t[1] : memref<2xf32>
  %d = arith.subf %first, %second : f32
  affine.store %d, %B[%i]
}""")


def test_a_short_loop_over_a_local_array_is_unrolled():
    assert carried(PAIRS) == {"i": 0}
    assert len(named(applied(PAIRS, "vectorize(i, 4)"), "vector.load")) == 2


def test_a_schedule_may_still_name_that_loop():
    assert len(named(applied(PAIRS, "unroll(c, 2)"), "affine.store")) == 3


def test_a_variable_that_another_thread_may_write_stays_in_memory():
    elsewhere = f'"test.spawn"() ({{\naffine.store %x, {CELL}\n}}) : () -> ()\n'
    assert carried(kernel(DECLARE + elsewhere + ROW_SUMS.replace("HERE", ""))) == {"i": 0, "j": 0}


def test_a_scalar_on_the_heap_must_outlive_the_nest():
    make, free = DECLARE.replace("alloca", "alloc"), "memref.dealloc %t : memref<f32>\n"
    nest = ROW_SUMS.replace("HERE", "")
    assert carried(kernel(make + nest + free))["j"] == 1
    assert carried(kernel(f"{make}scf.if %p {{ {free} }}\n{nest}", p="i1"))["j"] == 0


def test_nests_whose_normal_forms_cannot_be_joined_are_fused_as_they_are_written():
    adding = f"%a = affine.load %A[%i]\n%old = affine.load {CELL}\n"
    adding += f"%new = arith.addf %old, %a : f32\naffine.store %new, {CELL}"
    nests = f"affine.for %i = 0 to 12 {{\n{adding}\n}}\naffine.for %j = 0 to 12 {{ affine.store %x, %B[%j] }}"
    text = kernel(f"{DECLARE}affine.store %x, {CELL}\n{nests}\n%r = affine.load {CELL}", "f32")
    assert "fuse(i, j" in optimize(text, schedule="fuse(i, j)", nest="1-2").choices[0].message


def through_a_row(filled, read):
    return kernel(f"""%t = memref.alloca() : memref<12xf32>
    affine.for %i = 0 to 12 {{
      affine.for %c = 0 to {filled} {{
        %a = affine.load %A[%i, %c]
        affine.store %a, %t[%c] : memref<12xf32>
      }}
      affine.for %d = 0 to {read} {{
        %v = affine.load %t[%d] : memref<12xf32>
        affine.store %v, %B[%i, %d]
      }}
    }}""")


@pytest.mark.parametrize(("filled", "read"), [(12, 12), (12, "%n"), ("%n", "%n")])
def test_a_row_that_each_iteration_fills_is_private_and_allocated_outside_the_loops(filled, read):
    allocas = named(applied(through_a_row(filled, read), "unroll-and-jam(i, 2)"), "memref.alloca")
    assert len(allocas) > 2 and not any(op.name == "affine.for" for x in allocas for op in x.ancestors())


@pytest.mark.parametrize(("filled", "read"), [(11, 12), ("%n", "%m")])
def test_a_row_that_is_filled_in_part_is_shared(filled, read):
    assert "in a later iteration of %i" in refusal(through_a_row(filled, read), "unroll-and-jam(i, 2)")
