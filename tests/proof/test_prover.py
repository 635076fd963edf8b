"""Wrong terms, made by rules that ask for nothing, and what the prover says of them."""

import json

import pytest

from eqloop import EqloopError, Options, Source, explore, optimize, verify
from eqloop.analysis import isl
from eqloop.analysis.iterations import NotAffineError
from tests.commands import MATMUL, counting_nest, output, run, saved
from tests.rules.applying import filled, kernel, parallel_sum, shifted

LOOP = "(= loop (For name v (Range first count step) (Open) body))"
NEST = f"{LOOP} (= body (For inner w range (Open) rest))"
PARTS = f"{LOOP} (= body (Seq ahead behind))"
BACKWARDS = """(For name (Pieces v) (Range (Num 0) count (Num 1)) (Done)
  (Let v (Add first (Mul (Sub (Sub count (Num 1)) (Val (Pieces v))) step)) body))"""
SWAPPED = "(For inner w range (Done) (For name v (Range first count step) (Done) rest))"


def over(first="first", count="count", step="step", body="body"):
    return f"(For name v (Range {first} {count} {step}) (Done) {body})"


def rule(term, pattern=LOOP):
    return Source(f'(rule ({pattern}) ((union loop {term})) :name "mine")', "mine.egg")


def proof(text, term, pattern=LOOP):
    (variants,) = explore(text, Options(target="scalar", load=[rule(term, pattern)], rules=["mine"]))
    return next(variant for variant in variants if variant.schedule == "mine(i)").proof


def copy(source, target, range_="0 to %n"):
    return kernel(f"affine.for %i = {range_} {{\n%v = affine.load {source}\naffine.store %v, {target}\n}}")


SCALED = kernel("""affine.for %i = 0 to 9 {
  %a = affine.load %A[%i, 0]
  affine.for %j = 0 to 9 { affine.store %a, %B[%i, %j] }
}""")
BLOCKS = "(For name (Blocks v) (Range first (Div count (Num 4)) (Mul step (Num 4))) (Done) ({} v (Range (Val (Blocks v)) (Num 4) step) {} body))"  # noqa: E501
FLAT = "(For name (Flat v w) (Range (Num 0) (Num 60) (Num 1)) (Done) rest)"
DIVIDING = kernel(
    """affine.for %i = 0 to min affine_map<()[n] -> (n, 4)>()[%n] {
      %a = affine.load %A[%i]
      %q = arith.divsi %a, %a : i32
      affine.store %q, %A[%i]
    }""",
    A="memref<12xi32>",
)
LANES = f"(Apart {BLOCKS.format('Vector', 4)})"


@pytest.mark.parametrize(
    ("text", "term", "pattern", "reason"),
    [
        (counting_nest("n"), BLOCKS.format("Unrolled", ""), LOOP, "(%i = 0) would never run, when %n is 1"),
        (counting_nest(1000), over(count="(Num 999)"), LOOP, "(%i = 999) would never run"),
        (counting_nest("n"), over(count="(Add count (Num 1))"), LOOP, "the source has no such iteration"),
        (counting_nest(3), f"(Seq {over()} (Let v first body))", LOOP, "(%i = 0) would run twice"),
        (counting_nest(3), "(Unrolled v (Range first count (Num 0)) body)", LOOP, "would run twice"),
        (counting_nest(3), over("(Num 2)", step="(Num -1)"), LOOP, "the step of %i would not be positive"),
        (copy("%A[%i]", "%B[%i]", "0 to %n step 2"), over(step="(Num 1)"), LOOP, "would never run"),
        (
            counting_nest("n"),
            over(count="(Sub count (Num 1))"),
            LOOP,
            "the count of %i would be negative, when %n is 0",
        ),
        (filled(columns="0 to 5"), FLAT, NEST, "%j is not known to cover whole rows"),
        (counting_nest(4), LANES, LOOP, "has no vector form"),
        (DIVIDING, "(Apart (Vector v (Range first count step) 4 body))", LOOP, "divsi"),
        (counting_nest(3), "(Nothing)", LOOP, "would never run"),
        (counting_nest(3), BACKWARDS, LOOP, "(%i = 0) must run ahead of line 3 at (%i = 1)"),
        (copy("%A[%i]", "%A[%i + 1]"), f"(Apart {BACKWARDS})", LOOP, "must run ahead of"),
        (copy("%A[%i]", "%B[%i]"), BACKWARDS, LOOP, "may touch"),
        (shifted(-1, 1), f"(Apart {SWAPPED})", NEST, "(%i = 1, %j = 2) must run ahead of line 3 at (%i = 2, %j = 1)"),
        (copy("%A[%i]", "%A[%i + 3]", "0 to 8"), LANES, LOOP, "lanes of one vector"),
        (shifted(-1, 1), "(Apart (Jammed v (Range first count step) body))", LOOP, "must run ahead of"),
        (SCALED, f"(Apart (Seq {over(body='ahead')} {over(body='behind')}))", PARTS, "%a would be used outside"),
        (filled(columns="0 to affine_map<(i) -> (i)>(%i)"), f"(Apart {SWAPPED})", NEST, "outside"),
        (parallel_sum(), f"(Seq (Let v first body) {over('(Num 1)', '(Num 5)')})", LOOP, "must keep its order"),
    ],
)
def test_a_wrong_term_is_refuted(text, term, pattern, reason):
    found = proof(text, term, pattern)
    assert found.status == "refuted" and reason in found.reason, found


@pytest.mark.parametrize(
    ("text", "term", "pattern"),
    [
        (counting_nest(12), BLOCKS.format("Unrolled", ""), LOOP),
        (copy("%A[%i]", "%B[%i]"), f"(Apart {BACKWARDS})", LOOP),
        (shifted(-1, -1), f"(Apart {SWAPPED})", NEST),
        (copy("%A[%i]", "%A[%i + 4]", "0 to 8"), LANES, LOOP),
        (copy("%A[%i + 1]", "%A[%i]", "0 to 8"), LANES, LOOP),
    ],
)
def test_a_right_term_is_proven_and_runs_right(text, term, pattern):
    assert proof(text, term, pattern).status == "proven"
    assert verify(text, optimize(text, Options(load=[rule(term, pattern)]), schedule="mine(i)").text).equivalent


@pytest.mark.parametrize(
    ("text", "schedule"),
    [
        (kernel("scf.for %i = %lo to %n step %s { use(%i) }"), "cleanup-split(i, 4); unroll(i, 4)"),
        (counting_nest("n", "m"), "coalesce(i, j); cleanup-split(i*j, 3); unroll(i*j, 3)"),
        (counting_nest("n", "m", "p"), "coalesce(i, j, k); cleanup-split(i*j*k, 3)"),
        (filled("affine_map<()[s] -> (s mod 4)>()[%lo] to 6", "0 to %m"), "coalesce(i, j); cleanup-split(i*j, 3)"),
        (filled("0 to %n", "0 to %m"), "tile(j, 32, i); unroll-and-jam(i, 6); vectorize(j, 8, 2)"),
    ],
)
def test_run_time_sizes_and_steps_are_covered(text, schedule):
    assert optimize(text, schedule=schedule).choices[0].message.endswith("), proven")


def test_the_limit_on_work_holds_again_after_a_refutation_is_worded(monkeypatch):
    monkeypatch.setattr(isl, "MOST_OPERATIONS", 1)
    pairs = isl.parse("[n] -> { [i] -> [j] : 0 <= i < j < n and (i + j) mod 3 = 0 }")
    with pytest.raises(NotAffineError, match="limit on work"), isl.limited():
        with isl.unlimited():
            assert not pairs.lexmin().is_empty()
        pairs.lexmax()


def test_a_refuted_schedule_is_an_error():
    with pytest.raises(EqloopError, match=r"'mine\(i\)' is refuted: .*\(%i = 0\) must run ahead of .*\(%i = 1\)"):
        optimize(counting_nest(3), Options(load=[rule(BACKWARDS)]), schedule="mine(i)")


def test_the_search_passes_over_a_refuted_variant_and_keeps_the_best_of_the_rest():
    text, cheating = MATMUL.read_text(), Options(target="avx2", load=[rule("(Nothing)")])
    done = optimize(text, cheating)
    assert done.text == optimize(text, Options(target="avx2")).text
    assert [remark.message.partition(": ")[0] for remark in done.remarks] == ["passed over 'mine(i)', which is refuted"]


def test_explore_says_so_and_writes_no_refuted_variant(tmp_path):
    words = saved(tmp_path, counting_nest(3)), "--load", saved(tmp_path, rule("(Nothing)").text, "mine.egg")
    assert "number 1 is refuted" in output("explore", *words, "--rules", "mine")
    (nest,) = json.loads(output("explore", *words, "--rules", "mine", "--json", "--emit", tmp_path / "all"))["nests"]
    assert [(x["proof"]["status"], "file" in x) for x in nest["variants"]] == [("refuted", False), ("proven", True)]


def test_an_unproven_variant_is_written_unless_a_proof_is_required(tmp_path):
    """The rule is right, but isl cannot divide by a number that it does not know."""
    unclear = rule(over(count="(Div (Mul count (Max count (Num 1))) (Max count (Num 1)))"))
    words = "opt", saved(tmp_path, text := counting_nest("n")), "--load", saved(tmp_path, unclear.text, "mine.egg")
    written = run(*words, "--schedule", "mine(i)", "--remarks")
    assert written.out != text and "mine(i), unproven: a divisor is not a positive constant" in written.err
    kept = run(*words, "--schedule", "mine(i)", "--require-proof")
    assert (kept.status, kept.out) == (0, text) and "nest left alone: the schedule 'mine(i)' is unproven" in kept.err


FORKED = "(Apart (For name v (Range first count step) (Forked) body))"
INTEGER_SUM = kernel(
    """affine.for %i = 0 to 9 {
      %a = affine.load %A[%i]
      %b = affine.load %B[0]
      %sum = arith.addi %a, %b : i32
      affine.store %sum, %B[0]
    }""",
    A="memref<9xi32>",
    B="memref<1xi32>",
)


@pytest.mark.parametrize(
    ("text", "term", "reason"),
    [
        (shifted(-1, 0), FORKED, "would race on different threads"),
        (INTEGER_SUM, FORKED, "would race on different threads"),
        (copy("%A[%i]", "%B[%i]"), FORKED.removeprefix("(Apart ")[:-1], "would race on different threads"),
        (parallel_sum(), FORKED, "threads would have to share it"),
    ],
)
def test_a_race_is_refuted(text, term, reason):
    assert proof(shifted(0, -1), term).status == "proven"
    found = proof(text, term)
    assert found.status == "refuted" and reason in found.reason
