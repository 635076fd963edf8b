"""Strided loads become whole-vector loads and shuffles. Each array here ends at the last element that is read."""

import pytest

from tests.rules.applying import applied, kernel, named


def summing(count, shape, *subscripts, between="", header="affine.for %i = 0 to {}"):
    lines = ["%t0 = arith.constant 0.0 : f32"]
    for at, subscript in enumerate(subscripts):
        lines += [f"%v{at} = affine.load %B[{subscript}]", f"%t{at + 1} = arith.subf %v{at}, %t{at} : f32"]
        lines += [between] * (at == 0)
    body = "\n".join([*lines, f"affine.store %t{len(subscripts)}, %A[%i]"])
    return kernel(f"{header.format(count)} {{\n{body}\n}}", A=f"memref<{count}xf32>", B=f"memref<{shape}>")


def vectorized(text, lanes=4):
    return applied(text, f"vectorize(i, {lanes})", assume_no_alias=True)


def is_shuffled(text):
    return bool(named(text, "vector.shuffle")) and not named(text, "affine.load")


@pytest.mark.parametrize("stride", [2, 3, 4])
@pytest.mark.parametrize(("count", "lanes"), [(8, 4), (7, 4), (9, 3)])
def test_a_small_stride_loads_the_gaps_too(stride, count, lanes):
    text = summing(count, f"{(count - 1) * stride + 1}xf32", f"%i * {stride}")
    assert is_shuffled(vectorized(text, lanes))


def test_a_reversed_row():
    assert is_shuffled(vectorized(summing(8, "8xf32", "7 - %i")))


@pytest.mark.parametrize(("count", "columns", "lanes"), [(8, 2, 4), (8, 4, 4), (7, 4, 4), (8, 6, 4), (16, 8, 8)])
def test_neighbouring_columns_are_transposed(count, columns, lanes):
    text = summing(count, f"{count}x{columns}xf32", *(f"%i, {column}" for column in reversed(range(columns))))
    assert is_shuffled(vectorized(text, lanes))


def test_a_column_without_a_partner_is_gathered():
    after = vectorized(summing(8, "8x3xf32", "%i, 0", "%i, 1", "%i, 2"))
    assert (len(named(after, "vector.load")), len(named(after, "affine.load"))) == (4, 4)


@pytest.mark.parametrize(
    "text",
    [
        summing(8, "64xf32", "%i * 9"),
        summing(8, "8x2xf32, strided<[8, 2]>", "%i, 0", "%i, 1"),
        summing(8, "8x2xf32", "%i, 0", "%i, 1", between="affine.store %x, %B[%i, 1]"),
    ],
    ids=["a long stride", "rows that are not dense", "a store in between"],
)
def test_what_is_not_shuffled(text):
    assert not named(vectorized(text), "vector.shuffle")


def test_gaps_that_other_iterations_write_are_not_read():
    parallel = "affine.parallel (%i) = (0) to ({})"
    text = summing(8, "20xf32", "%i * 2", between="affine.store %x, %B[19 - %i * 2]", header=parallel)
    assert not named(vectorized(text), "vector.shuffle")


def test_nor_are_gaps_that_may_be_written_under_another_name():
    body = """%v = affine.load %B[%i * 2]
      affine.store %v, %A[19 - %i * 2]"""
    far = "memref<20xf32, 1>"  # the overlap check does not cover other memory spaces
    text = kernel(f"affine.parallel (%i) = (0) to (8) {{\n{body}\n}}", A=far, B=far)
    assert not named(applied(text, "vectorize(i, 4)"), "vector.shuffle")
