import pytest

from eqloop import parse
from eqloop.analysis.aliasing import Apart, are_apart, are_unrelated, is_injective
from tests.rules.applying import kernel

ROW = "memref<8xf32>"
HALF = "memref<4xf32, strided<[1], offset: 4>>"
BODY = f"""%fresh = memref.alloc() : {ROW}
%stack = memref.alloca() : {ROW}
%view = memref.subview %a[4] [4] [1] : {ROW} to {HALF}
%of_fresh = memref.subview %fresh[4] [4] [1] : {ROW} to {HALF}
%either = arith.select %test, %fresh, %a : {ROW}
%given = "test.op"(%fresh) : ({ROW}) -> {ROW}
%one, %two = memref.distinct_objects %a, %b : {ROW}, {ROW}
affine.for %i = 0 to 4 {{
  %inside = "test.op"() : () -> {ROW}
}}"""


def values(*names, **types):
    """The values of these names, and the loop."""
    module = parse(
        kernel(BODY, a=ROW, b=ROW, own=f"{ROW} {{llvm.noalias}}", far="memref<8xf32, 3>", test="i1", **types)
    )
    found = {x.name: x for op in module.walk() for x in op.results} | {
        x.name: x for x in module.operations[0].body.arguments
    }
    return *(found[f"%{name}"] for name in names), next(op for op in module.walk() if op.name == "affine.for")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("fresh", "a", Apart.PROVEN),
        ("fresh", "stack", Apart.PROVEN),
        ("of_fresh", "view", Apart.PROVEN),
        ("own", "a", Apart.PROVEN),
        ("one", "two", Apart.PROVEN),
        ("a", "b", Apart.CHECKED),
        ("a", "view", Apart.CHECKED),
        ("fresh", "of_fresh", Apart.CHECKED),
        ("fresh", "either", Apart.CHECKED),
        ("fresh", "given", Apart.UNKNOWN),
        ("one", "a", Apart.CHECKED),
        ("a", "inside", Apart.UNKNOWN),
        ("a", "far", Apart.UNKNOWN),
    ],
)
def test_two_memrefs(first, second, expected):
    assert are_apart(*values(first, second)) is are_apart(*values(second, first)) is expected


@pytest.mark.parametrize(
    ("other", "expected"), [("b", True), ("given", True), ("of_fresh", True), ("view", False), ("either", False)]
)
def test_a_promise_of_no_aliasing_covers_only_different_sources(other, expected):
    assert are_unrelated(*values("a", other)[:2]) is expected


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("", Apart.PROVEN),
        (", strided<[16, 2]>", Apart.PROVEN),
        (", strided<[1, 4]>", Apart.PROVEN),
        (", strided<[2, 1]>", Apart.CHECKED),
        (", strided<[?, 1]>", Apart.CHECKED),
        (", affine_map<(i, j) -> (i floordiv 2, j)>", Apart.UNKNOWN),
    ],
)
def test_whether_an_element_has_one_subscript(layout, expected):
    assert is_injective(*values("grid", grid=f"memref<4x4xf32{layout}>")) is expected
