"""`parallelize`, and what the search makes of `--threads`."""

import re
from dataclasses import replace

import pytest

from eqloop import Options, optimize, parse, verify
from eqloop.cost.target import load_target
from tests.commands import failure, saved
from tests.cost.estimating import demands
from tests.rules.applying import MATMUL, applied, filled, kernel, named, outline, parallel_sum, refusal, shifted
from tests.rules.test_skew import steps, sweep


def forks(text):
    """Each parallel loop of the new code, as the loops around it and itself: `f` is sequential and `p` parallel."""
    module = parse(text)
    guards = [op for op in module.walk() if op.name == "scf.if" and op.parent.name == "func.func"]
    ops = [x for op in guards[0].regions[0].blocks[0].operations for x in op.walk()] if guards else module.walk()
    paths = ([x.name for x in reversed([op, *op.ancestors()])] for op in ops if op.name.endswith(".parallel"))
    return [
        "".join(name.partition(".")[2][0] for name in path if name.endswith((".for", ".parallel"))) for path in paths
    ]


def threaded(text, threads=2, rules=None, **weights):
    result = optimize(text, Options(target=replace(load_target("avx2"), **weights), threads=threads, rules=rules))
    assert all(
        choice.message.endswith(("proven", "better")) and "unproven" not in choice.message for choice in result.choices
    )
    assert optimize(text, replay=result.schedules).text == result.text
    return result.text, "; ".join(entry.schedule for entry in result.schedules.entries)


def product(size, inner="0 to {}", element="f64"):
    array = f"memref<{size}x{size}x{element}>"
    body = re.sub("%j = 0 to 12", f"%j = {inner.format(size)}", MATMUL).replace("0 to 12", f"0 to {size}")
    return body.replace("memref<12x12xf32>", array).replace("f32", element)


def test_one_loop_becomes_parallel():
    assert forks(applied(MATMUL, "parallelize(i)")) == ["p"]
    assert forks(applied(MATMUL, "parallelize(j)")) == ["fp"]
    assert forks(applied(MATMUL, "tile(j, 8, i); parallelize(j:tile); unroll-and-jam(i, 5)")) == ["p"]


def test_the_other_loops_become_sequential():
    nest = kernel("""scf.parallel (%i, %j) = (%c0, %c0) to (%c12, %c12) step (%c1, %c1) {
      memref.store %x, %A[%i, %j]
      scf.reduce
    }""")
    assert outline(applied(nest, "parallelize(i)")) == "<[S]>"
    assert outline(applied(nest, "parallelize(j)")) == "[<S>]"
    assert outline(applied(nest, "parallelize(i); parallelize(j)")) == "<[S]>"
    assert outline(applied(nest, "parallelize(i, 1)")) == "[[S]]"


def test_threads_can_take_turns():
    after = applied(filled(columns="0 to affine_map<(i) -> (i)>(%i)"), "parallelize(i, 3)")
    assert outline(after) == "<[[S]]>" and "(0) to (3)" in after


def test_a_wavefront_needs_its_lag():
    assert forks(applied(shifted(-1, 0), "parallelize(i, j, 1)")) == ["fp"]
    assert "a lag of 1 would not" in refusal(shifted(-1, 1), "parallelize(i, j, 1)")
    applied(shifted(-1, 1), "parallelize(i, j, 2)")


def test_the_wavefronts_of_a_parallel_loop_come_in_order():
    nest = kernel("""scf.parallel (%i) = (%c0) to (%c12) step (%c1) {
      scf.for %j = %c0 to %c12 step %c1 { memref.store %x, %A[%i] }
      scf.reduce
    }""")
    assert forks(applied(nest, "parallelize(i, j, 1)")) == ["fp"]


def test_a_narrow_index_counts_in_an_index():
    nest = kernel(
        """scf.for %i = %a to %b step %t : i32 {
          %k = arith.index_cast %i : i32 to index
          memref.store %x, %A[%k]
        }""",
        a="i32",
        b="i32",
    ).replace("scf.for", "%t = arith.constant 2 : i32\nscf.for")
    assert len(named(applied(nest, "parallelize(i)"), "scf.parallel")) == 1


def test_a_fork_from_a_loaded_index_is_proven():
    nest = kernel(
        """scf.for %i = %c0 to %c12 step %c1 {
          %first = memref.load %P[%i] : memref<12xindex>
          scf.for %j = %first to %c12 step %c1 { memref.store %x, %A[%i, %j] }
        }""",
        P="memref<12xindex>",
    )
    (choice,) = optimize(nest, schedule="parallelize(j)").choices
    assert choice.message.endswith(", proven")


def test_what_iterations_share_is_refused():
    assert "the store at line" in refusal(MATMUL, "parallelize(k)")
    assert "threads would have to share it" in refusal(parallel_sum(), "parallelize(i)")
    assert "may do anything" in refusal(kernel("affine.for %i = 0 to 9 { use(%i) }"), "parallelize(i)")


def test_each_thread_has_its_own_local_array():
    nest = kernel("""affine.for %i = 0 to 12 {
      %T = memref.alloca() : memref<40xf32>
      affine.for %j = 0 to 40 {
        %a = affine.load %A[%i, %j mod 12]
        affine.store %a, %T[%j] : memref<40xf32>
      }
      affine.for %j = 0 to 12 {
        %t = affine.load %T[39 - %j] : memref<40xf32>
        affine.store %t, %B[%i, %j]
      }
    }""")
    (loop,) = named(applied(nest, "parallelize(i)"), "affine.parallel")
    assert [op.name for op in loop.walk() if "alloc" in op.name] == ["memref.alloc", "memref.dealloc"]


def test_a_large_nest_forks_once_and_a_small_one_not_at_all():
    assert set(forks(threaded(product(400))[0])) == {"p"}
    assert forks(threaded(MATMUL)[0]) == []
    assert "parallelize" not in threaded(product(400), fork_cycles=1e9)[1]


def test_a_small_parallel_loop_stays_on_one_core_and_its_sum_keeps_its_bits():
    text, schedule = threaded(parallel_sum())
    assert (schedule, forks(text)) == ("parallelize(i, 1)", [])
    assert verify(parallel_sum(), text, examples=10, native=False).equivalent


def test_the_rows_of_a_triangle_are_dealt_out():
    nest = filled("0 to 3000", "0 to affine_map<(i) -> (i)>(%i)", A="memref<3000x3000xf32>")
    nest = nest.replace(
        "affine.store %x",
        "%v = affine.load %A[%i, %j] : memref<3000x3000xf32>\n%e = math.exp %v : f32\naffine.store %e",
    )
    assert threaded(nest, threads=4)[1] == "parallelize(i, 4)"


def test_a_mark_on_a_remainder_does_not_displace_the_one_that_matters():
    triangle = product(420, inner="0 to affine_map<(i) -> (i + 1)>(%i)").replace("%B[%k, %j]", "%B[%j, %k]")
    text, schedule = threaded(triangle, rules=["unroll-and-jam", "interchange", "vectorize", "parallelize"])
    assert "parallelize(i, 2)" in schedule and forks(text)[0] == "p"


@pytest.mark.parametrize("count", ["20", "%m"])
def test_steps_of_a_sweep_in_place_trail_each_other(count):
    text, schedule = threaded(sweep(1, "1 to 999", "1 to 999", count).replace("12x", "1000x"))
    assert forks(text) == ["fp"] and "skew(i" in schedule and "vectorize(i" in schedule


def test_steps_of_an_unknown_number_are_shared_even_if_they_are_few():
    grid = steps("%m", "1 to 39999999").replace("12x", "40000000x")
    text, schedule = threaded(grid)
    assert forks(text) == ["fp"] and int(re.search(r"skew-tile\(t, \d+, (\d+)", schedule)[1]) <= 8


COLUMNS = kernel(
    """affine.for %i = 0 to 1000 { affine.for %j = 0 to 1000 {
      %a = affine.load %A[%i, %j]
      %b = affine.load %B[%j]
      %sum = arith.addf %a, %b : f32
      affine.store %sum, %B[%j]
    } }""",
    A="memref<1000x1000xf32>",
    B="memref<1000xf32>",
)


def test_an_inner_loop_comes_outside_unless_moving_its_data_costs_more():
    text, schedule = threaded(COLUMNS, transfer_cycles=0)
    assert forks(text) == ["p"] and "parallelize(j:tile)" in schedule
    assert forks(threaded(COLUMNS, transfer_cycles=30)[0]) == []


def test_threads_that_share_one_memory_gain_nothing_from_it():
    huge = COLUMNS.replace("1000x1000", "100000x1000").replace("%i = 0 to 1000", "%i = 0 to 100000")
    assert forks(threaded(huge, memory_threads=2)[0]) == ["p"]
    assert forks(threaded(huge, memory_threads=1)[0]) == []


WINDOW = kernel(
    """scf.parallel (%i, %j) = (%c0, %c0) to (%c200, %c256) step (%c1, %c1) {
      scf.for %k = %c0 to %c300 step %c1 {
        %a = memref.load %A[%i, %k]
        %b = memref.load %B[%k, %j]
        %c = memref.load %C[%i, %j]
        %product = arith.mulf %a, %b : f32
        %sum = arith.addf %c, %product : f32
        memref.store %sum, %C[%i, %j]
      }
      scf.reduce
    }""",
    A="memref<200x300xf32>",
    B="memref<300x256xf32>",
    C="memref<200x256xf32>",
)


@pytest.mark.parametrize("rules", [None, ["interchange"], ["interchange", "tile", "vectorize"]])
@pytest.mark.parametrize("rows", [200, 1])
def test_by_default_parallel_loops_stay_as_coarse_as_they_were(rules, rows):
    nest = WINDOW.replace("constant 200 ", f"constant {rows} ")
    found = forks(optimize(nest, Options(target="avx2", rules=rules)).text)
    assert found and set(found) <= ({"p"} if rows > 1 else {"p", "fp"})
    assert "parallelize" not in optimize(nest, Options(target="avx2")).schedules.dumps()


def test_a_nest_that_threads_already_run_forks_no_further():
    inside = (
        product(400).replace("affine.for %i", "scf.forall (%t) in (2) {\naffine.for %i").replace("return", "}\nreturn")
    )
    assert "parallelize" not in threaded(inside)[1]


@pytest.mark.parametrize("threads", ["0", "5000"])
def test_the_number_of_threads_is_checked(tmp_path, threads):
    assert "from 1 to 1024" in failure("opt", saved(tmp_path, MATMUL), "--threads", threads)


def test_threads_that_keep_writing_one_cache_line_pay_for_it():
    def transfers(columns, schedule):
        options = Options(target="avx2", threads=2)
        found = demands(product(columns), f"tile(j, 208, i); parallelize(j:tile); {schedule}", options)
        return sum(demand.transfers for demand in found)

    # With k outside j, each row of the result is written again for each k. Rows of 416 end with a line.
    assert transfers(410, "interchange(j, k)") > 10 * transfers(410, "vectorize(j, 4, 2)")
    assert transfers(416, "interchange(j, k)") < 2 * transfers(416, "vectorize(j, 4, 2)")
