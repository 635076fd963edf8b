"""Each term answers to its own cause, in both estimates. Variants are compared, since weights may be fitted anew."""

import pytest

from eqloop import Options, optimize, parse
from eqloop.driver.sites import Sites
from tests.commands import MATMUL
from tests.cost.estimating import text_of, variant
from tests.rules.applying import kernel

OPTIONS = Options(target="avx512")


@pytest.fixture(params=["terms", "counted"])
def terms(request):
    return lambda text, schedule: getattr(variant(text, schedule, OPTIONS), request.param)


def test_jamming_hides_the_latency_of_a_sum(terms):
    alone, jammed = (terms(MATMUL.read_text(), x) for x in ("original", "unroll-and-jam(i, 4); vectorize(j, 16, 4)"))
    assert alone.latency > 0.3 * alone.total
    assert jammed.latency < 0.05 * jammed.total


def test_too_many_sums_spill(terms):
    assert terms(MATMUL.read_text(), "unroll-and-jam(i, 4); vectorize(j, 16, 4)").spills == 0
    assert terms(MATMUL.read_text(), "unroll-and-jam(i, 16); vectorize(j, 16, 4)").spills > 0


def test_a_remainder_beside_its_main_part_needs_registers_too(terms):
    text = MATMUL.read_text().replace("to 192", "to 48")
    assert terms(text, "unroll-and-jam(i, 12); vectorize(j, 16, 2)").spills == 0
    assert terms(text, "unroll-and-jam(i, 12); interchange(j, k); vectorize(j, 16, 2)").spills > 0


def test_a_factor_that_does_not_divide_leaves_a_remainder(terms):
    assert terms(MATMUL.read_text(), "unroll-and-jam(i, 4)").remainders == 0
    assert terms(MATMUL.read_text(), "unroll-and-jam(i, 5)").remainders > 0


def test_walking_down_columns_costs_memory_time(terms):
    assert terms(text_of("sharpen"), "interchange(y, x)").memory > 2 * terms(text_of("sharpen"), "original").memory


def test_storing_to_several_rows_by_turns_is_slower_than_to_one():
    schedules = (f"{jam}vectorize(x, 16, 1)" for jam in ("", "unroll-and-jam(y, 4);"))
    one, several = (variant(text_of("sharpen"), schedule, OPTIONS).counted for schedule in schedules)
    assert several.total > one.total


def test_fission_pays_for_reading_an_array_twice(terms):
    text = text_of("layer-norm").replace("515", "5150").replace("%mean : f32\n      %10", "%k1 : f32\n      %10")
    text = text.replace("arith.mulf %9, %scale", "arith.mulf %9, %k1")
    cut = Sites.of(parse(text)).all[0].region.loops["j#3"].runs[0].number
    assert terms(text, f"fission(i, {cut})").memory > 1.1 * terms(text, "original").memory


@pytest.mark.parametrize("target", ["avx512", "avx512-amd"])
@pytest.mark.parametrize(
    "body",
    [
        "%a = affine.load %A[%i, 0]\n%b = affine.load %A[%i, 2]\n%s = arith.addf %a, %b : f32\naffine.store %s, %B[%i]",
        "affine.for %j = 0 to 3 {\n%b = affine.load %B[%i]\naffine.store %b, %A[%i, %j]\n}",
    ],
    ids=["loads", "stores"],
)
def test_interleaved_elements_are_left_to_llvm(body, target):
    text = kernel(f"affine.for %i = 0 to 4000 {{\n{body}\n}}", A="memref<4000x3xf32>", B="memref<4000xf32>")
    assert optimize(text, Options(target=target)).text == text


@pytest.mark.parametrize(
    ("op", "type_", "waits"), [("addi", "i32", False), ("addf", "f32", True), ("maximumf", "f32", True)]
)
def test_llvm_vectorizes_only_a_sum_that_it_may_regroup(terms, op, type_, waits):
    body = f"%a = affine.load %A[%i]\n%b = affine.load %B[0]\n%s = arith.{op} %a, %b : {type_}\naffine.store %s, %B[0]"
    text = kernel(f"affine.for %i = 0 to 4000 {{\n{body}\n}}", A=f"memref<4000x{type_}>", B=f"memref<1x{type_}>")
    assert (terms(text, "original").latency > 2000) == waits
    assert (sum(terms(text, "original")) > 4000) == waits


def test_llvm_is_not_trusted_with_an_array_that_meets_itself():
    assert "vector<" in optimize(text_of("lu"), Options(target="avx512-amd", rules=("vectorize",))).text


def test_only_copies_that_the_emitter_makes_are_transposed(terms):
    text, lanes = text_of("channel-sums"), "vectorize(c, 16, 1)"
    assert terms(text, f"{lanes}; unroll-and-jam(x, 8)").compute < terms(text, lanes).compute
