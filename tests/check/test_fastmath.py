"""A flag excuses what it allows, and no more."""

import pytest

from tests.check.verifying import DIFFERENT, SAME, UNDECIDED, changed, check, function
from tests.tools import needs_mlir


def total(flags, size=3000, term="arith.mulf %x, %x FLAGS", ending="arith.negf %sum"):
    body = f"""%zero = arith.constant 0.0 : f32
      %three = arith.constant 3.0 : f32
      %sum = affine.for %i = 0 to {size} iter_args(%s = %zero) -> f32 {{
        %x = affine.load %a[%i] : memref<{size}xf32>
        %term = {term} : f32
        %next = arith.addf %s, %term FLAGS : f32
        affine.yield %next : f32
      }}
      %r = {ending} : f32
      return %r : f32"""
    return function(f"(%a: memref<{size}xf32>) -> f32", body.replace("FLAGS", f"fastmath<{flags}>"))


def backwards(text, size=3000):
    return changed(text, "%a[%i]", f"%a[{size - 1} - %i]")


def shortened(text, size=3000):
    return changed(text, f"0 to {size}", f"0 to {size - 1}")


def fused(text):
    return changed(text, "arith.addf %s, %term", "math.fma %x, %x, %s")


@pytest.mark.parametrize("flags", ["contract", "reassoc", "fast", "nsz", "arcp,afn"])
@pytest.mark.parametrize("form", [{}, {"term": "math.sqrt %x"}, {"ending": "arith.divf %sum, %three"}])
def test_no_flag_excuses_a_dropped_term(flags, form):
    before = total(flags, **form)
    assert check(before, shortened(before), examples=24).status is DIFFERENT


@pytest.mark.parametrize(
    ("flags", "status"), [("reassoc", SAME), ("fast", SAME), ("contract", DIFFERENT), ("nsz,arcp,afn", DIFFERENT)]
)
def test_only_reassoc_excuses_another_order(flags, status):
    before = total(flags, 200, ending="math.sqrt %sum")
    assert check(before, backwards(before, 200), examples=40).status is status


@pytest.mark.parametrize(("flags", "status"), [("contract", SAME), ("fast", SAME), ("nsz", DIFFERENT)])
def test_contract_excuses_a_fused_multiply_add(flags, status):
    before = total(flags, 50)
    assert check(before, fused(before), examples=40).status is status
    assert check(before, shortened(fused(before), 50), examples=40).status is DIFFERENT


@pytest.mark.parametrize(
    ("flag", "original", "other"),
    [
        ("arcp", "arith.divf %x, %y FLAGS", "arith.mulf %x, %inverse"),
        ("nsz", "arith.addf %x, %zero FLAGS", "arith.mulf %x, %one"),
    ],
)
def test_the_other_flags(flag, original, other):
    head = """%zero = arith.constant 0.0 : f32
      %one = arith.constant 1.0 : f32
      %y = arith.constant 7.0 : f32
      %inverse = arith.divf %one, %y : f32"""
    before, after = (
        function("(%x: f32) -> f32", f"{head}\n%r = {op} : f32\nreturn %r : f32") for op in (original, other)
    )
    assert check(changed(before, "FLAGS", f"fastmath<{flag}>"), after).status is SAME
    assert check(changed(before, "FLAGS", "fastmath<contract>"), after).status is DIFFERENT


def test_a_loose_sum_does_not_excuse_a_strict_one():
    loose = changed(total("reassoc", 40), "return %r", "%other = call @strict(%a) : (memref<40xf32>) -> f32\nreturn %r")
    loose = changed(
        changed(loose, "return %r : f32", "return %r, %other : f32, f32"), "xf32>) -> f32 {", "xf32>) -> (f32, f32) {"
    )
    strict = changed(total("none", 40), "@f", "@strict")
    assert check(loose + strict, backwards(loose, 40) + strict, function="f", examples=40).status is SAME
    assert check(loose + strict, loose + backwards(strict, 40), function="f", examples=40).status is DIFFERENT


@pytest.mark.parametrize(
    "loop",
    [
        """%r = affine.parallel (%i) = (0) to (3000) reduce ("addf") -> f32 {
          %x = affine.load %a[%i] : memref<3000xf32>
          affine.yield %x : f32
        }""",
        """%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %end = arith.constant 3000 : index
        %zero = arith.constant 0.0 : f32
        %r = scf.parallel (%i) = (%c0) to (%end) step (%c1) init (%zero) -> f32 {
          %x = affine.load %a[%i] : memref<3000xf32>
          scf.reduce(%x : f32) {
          ^bb0(%p: f32, %q: f32):
            %s = arith.addf %p, %q : f32
            scf.reduce.return %s : f32
          }
        }""",
    ],
)
def test_a_parallel_reduction_has_any_order_but_every_term(loop):
    before = function("(%a: memref<3000xf32>) -> f32", f"{loop}\nreturn %r : f32")
    assert check(before, backwards(before), examples=24).status is SAME
    short = before.replace("(3000)", "(2999)").replace("constant 3000", "constant 2999")
    assert check(before, short, examples=24).status is DIFFERENT


@needs_mlir
@pytest.mark.parametrize(
    ("flags", "form", "change", "status"),
    [
        ("reassoc", {}, backwards, SAME),
        ("reassoc", {}, shortened, DIFFERENT),
        ("contract", {}, backwards, DIFFERENT),
        ("contract", {}, lambda text, _: fused(text), SAME),
        ("fast", {"ending": "arith.divf %sum, %three"}, backwards, SAME),
        ("fast", {"ending": "math.sqrt %sum"}, shortened, UNDECIDED),
    ],
)
def test_natively(flags, form, change, status):
    before = total(flags, 20_000, **form)
    assert check(before, change(before, 20_000), examples=8, steps=10_000).status is status
