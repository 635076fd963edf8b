"""The run-time check that stands ahead of a nest whose memrefs must not overlap."""

import pytest

from eqloop import parse
from eqloop.check.comparison import compare
from eqloop.check.interpreter import Array, Program
from tests.rules.applying import MATMUL, applied, kernel, named, outline

LOOP = "affine.for %i = 0 to 8 {\n%v = affine.load %B[%i]\naffine.store %v, %A[%i]\n}"
COPY = kernel(LOOP)
ANY_ROW = "memref<?xf32, strided<[?], offset: ?>>"


def takes_fast_path(before, after, *arguments):
    """Also holds the result against the original's."""
    loops = []
    expected = Program(parse(before)).run("f", arguments)
    assert expected.stop is None
    assert compare(expected, Program(parse(after)).run("f", arguments, like=expected, observer=loops.append)) is None
    return len(loops[0].iterations) < 8


def test_the_original_is_the_other_branch():
    after = applied(COPY, "vectorize(i, 4)")
    assert outline(after) == "([V]|[S])"
    assert "affine.for %i = 0 to 8" in after.partition("else")[2]


@pytest.mark.parametrize(("first", "second", "apart"), [(0, 12, True), (12, 0, True), (1, 0, False), (0, 11, False)])
def test_neighbours_take_the_fast_path_and_overlaps_do_not(first, second, apart):
    arrays = [Array((12,), buffer=0, start=start) for start in (first, second)]
    assert takes_fast_path(COPY, applied(COPY, "vectorize(i, 4)"), *arrays) is apart


@pytest.mark.parametrize(("stride", "start", "apart"), [(2, 15, True), (2, 14, False), (-1, 7, False), (0, 20, False)])
def test_strides_count(stride, start, apart):
    text = kernel(LOOP, A=ANY_ROW, B="memref<8xf32>")
    arrays = Array((8,), buffer=0, strides=(stride,), offset=0), Array((8,), buffer=0, start=start)
    assert takes_fast_path(text, applied(text, "unroll-and-jam(i, 4)"), *arrays) is apart


@pytest.mark.parametrize("stride", [1, 2])
def test_vectors_need_a_last_stride_of_one(stride):
    text = kernel(LOOP, A=ANY_ROW, B="memref<8xf32>")
    after, arrays = applied(text, "vectorize(i, 4)"), (Array((8,), strides=(stride,), offset=3), Array((8,)))
    assert not named(after, "vector.from_elements") and not named(after, "vector.extract")
    assert takes_fast_path(text, after, *arrays) is (stride == 1)


def test_memrefs_that_are_only_read_are_not_compared():
    assert len(named(applied(MATMUL, "interchange(j, k)"), "arith.ori")) == 2


@pytest.mark.parametrize(
    "text",
    [
        kernel(LOOP, A="memref<12xf32> {llvm.noalias}"),
        COPY.replace("%A: memref<12xf32>, ", "").replace("{\n", "{\n%A = memref.alloc() : memref<12xf32>\n", 1),
    ],
)
def test_what_is_proven_is_not_checked(text):
    assert outline(applied(text, "vectorize(i, 4)")) == "[V]"


def test_a_step_that_keeps_the_order_needs_no_check():
    assert outline(applied(COPY, "unroll(i, 2)")) == "[SS]"


def test_assume_no_alias_drops_the_check():
    assert outline(applied(COPY, "vectorize(i, 4)", assume_no_alias=True)) == "[V]"


@pytest.mark.parametrize(
    "definition",
    [
        "memref.subview %A[0] [12] [1] : memref<12xf32> to memref<12xf32>",
        "arith.select %test, %A, %C : memref<12xf32>",
    ],
)
def test_assume_no_alias_keeps_it_between_two_names_of_one_memref(definition):
    text = kernel(f"%B = {definition}\n{LOOP.replace('%A[%i]', '%A[%i + 1]')}", C="memref<12xf32>", test="i1")
    after = applied(text.replace("%B: memref<12xf32>, ", ""), "vectorize(i, 4)", assume_no_alias=True)
    assert outline(after) == "([V]|[S])"
