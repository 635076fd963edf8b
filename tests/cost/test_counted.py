"""The estimate from emitted code, and what automatic selection makes of it."""

import math

import pytest

from eqloop import Options, optimize, verify
from tests.commands import MATMUL
from tests.cost.estimating import demands, text_of, variant
from tests.rules.applying import kernel

AVX2 = Options(target="avx2")


def total(text, schedule, field):
    return sum(getattr(demand.mix, field) for demand in demands(text, schedule, AVX2))


def fill(rows, allocated=False):
    type_ = f"memref<{rows}x1000xf32>"
    loops = (
        f"affine.for %i = 0 to {rows} {{\naffine.for %j = 0 to 1000 {{\naffine.store %x, %A[%i, %j] : {type_}\n}}\n}}"
    )
    if allocated:
        return f"func.func @f(%x: f32) -> {type_} {{\n%A = memref.alloc() : {type_}\n{loops}\nreturn %A : {type_}\n}}"
    return f"func.func @f(%x: f32, %A: {type_}) {{\n{loops}\nreturn\n}}"


def test_the_ops_are_those_of_the_emitted_code():
    text, schedule, vectors = MATMUL.read_text(), "unroll-and-jam(i, 4); vectorize(j, 8, 2)", 128 * 96 * 192 // 8
    assert total(text, schedule, "multiplies") == total(text, schedule, "adds") == vectors
    # Eight sums share four loads of A and two of B, and C is loaded and stored once.
    assert total(text, schedule, "loads") == vectors * 6 / 8 + 128 * 192 / 8
    assert total(text, schedule, "stores") == 128 * 192 / 8


def test_a_loop_that_keeps_its_text_is_counted_with_the_one_that_changes():
    text = text_of("fdtd")
    assert total(text, "vectorize(x, 8, 1)", "multiplies") == pytest.approx(total(text, "original", "multiplies"), 0.2)


def test_a_triangle_is_half_a_square():
    body = "%a = affine.load %A[%i, %j]\n%b = affine.load %B[0]\n%s = arith.addf %a, %b : f32\naffine.store %s, %B[0]"
    loops = f"affine.for %i = 0 to 800 {{\naffine.for %j = 0 to affine_map<(i) -> (i)>(%i) {{\n{body}\n}}\n}}"
    text = kernel(loops, A="memref<800x800xf32>", B="memref<1xf32>")
    assert total(text, "original", "adds") == pytest.approx(800 * 800 / 2, rel=0.03)


def test_too_many_sums_spill():
    few, many = (variant(MATMUL.read_text(), f"unroll-and-jam(i, {n}); vectorize(j, 8, 2)", AVX2) for n in (4, 16))
    assert few.counted.spills == 0 < many.counted.spills


def test_a_loop_that_waits_for_memory_gains_nothing_and_is_left_alone():
    original, wide = (variant(fill(40_000), x, AVX2).counted for x in ("original", "vectorize(j, 8, 4)"))
    assert original.memory > original.compute
    assert wide.total == pytest.approx(original.total, rel=0.1)
    assert "vector" not in optimize(fill(40_000), AVX2).text


def test_only_the_first_nest_to_touch_a_new_buffer_pays_for_its_pages():
    given, new = (variant(fill(500, allocated), "original", AVX2).counted.total for allocated in (False, True))
    assert new - given == pytest.approx(500 * 4000 / 4096 * AVX2.machine.page_cycles, rel=0.05)
    touched = fill(500, True).replace(
        "affine.for %i", "affine.store %x, %A[0, 0] : memref<500x1000xf32>\naffine.for %i"
    )
    assert variant(touched, "original", AVX2).counted.total == given


def test_a_column_of_rows_a_power_of_two_long_is_fetched_again():
    def first_level_lines(width):
        text = text_of("transpose-wide-rows").replace("1024x512x", f"1024x{width}x").replace("to 1024", "to 200")
        return sum(demand.fetches[0].lines for demand in demands(text, "original", AVX2))

    assert first_level_lines(512) > 4 * first_level_lines(528)


def test_no_margin_is_in_an_estimate():
    body = "%a = affine.load %A[%i]\n%b = affine.load %B[0]\n%s = arith.divf %b, %a : f32\naffine.store %s, %B[0]"
    text = kernel(f"affine.for %i = 0 to 4000 {{\n{body}\n}}", A="memref<4000xf32>", B="memref<1xf32>")
    before, after = (variant(text, schedule, AVX2) for schedule in ("original", "unroll(i, 2)"))
    assert after.counted.total == pytest.approx(before.counted.total, rel=0.03)
    assert after.cost == pytest.approx(before.cost, rel=0.03)


def test_a_long_body_does_not_grow_for_a_small_gain():
    lines = ["%s0 = affine.load %A[%i, %j]"]
    lines += [f"%s{n + 1} = arith.{'addf' if n % 2 else 'mulf'} %s{n}, %s0 : f32" for n in range(1000)]
    body = "\n".join([*lines, "affine.store %s1000, %A[%i, %j]"])
    text = kernel(f"affine.for %i = 0 to 64 {{\naffine.for %j = 0 to 64 {{\n{body}\n}}\n}}", A="memref<64x64xf32>")
    result = optimize(text, Options(target="avx2", rules=["unroll", "cleanup-split", "unroll-and-jam", "interchange"]))
    assert result.text.count("\n") < 3 * text.count("\n")


@pytest.mark.parametrize("bound", ["0", "1", str(2**63 - 1)])
@pytest.mark.parametrize("depth", [1, 6, 24])
def test_extreme_counts_give_a_finite_estimate(bound, depth):
    body = "%a = affine.load %A[%i0]\n%s = arith.addf %a, %a : f32\naffine.store %s, %A[%i0]"
    loops = "".join(f"affine.for %i{n} = 0 to {bound} {{\n" for n in range(depth)) + body + "\n}" * depth
    text = kernel(loops, A="memref<?xf32>")
    found = variant(text, "original", AVX2)
    assert math.isfinite(found.counted.total) and math.isfinite(found.cost)
    assert optimize(text, AVX2).text


@pytest.mark.parametrize(("trips", "loops"), [(9, 1), (37, 1), (38, 2)])
def test_llvm_unrolls_only_a_short_loop(trips, loops):
    # clang 22 unrolls this one up to 37 iterations.
    body = "%a = affine.load %A[%i, %k]\n%b = affine.load %B[%k]\n%p = arith.mulf %a, %b : f32\n"
    body += "%c = affine.load %C[%i]\n%s = arith.addf %c, %p : f32\naffine.store %s, %C[%i]"
    text = kernel(
        f"affine.for %i = 0 to 500 {{\naffine.for %k = 0 to {trips} {{\n{body}\n}}\n}}",
        A="memref<500x40xf32>",
        B="memref<40xf32>",
        C="memref<500xf32>",
    )
    assert sum(demand.entries > 0 for demand in demands(text, "original", AVX2)) == loops


def rows_added(row, step="%c1"):
    return f"""func.func @f(%A: memref<?x?xf32>, %Y: memref<?xf32>, %P: memref<?xindex>, %n: index, %m: index) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      scf.for %i = %c0 to %n step {step} {{
        %p = memref.load %P[%i] : memref<?xindex>
        scf.for %j = %c0 to %n step {step} {{
          %a = memref.load %A[{row}, %j] : memref<?x?xf32>
          %y = memref.load %Y[%j] : memref<?xf32>
          %s = arith.addf %a, %y : f32
          memref.store %s, %Y[%j] : memref<?xf32>
        }}
      }}
      return
    }}"""


@pytest.mark.parametrize("schedule", ["original", "unroll-and-jam(i, 8)", "cleanup-split(j, 4)"])
def test_rows_that_are_looked_up_are_all_fetched(schedule):
    options = Options(target="avx2", scalars={"n": 8000})
    lines = sum(demand.fetches[-1].lines for demand in demands(rows_added("%p"), schedule, options))
    assert lines == pytest.approx(8000 * 8000 * 4 / 64, rel=0.05)


def test_an_unknown_step_is_taken_for_one():
    unknown, one = (total(rows_added("%i", x), "cleanup-split(j, 4); unroll(j, 4)", "adds") for x in ("%m", "%c1"))
    assert unknown == pytest.approx(one, rel=0.3)


def test_a_parallel_loop_without_dimensions_is_no_fault():
    body = "%a = affine.load %A[%i]\n%b = arith.addf %a, %a : f32\naffine.store %b, %A[%i]"
    text = kernel(f"affine.for %i = 0 to 100 {{\naffine.parallel () = () to () {{\n{body}\n}}\n}}", A="memref<100xf32>")
    assert verify(text, optimize(text, AVX2).text).equivalent


@pytest.mark.parametrize("target", ["avx2", "avx512", "avx512-amd", "avx512-zen4"])
def test_rows_of_unknown_length_are_laid_end_to_end(target):
    result = optimize(text_of("advance-particles"), Options(target=target))
    assert "flatten" in result.schedules.entries[0].schedule


def test_flattening_leaves_the_lines_to_fetch_as_they_are():
    before, after = (demands(text_of("bias-relu"), x, AVX2) for x in ("original", "flatten(y, x)"))
    assert sum(x.fetches[1].lines for x in after) == pytest.approx(sum(x.fetches[1].lines for x in before), rel=0.05)


def test_outer_loops_are_not_flattened_on_a_guess():
    assert optimize(text_of("bias-relu"), AVX2).schedules.entries[0].schedule != "flatten(y, x)"


def test_jammed_rows_that_share_a_page_come_late():
    def late_share(schedule):
        found = [demand.fetches[1] for demand in demands(text_of("heat-volume"), schedule, AVX2)]
        return sum(x.late for x in found) / sum(x.lines for x in found)

    assert late_share("unroll-and-jam(i, 2)") < 0.5 < 1 < late_share("unroll-and-jam(j, 2)")


def test_the_edges_of_a_time_tile_do_not_crowd_the_cache_and_its_wavefront_is_proven():
    (choice,) = optimize(text_of("driven-field"), Options(target="avx512-amd", threads=2)).choices
    assert "parallelize(t:strip, t:tile" in choice.message and choice.message.endswith(", proven")
