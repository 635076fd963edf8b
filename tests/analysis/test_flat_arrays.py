"""`A[i * n + j]` as a row and a column."""

import re

import pytest

from eqloop import parse
from eqloop.check.comparison import compare
from eqloop.check.interpreter import Array, Program
from tests.rules.applying import applied, kernel, named, refusal


def flat(type_, flags="", behind=0):
    """Walked column by column, each element from the one in the row above, `behind` columns to the right."""
    cast = "index_cast %{0} : i32 to index" if type_ == "i32" else "addi %{0}, %c0 : index"
    return kernel(
        f"""%one = arith.constant 1 : {type_}
        %shift = arith.constant {behind} : {type_}
        scf.for %j = %one to %w step %one : {type_} {{ scf.for %i = %one to %h step %one : {type_} {{
          %row = arith.muli %i, %pitch {flags} : {type_}
          %here = arith.addi %row, %j {flags} : {type_}
          %up = arith.subi %here, %pitch {flags} : {type_}
          %there = arith.addi %up, %shift {flags} : {type_}
          %p = arith.{cast.format("here")}
          %q = arith.{cast.format("there")}
          %v = memref.load %A[%q]
          %u = arith.addf %v, %x : f32
          memref.store %u, %A[%p]
        }} }}""",
        A="memref<100xf32>",
        **dict.fromkeys(("h", "pitch", "w"), type_),
    )


FORMS = [("index", ""), ("i32", "overflow<nsw>"), ("i32", "")]


def is_fast(text, after, rows, pitch, columns):
    arguments, loops = (Array((100,), "random"), rows, pitch, columns, 0.5), []
    expected = Program(parse(text)).run("f", arguments)
    program = Program(parse(after))
    assert expected.stop is None
    assert compare(expected, program.run("f", arguments, like=expected, observer=loops.append)) is None
    return loops[-1].op.start < after.rindex("} else {")


@pytest.mark.parametrize(("type_", "flags"), FORMS)
def test_rows_that_overlap_take_the_original(type_, flags):
    text = flat(type_, flags)
    after = applied(text, "interchange(j, i); vectorize(j, 4)")
    assert named(after, "vector.store")
    assert [is_fast(text, after, 5, pitch, 10) for pitch in (12, 9, 8, 1)] == [True, True, False, False]


def test_a_subscript_that_wraps_takes_the_original():
    text = flat("i32").replace(
        "scf.for %i = %one to %h step %one", "%two = arith.constant 2 : i32\nscf.for %i = %two to %h step %two"
    )
    text = text.replace("arith.subi %here, %pitch", "arith.addi %here, %shift")
    assert not is_fast(text, applied(text, "interchange(j, i)"), 5, 5 - 2**31, 6)


@pytest.mark.parametrize(("type_", "flags"), FORMS)
def test_dependences_between_rows_and_columns_still_count(type_, flags):
    assert "at an earlier value of %i" in refusal(flat(type_, flags, behind=1), "interchange(j, i)")


def test_a_pitch_from_memory_is_looked_at_only_if_the_nest_has_an_iteration():
    loaded = """%cell = memref.alloca() : memref<i32>
    %is_set = arith.cmpi sgt, %given, %one : i32
    scf.if %is_set { memref.store %given, %cell[] : memref<i32> }
    %pitch = memref.load %cell[] : memref<i32>
    """
    text = re.sub("(?=scf.for %j)", loaded, flat("i32").replace("%pitch: i32", "%given: i32"))
    after = applied(text, "interchange(j, i); vectorize(j, 4)")
    assert is_fast(text, after, 5, 12, 10) and not is_fast(text, after, 1, 0, 10)
