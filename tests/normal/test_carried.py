"""Memrefs that are only handed on, and complex numbers."""

import pytest

from tests.normal.forms import carried, inside
from tests.rules.applying import applied, kernel, named, refusal
from tests.tools import mlir_opt, needs_mlir

ROW = "memref<12xf32>"
PAIR = f"""%p:2 = scf.for %i = %c0 to %c12 step %c1 iter_args(%to = %A, %from = %B) -> ({ROW}, {ROW}) {{
  %v = memref.load %from[%i] : {ROW}
  memref.store %v, %to[%i] : {ROW}
  scf.yield YIELDED : {ROW}, {ROW}
}}
%r = memref.load %p#0[%c3] : {ROW}"""


@needs_mlir
def test_an_unchanged_memref_is_not_carried():
    text = kernel(PAIR.replace("YIELDED", "%to, %from"), "f32", A=ROW, B=ROW)
    assert carried(text) == {"i": 0}
    mlir_opt(applied(text, "vectorize(i, 4)"), "--canonicalize")


def test_memrefs_that_swap_are_carried():
    text = kernel(PAIR.replace("YIELDED", "%from, %to"), "f32", A=ROW, B=ROW)
    assert "is carried" in refusal(text, "vectorize(i, 4)")


def complex_sum(op):
    return kernel(
        f"""%one = complex.constant [1.0 : f32, -0.5 : f32] : complex<f32>
        affine.for %i = 0 to 12 {{
          %z = affine.for %k = 0 to 3 iter_args(%v = %one) -> complex<f32> {{
            %a = affine.load %A[%k, %i]
            %w = complex.{op} %v, %a : complex<f32>
            affine.yield %w : complex<f32>
          }}
          affine.store %z, %B[%i]
        }}""",
        A="memref<3x12xcomplex<f32>>",
        B="memref<12xcomplex<f32>>",
    )


@pytest.mark.parametrize("op", ["add", "sub", "mul"])
def test_complex_arithmetic_is_done_on_vectors_of_parts(op):
    assert carried(complex_sum(op)) == {"i": 0, "k": 2} and f"complex.{op}" not in inside(complex_sum(op))
    assert "vector<4xf32>" in applied(complex_sum(op), "vectorize(i, 4)")


def test_a_quotient_is_left_to_the_users_lowering():
    assert len(named(applied(complex_sum("div"), "vectorize(i, 4)"), "complex.div")) == 4 + 1
