import pytest

from eqloop import parse
from eqloop.analysis.aliasing import Aliasing, Apart
from tests.rules.applying import kernel

ROW = "memref<8xf32>"
HALF = "memref<4xf32, strided<[1], offset: 4>>"
BODY = f"""%fresh = memref.alloc() : {ROW}
%stack = memref.alloca() : {ROW}
%view = memref.subview %a[4] [4] [1] : {ROW} to {HALF}
%of_fresh = memref.subview %fresh[4] [4] [1] : {ROW} to {HALF}
%either = arith.select %test, %fresh, %a : {ROW}
%given = "test.op"(%fresh) : ({ROW}) -> {ROW}
%turned = memref.transpose %a (i) -> (i) : {ROW} to {ROW}
%called = func.call @g(%a) : ({ROW}) -> {ROW}
%aligned = memref.assume_alignment %a, 16 : {ROW}
%table = memref.get_global @table : {ROW}
%one, %two = memref.distinct_objects %a, %b : {ROW}, {ROW}
affine.for %i = 0 to 4 {{
  %inside = "test.op"() : () -> {ROW}
}}"""


def values(*names, **types):
    """The loop, and the values of these names."""
    module = parse(
        kernel(BODY, a=ROW, b=ROW, own=f"{ROW} {{llvm.noalias}}", far="memref<8xf32, 3>", test="i1", **types)
    )
    found = {x.name: x for op in module.walk() for x in op.results} | {
        x.name: x for x in module.operations[0].body.arguments
    }
    return next(op for op in module.walk() if op.name == "affine.for"), *(found[f"%{name}"] for name in names)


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
    loop, one, other = values(first, second)
    assert Aliasing(loop).apart(one, other) is Aliasing(loop).apart(other, one) is expected
    assert Aliasing(loop, may_check=False).apart(one, other) is (
        Apart.UNKNOWN if expected is Apart.CHECKED else expected
    )


@pytest.mark.parametrize(
    ("others", "expected"), [("b far table two of_fresh", True), ("view either given turned called aligned one", False)]
)
def test_a_promise_of_no_aliasing_covers_only_different_sources(others, expected):
    loop, a, *memrefs = values("a", *others.split())
    promised = Aliasing(loop, assume_no_alias=True)
    assert [promised.apart(a, memref) is Apart.PROVEN for memref in memrefs] == [expected] * len(memrefs)


@pytest.mark.parametrize(
    ("element", "expected"), [("i128", Apart.CHECKED), ("i96", Apart.UNKNOWN), ("i320", Apart.UNKNOWN)]
)
def test_the_size_of_an_element_is_never_guessed(element, expected):
    loop, a, wide = values("a", "wide", wide=f"memref<8x{element}>")
    assert Aliasing(loop).apart(a, wide) is expected


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("", Apart.PROVEN),
        (", strided<[16, 2]>", Apart.PROVEN),
        (", strided<[1, 4]>", Apart.PROVEN),
        (", strided<[2, 1]>", Apart.CHECKED),
        (", strided<[?, 1]>", Apart.CHECKED),
        (", #gpu.address_space<workgroup>", Apart.PROVEN),
        (', #mine.layout<"tiled">', Apart.UNKNOWN),
        (", affine_map<(i, j) -> (i floordiv 2, j)>", Apart.UNKNOWN),
    ],
)
def test_whether_an_element_has_one_subscript(layout, expected):
    loop, grid = values("grid", grid=f"memref<4x4xf32{layout}>")
    assert Aliasing(loop).injective(grid) is expected
