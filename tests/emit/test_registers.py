"""Jammed copies share their loads, and keep their sums out of memory."""

from eqloop import optimize
from tests.commands import MATMUL as EXAMPLE
from tests.rules.applying import MATMUL, applied, kernel, named, outline


def jammed(text, schedule):
    return applied(text, schedule, assume_no_alias=True)


def loads(op):
    return [inner.operands[0].name for inner in op.walk() if inner.name == "affine.load"]


def test_sums_stay_in_iter_args_and_loads_are_shared():
    after = jammed(MATMUL, "unroll-and-jam(i, 2); unroll-and-jam(j, 3)")
    *_, reduction = named(after, "affine.for")
    assert outline(after) == "[[[]SSSSSS]]"
    assert len(reduction.results) == 6
    assert sorted(loads(reduction)) == ["%A"] * 2 + ["%B"] * 3


def test_vector_sums_do_too():
    *_, reduction = named(jammed(MATMUL, "unroll-and-jam(i, 2); vectorize(j, 4)"), "affine.for")
    assert [result.type for result in reduction.results] == ["vector<4xf32>"] * 2


def test_a_sum_is_not_loaded_ahead_of_a_loop_that_may_be_empty():
    text = MATMUL.replace("%k = 0 to 12", "%k = 0 to %n").replace("@f(", "@f(%n: index, ")
    assert outline(jammed(text, "unroll-and-jam(j, 2)")) == "[[([]SS)]]"


def test_a_sum_that_the_loop_may_read_by_another_subscript_stays_in_memory():
    text = MATMUL.replace("%B[%k, %j]", "%C[%i, %k]")
    assert outline(jammed(text, "unroll-and-jam(i, 2)")) == "[[[SS]]]"


def chain(between=""):
    return kernel(f"""affine.parallel (%i) = (0) to (12) {{
      affine.store %x, %A[%i]
      {between}
      %v = affine.load %A[%i]
      %w = arith.addf %v, %v : f32
      affine.store %w, %A[%i]
    }}""")


def test_a_stored_value_is_forwarded_and_the_dead_store_goes():
    after = jammed(chain(), "parallel-unroll(i, 2)")
    assert outline(after) == "<SS>" and not named(after, "affine.load")


def test_nothing_is_forwarded_past_an_unknown_op():
    after = jammed(chain("use(%i)"), "parallel-unroll(i, 2)")
    assert (len(named(after, "affine.load")), len(named(after, "affine.store"))) == (2, 4)


def test_forwarding_past_a_store_to_another_memref_brings_the_check():
    assert outline(applied(chain("affine.store %x, %B[%i]"), "parallel-unroll(i, 2)")) == "(<SSSS>|<SSS>)"


def test_a_strided_sum_is_carried_as_one_vector():
    *_, reduction = named(jammed(MATMUL, "vectorize(i, 4); unroll-and-jam(j, 2)"), "affine.for")
    assert [result.type for result in reduction.results] == ["vector<4xf32>"] * 2
    assert not [op for op in reduction.walk() if op.name == "vector.extract"]


def test_copies_with_equal_ranges_stay_together_in_a_ragged_loop():
    text = MATMUL.replace("%k = 0 to 12", "%k = affine_map<(i) -> (i)>(%i) to 12")
    assert text != MATMUL
    _, _, fringe, shared = named(jammed(text, "unroll-and-jam(i, 2); unroll-and-jam(j, 3)"), "affine.for")
    assert (len(fringe.results), len(shared.results)) == (3, 6)


def test_copies_share_the_broadcast_of_a_load_that_they_share():
    text = optimize(EXAMPLE.read_text(), schedule="unroll-and-jam(i, 2); vectorize(j, 8, 4)").text
    assert text.count("vector.broadcast") == 2
