"""Carried values that keep their initial value, or their sizes."""

import pytest

from eqloop import parse
from eqloop.analysis.claims import find_claims
from tests.rules.applying import kernel

TENSOR = "tensor<?x?xf32>"


def kept(body, type_="index", **types):
    """Where %acc starts as %init and the body defines %next: None if the value is kept, or the axes that are."""
    loop = f"%r = scf.for %i = %c0 to %m step %c1 iter_args(%acc = %init) -> {type_} {{\n{body}\n"
    text = kernel(f"{loop}scf.yield %next : {type_}\n}}", init=type_, other=type_, test="i1", **types)
    return [found.axis for found in next(find_claims(parse(text))).kept]


def inner(yielded):
    loop = "%next = scf.for %j = %c0 to %n step %c1 iter_args(%b = %acc) -> index"
    return f"{loop} {{ scf.yield {yielded} : index }}"


@pytest.mark.parametrize(
    "body",
    [
        "%next = arith.addi %acc, %c0 : index",
        "%next = arith.muli %init, %c1 : index",
        "%up = arith.addi %acc, %i : index\n%next = arith.subi %up, %i : index",
        "%next = arith.select %test, %acc, %acc : index",
        "%next = scf.if %test -> index { scf.yield %acc : index } else { scf.yield %acc : index }",
        inner("%b"),
    ],
)
def test_a_value_that_comes_back(body):
    assert kept(body) == [None]


@pytest.mark.parametrize(
    "body",
    [
        "%next = arith.addi %acc, %i : index",
        "%next = arith.addi %other, %c0 : index",
        "%next = arith.select %test, %acc, %other : index",
        '%next = "test.op"(%acc) : (index) -> index',
        inner("%j"),
    ],
)
def test_a_value_that_may_change(body):
    assert kept(body) == []


def test_adding_zero_may_change_a_float():
    assert kept("%zero = arith.constant 0.0 : f32\n%next = arith.addf %acc, %zero : f32", "f32") == []


@pytest.mark.parametrize(
    ("body", "axes"),
    [
        (f"%next = tensor.insert %x into %acc[%i, %i] : {TENSOR}", [0, 1]),
        (f"%next = arith.addf %acc, %acc : {TENSOR}", [0, 1]),
        (f"%size = tensor.dim %acc, %c1 : {TENSOR}\n%next = tensor.empty(%n, %size) : {TENSOR}", [1]),
        (f"%size = tensor.dim %acc, %c1 : {TENSOR}\n%next = tensor.empty(%size, %n) : {TENSOR}", []),
        (f"%next = tensor.insert %x into %other[%i, %i] : {TENSOR}", []),
    ],
)
def test_the_sizes_of_a_tensor(body, axes):
    assert kept(body, TENSOR) == axes
