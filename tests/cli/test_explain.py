"""`explain` and `bounds`."""

import re

import pytest

from eqloop import optimize
from tests.commands import MATMUL, SMOOTH, counting_nest, output, saved

RECURRENCE = """func.func @f(%a: memref<100xf32>) {
  affine.for %i = 1 to 100 {
    affine.for %j = 1 to affine_map<(d) -> (d)>(%i) {
      %x = affine.load %a[%j - 1] : memref<100xf32>
      affine.store %x, %a[%j] : memref<100xf32>
    }
  }
  return
}
"""


def test_explain_tells_of_what_opt_does():
    text = output("explain", MATMUL)
    (entry,) = optimize(MATMUL.read_text()).schedules.entries
    assert f"  chosen:     {entry.schedule}\n" in text
    assert all(word in text for word in ("runner-up:", "saturated", "latency", "size in ops", "loop %k, line 5"))
    assert set(re.findall(r"([\w-]+) +applied", text)) == set(re.findall(r"([\w-]+)\(", entry.schedule))
    assert "pattern does not match" not in text


def test_refusals_are_in_the_terms_of_the_source(tmp_path):
    outer, inner = output("explain", saved(tmp_path, RECURRENCE), "--target=avx2").split("  loop %")[1:]
    assert re.search(r"coalesce +refused +the bound of %j depends on %i", outer)
    reason = re.search(r"vectorize +refused +(.*)", inner)[1]
    assert "store at line 5" in reason and "line 4" in reason


def test_explain_takes_one_nest_and_some_rules():
    text = output("explain", SMOOTH, "--nest=line:21", "--rules=coalesce")
    assert text.startswith("nest in @smooth, line 20\n") and text.count("nest in") == 1
    assert "coalesce" in text and "vectorize" not in text


def test_bounds(tmp_path):
    source = """func.func @f(%n: index, %x: f32) {
      %c3 = arith.constant 3 : index
      %c10 = arith.constant 10 : index
      %r = scf.for %i = %c3 to %c10 step %c3 iter_args(%same = %x) -> f32 {
        affine.for %j = 0 to affine_map<()[n] -> (n * 4)>()[%n] {}
        scf.yield %same : f32
      }
      return
    }"""
    text = output("bounds", saved(tmp_path, source))
    assert "in.mlir:4:12: scf.for %i\n  trip count of %i: 3\n  range of %i: [3, 9], a multiple of 3\n" in text
    assert "%same and %r: equal to the initial value %x" in text
    assert re.search("trip count of %j: unknown.*a multiple of 4", text)


def test_a_variant_that_explain_names_is_a_runner_up(tmp_path):
    path = saved(tmp_path, counting_nest(8))
    text = output("explain", path, "--rules=unroll,cleanup-split")
    assert " legal " in text and "runner-up:  none" not in text
    text = output("explain", path, "--rules=coalesce")
    assert " legal " not in text and "runner-up:  none" in text


@pytest.mark.parametrize(
    "rule",
    [
        # It has an argument of its own, matches only what another step makes, or matches no loop.
        """(rule ((= loop (For name v (Range first count step) (Open) body)) (Offered "mine" name (Factor k)) (= k 8))
                 ((union loop (For name v (Range first count step) (Done) body)))
                 :name "mine" :arguments (FACTOR) :try ("complete" (ListedFactor v k)))""",
        '(rewrite (For name v range (Rest) body) (For name v range (Done) body) :name "mine")',
        '(rule ((= s (Statements run))) ((union s (Apart (Slice 1048577 1048577)))) :name "mine")',
    ],
)
def test_explain_agrees_with_explore_on_a_rule_of_the_user(tmp_path, rule):
    words = saved(tmp_path, counting_nest(9)), "--load", saved(tmp_path, rule, "mine.egg"), "--rules=mine,cleanup-split"
    assert "mine(" in output("explore", *words, "--all")
    assert re.search(r"mine +legal +not chosen; .*mine\(", output("explain", *words))
