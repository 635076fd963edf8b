"""The output is valid MLIR, lowers as the input does, and survives MLIR's own passes."""

import re

import pytest

from eqloop import Modes, Options, ScheduleFile, Source, optimize, verify
from tests.commands import ROOT
from tests.rules.applying import MATMUL, filled, kernel, named, outline, refusal
from tests.tools import mlir_opt, needs_mlir

KERNELS = sorted([*(ROOT / "examples").glob("*.mlir"), *(ROOT / "benchmarks" / "kernels").rglob("*.mlir")])
MANUAL = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
PIPELINE = re.search(r"\| mlir-opt-22 (--lower-affine .*) -o lowered.mlir", MANUAL)[1].split()


@needs_mlir
@pytest.mark.parametrize("target", ["avx2", "avx512-amd"])
@pytest.mark.parametrize("path", KERNELS, ids=lambda path: path.stem)
def test_the_manuals_pipeline_lowers_every_kernel(path, target):
    text = path.read_text()
    has_views = re.search(r"memref.(subview|\w+_shape)", text)
    for_views = ["--expand-strided-metadata"] if has_views else []  # which the input needs too
    lowered = mlir_opt(optimize(text, Options(target=target)).text, *for_views, *PIPELINE)
    assert set(re.findall(r"(?m)^ *(?:%\S+ = )?(\w+)\.\w", lowered)) == {"llvm"}


AFFINE_PASSES = ["--affine-scalrep", "--affine-loop-invariant-code-motion", "--affine-parallelize"]
AROUND_VECTORS = """affine.store %x, %B[1]
affine.for %j = 0 to 12 { affine.for %i = 0 to 12 {
  %a = affine.load %A[%i, %j]
  affine.store %a, %B[%j]
} }
%r = affine.load %B[1]"""
AROUND_A_VIEW = """affine.for %t = 0 to 3 {
  %a = affine.load %A[1, 1]
  %b = arith.addf %a, %x : f32
  affine.for %i = 0 to 12 { affine.for %j = 0 to 12 { affine.store %b, %A[%i, %j] } }
}
%r = affine.load %A[0, 0]"""


@needs_mlir
@pytest.mark.parametrize("option", AFFINE_PASSES)
@pytest.mark.parametrize(("body", "schedule"), [(AROUND_VECTORS, "vectorize(j, 4)"), (AROUND_A_VIEW, "flatten(i, j)")])
def test_the_affine_passes_keep_its_meaning(body, schedule, option):
    before = kernel(body, "f32")
    after = mlir_opt(optimize(before, Options(assume_no_alias=True), schedule=schedule).text, option)
    verdict = verify(Source(before), Source(after), examples=5, native=False, assume_no_alias=True)
    assert verdict.equivalent, verdict


DIMENSIONS = {
    "split": "%d:2 = affine.delinearize_index %i into (3, 4) : index, index\n"
    "%v = affine.apply affine_map<(a, b) -> (a + b)>(%d#0, %d#1)",
    "joined": "%v = affine.linearize_index [%n, %i] by (12) : index",
    "folded": "%v = affine.apply affine_map<(i)[n] -> (i floordiv 12 + n)>(%i)[%n]",
}


@needs_mlir
@pytest.mark.parametrize("way", [{"modes": Modes(unroll_factor=3)}, {"schedule": "unroll-and-jam(j, 2)"}, {}])
@pytest.mark.parametrize("definition", DIMENSIONS.values(), ids=DIMENSIONS)
def test_a_dimension_stays_a_dimension(definition, way):
    inner = "affine.for %j = 0 to affine_map<(v) -> (v)>(%v) { affine.store %x, %A[%v, %j] }"
    text = kernel(f"affine.for %i = 0 to 12 {{\n{definition}\n{inner}\n}}")
    assert "func.func" in mlir_opt(optimize(text, **way).text)


def launched(body):
    sizes = "in (%g{0}x = %c1, %g{0}y = %c1, %g{0}z = %c1)"
    launch = f"gpu.launch blocks(%bx, %by, %bz) {sizes.format('b')} threads(%tx, %ty, %tz) {sizes.format('t')}"
    return kernel(
        f"affine.for %o = 1 to 3 {{\n{launch} {{\n{body}\ngpu.terminator\n}}\n}}",
        A="memref<256x256xf32>",
        B="memref<256xf32>",
    )


COLUMN_SUMS = """affine.for %j = 0 to 256 { affine.for %i = 0 to 128 {
  %a = affine.load %A[%i * symbol(%o), %j]
  %b = affine.load %B[%j]
  %sum = arith.addf %a, %b : f32
  affine.store %sum, %B[%j]
} }"""


def test_code_for_an_accelerator_is_left_alone_unless_a_target_is_named():
    result = optimize(launched(COLUMN_SUMS))
    assert result.text == launched(COLUMN_SUMS)
    assert [remark.message.partition(";")[0] for remark in result.remarks] == [
        "nest left alone: it is inside 'gpu.launch'"
    ]
    assert named(optimize(launched(COLUMN_SUMS), Options(target="avx2")).text, "vector.load")


@needs_mlir
def test_an_outer_index_is_a_symbol_inside_a_launch():
    after = optimize(launched(COLUMN_SUMS), schedule="unroll-and-jam(j, 2)", nest="2").text
    assert "affine.load" in mlir_opt(after) and "memref.load" not in after


def test_portable_code_has_no_vectors_and_no_checks():
    assert optimize(MATMUL, Options(target="portable")).text.count("pointer") == 0
    result = optimize(MATMUL, Options(target="portable", assume_no_alias=True))
    assert result.text != MATMUL and not re.search(r"\b(memref|vector)\.", result.text)
    assert optimize(MATMUL, replay=ScheduleFile.loads(Source(result.schedules.dumps()))).text == result.text


@pytest.mark.parametrize(
    ("text", "schedule", "reason"),
    [
        (filled(), "vectorize(j, 4)", "portable"),
        (filled(), "flatten(i, j)", "portable"),
        (MATMUL, "interchange(i, j)", "may touch"),
    ],
)
def test_a_portable_target_refuses_what_needs_more(text, schedule, reason):
    assert reason in refusal(text, schedule, target="portable")


def test_a_layout_of_another_dialect_gets_no_vector_loads():
    text = filled(A='memref<12x12xf32, #mine.layout<"tiled">>')
    assert "V" not in outline(optimize(text, Options(target="avx2")).text)
