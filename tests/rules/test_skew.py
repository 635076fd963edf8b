import pytest

from eqloop import EqloopError, Options, optimize, parse
from eqloop.check.comparison import compare
from eqloop.check.interpreter import Array, Program
from tests.rules.applying import applied, filled, kernel, named, outline, refusal


def sweep(above=0, rows="1 to 12", columns="1 to 10", count=None):
    """Each element waits for the one to its left, and for one in the row above. With a count, that many times."""
    loops = f"""affine.for %i = {rows} {{ affine.for %j = {columns} {{
      %left = affine.load %A[%i, %j - 1]
      %up = affine.load %A[%i - 1, %j + {above}]
      %sum = arith.addf %left, %up : f32
      %mean = arith.divf %sum, %x : f32
      affine.store %mean, %A[%i, %j]
    }} }}"""
    return kernel(f"affine.for %t = 0 to {count} {{\n{loops}\n}}" if count else loops)


@pytest.mark.parametrize("ranges", [{}, {"rows": "1 to %n", "columns": "1 to %m"}, {"columns": "1 to 3"}])
@pytest.mark.parametrize("then", ["", "; unroll(i, full)", "; vectorize(i, 4)"])
@pytest.mark.parametrize("above", [0, 1])
def test_the_rows_of_a_wavefront_advance_together(above, then, ranges):
    applied(sweep(above, **ranges), f"skew(i, 4, {above + 1}){then}")


def test_a_row_may_not_pass_the_one_it_waits_for():
    assert "would get ahead" in refusal(sweep(2), "skew(i, 4, 1)")


def test_lanes_that_wait_for_each_other_are_refused():
    assert refusal(sweep(1), "skew(i, 4, 1); vectorize(i, 4)")


def steps(count="5", cells="1 to 11", first=""):
    """Two sweeps a step, from %A to %B and back."""
    half = """affine.for {0} = {3} {{
      %left = affine.load {1}[{0} - 1]
      %right = affine.load {1}[{0} + 1]
      %sum = arith.addf %left, %right : f32
      affine.store %sum, {2}[{0}]
    }}"""
    there, back = half.format("%i", "%A", "%B", cells), half.format("%j", "%B", "%A", cells)
    return kernel(f"affine.for %t = 0 to {count} {{\n{first}\n{there}\n{back}\n}}")


@pytest.mark.parametrize(
    "text",
    [steps(), steps("%m", "1 to %n"), steps(first="affine.store %x, %A[0]")],
    ids=["known", "unknown", "with a boundary"],
)
@pytest.mark.parametrize(
    "schedule", ["skew-tile(t, 4, 2)", "skew-tile(t, 1, 3)", "skew-tile(t, 8, 8); vectorize(i, 4)"]
)
def test_a_tile_goes_through_several_steps(text, schedule):
    assert "[[" in outline(applied(text, schedule))


@pytest.mark.parametrize("text", [sweep(1, count="5"), sweep(1, "1 to %n", count="%m")], ids=["known", "unknown"])
@pytest.mark.parametrize("tiling", ["tile(i, 5, i)", "skew-tile(t, 8, 2)", "skew-tile(t, 4, 1); {}"])
def test_the_rows_of_a_tile_make_a_wavefront(tiling, text):
    applied(text, f"{tiling}; skew(i, 4, 2); vectorize(i, 4)".format("parallelize(t:strip, t:tile, 2)"))


@pytest.mark.parametrize("schedule", ["skew(i, 5, 3)", "parallelize(i, j, 3)"])
def test_rows_near_the_largest_index_do_not_overflow(schedule):
    text = kernel("affine.for %i = %m to %n { affine.for %j = 0 to 8 { affine.store %x, %A[%i - symbol(%m), %j] } }")
    before, after = (Program(parse(x)) for x in (text, optimize(text, schedule=schedule).text))
    arguments = [Array((12, 12), buffer=0), 2**63 - 20, 2**63 - 9, 1.5]
    expected = before.run("f", arguments)
    assert compare(expected, after.run("f", arguments, like=expected, exact_products=True)) is None


def test_a_strip_is_not_cut_into_strips_again():
    triangle = filled(columns="0 to affine_map<(i) -> (i)>(%i)")
    applied(triangle, "split-triangle(i, j, 2)")
    with pytest.raises(EqloopError, match="cannot apply skew"):
        optimize(triangle, schedule="split-triangle(i, j, 2); skew(i, 2, 3)")


def test_a_sweep_that_wraps_around_is_not_tiled():
    assert refusal(steps(cells="1 to %n").replace("%A[%i - 1]", "%A[%n - %i]"), "skew-tile(t, 4, 2)")


def test_the_search_finds_a_wavefront():
    text = sweep(1, "1 to 999", "1 to 999").replace("12x", "1000x")
    (choice,) = optimize(text, Options(target="avx2")).choices
    assert "skew(i" in choice.message and choice.message.endswith(", proven")


def test_the_search_tiles_steps_over_a_grid_that_no_cache_holds():
    text = steps("100", "1 to 39999999").replace("12x", "40000000x")
    (choice,) = optimize(text, Options(target="avx2")).choices
    assert "skew-tile(t" in choice.message and choice.message.endswith(", proven")


def test_a_wavefront_hands_its_vector_to_the_next():
    after = applied(sweep(), "skew(i, 4, 1); vectorize(i, 4)", assume_no_alias=True)
    assert any("vector<4x" in str(result.type) for loop in named(after, "affine.for") for result in loop.results)
