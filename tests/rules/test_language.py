"""Users' rules: the terms that they can build, and what becomes of a file with a mistake."""

import json
import re

import pytest

from eqloop.mlir.source import Source
from tests.commands import ROOT, counting_nest, failure, output, run, saved
from tests.rules.applying import applied, filled, kernel, outline, refusal

PEEL = ROOT / "examples" / "rules" / "peel.egg"
LOOP = "(For name v (Range first count step) (Open) body)"


def rule(action, name="mine"):
    return f'(rule ((= loop {LOOP})) ({action}) :name "{name}")'


def loading(text):
    return {"load": [Source(text, "my.egg")]}


def schedules(*words):
    (nest,) = json.loads(output("explore", *words, "--all", "--json"))["nests"]
    return {variant["schedule"] for variant in nest["variants"]}


def test_explore_lists_a_loaded_rule_by_itself_and_with_others(tmp_path):
    words = saved(tmp_path, counting_nest(5)), "--load", PEEL
    assert schedules(*words, "--rules", "peel") == {"original", "peel(i)"}
    assert "peel(i); unroll(i, 2)" in schedules(*words, "--rules", "peel,unroll")


def test_opt_takes_a_loaded_rule_where_it_is_cheapest(tmp_path):
    once = "(rewrite (For name v (Range first (Num 1) step) stage body) (Let v first body))"
    words = "opt", saved(tmp_path, kernel("affine.for %i = 0 to 1 { use(%n) }")), "--objective", "size"
    assert outline(output(*words, "--rules", "coalesce")) == "[S]"
    assert outline(output(*words, "--rules", "once", "--load", saved(tmp_path, once, "once.egg"))) == "S"


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_a_schedule_names_a_loaded_rule_and_a_refusal_quotes_its_comment(start, newline):
    options = loading(start + PEEL.read_text().replace("\n", newline))
    assert outline(applied(counting_nest(5), "peel(i)", **options)) == "S[S]"
    assert refusal(counting_nest(0), "peel(i)", **options) == "%i has no first iteration"


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("(Unrolled v (Range first count step) body)", "[S][S]"),
        ("(Apart (Jammed v (Range first count step) body))", "[SS]"),
        ("(Apart (Vector v (Range first count step) 2 body))", "[V]"),
        ("(Seq (Let v first body) (Seq (Nothing) (Let v (Add first step) (Plain body))))", "[S][S]"),
    ],
)
def test_each_kind_of_term_is_emitted(term, expected):
    text = filled(rows="0 to 2").replace("[%i, %j]", "[%j, %i]")
    assert outline(applied(text, "mine(i)", **loading(rule(f"(union loop {term})")))) == expected


def test_a_rule_takes_arguments_from_its_offer():
    text = f"""(rule ((= loop {LOOP}) (Offered "cut" name (Factor k)) (= count (Num n)) (< k n))
      ((union loop (By "cut" name (Factor k) loop (Seq (Unrolled v (Range first (Num k) step) body)
        (For name v (Range (Add first (Mul (Num k) step)) (Num (- n k)) step) (Done) body))))) :name "cut")"""
    assert outline(applied(counting_nest(9), "cut(i, 3)", **loading(text))) == "SSS[S]"


def test_a_rule_file_may_use_names_that_eqloop_has_since_taken():
    text = f"""(relation Leaf (Stmt)) (relation Trails (i64)) (Trails 2)
      (rule ((= loop {LOOP}) (Trails k) (= count (Num k))) ((Leaf loop)))
      (rule ((= loop {LOOP}) (Leaf loop)) ((union loop (Unrolled v (Range first count step) body))) :name "mine")"""
    assert outline(applied(counting_nest(2), "mine(i)", **loading(text))) == "SS"


def test_the_spellings_of_release_0_1_are_read():
    lanes = f"""(rule ((= loop {LOOP}) (Scope v body scope) (Independent scope) (Elementwise scope))
      ((union loop (Apart (Vector v (Range first count step) 4 body)))) :name "mine")"""
    assert outline(applied(filled(columns="0 to 4"), "mine(j)", **loading(lanes))) == "[V]"
    joining = """(rule ((= loop (For name v (Range a n s) (Open) (For inner w (Range b m t) (Open) body))) (Fixed v w))
      ((union loop (For name (Fused v (Range a n s) w (Range b m t)) (Range (Num 0) (Mul n m) (Num 1)) (Done) body)))
      :name "mine")"""
    assert outline(applied(counting_nest(2, 3), "mine(i)", **loading(joining))) == "[S]"


CUT = f'(rule ((= loop {LOOP}) (Offered "cut" name (Factor k))) ((Wanted k)) :name "cut" {{}})'
TWICE = "(rule ((Root s)) ((Wanted 3)))"


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("(rule ((= a b)", r"2:14: error: the file ends before a '\(' is closed"),
        ('(Wanted "3)', "2:9: error: this string is never closed"),
        ("(" * 200 + ")" * 200, "2:102: error: nested deeper than the limit"),
        ('(Trips "\udcff")', "2:8: error: this is not valid UTF-8"),
        ("(run 5)", "2:1: error: a rule file holds only declarations, facts and rules"),
        ("(rule a b)", "2:1: error: expected"),
        ("(rule ((Root s)) ((Wanted 3)) :when ((Wanted 2)))", "2:1: error: expected"),
        ("(rule ((Root s)) ((delete (Root s))))", "2:19: error: a rule may only add terms"),
        ('(Independent (Index "i"))', "2:1: error: a fact cannot be added: .* so delete this"),
        ("(rule ((Independent v w)) ((Wanted 3)))", "2:8: error: Independent takes 1 argument"),
        (CUT.format(":arguments (WIDTH)"), r"2:\d+: error: WIDTH is no kind of argument"),
        (CUT.format(":arguments (INNER)"), r"2:\d+: error: .* it should ask for \(With ...\)"),
        (CUT.format(':try ("soon")'), r"2:\d+: error: a :try begins with its stage"),
        (rule("(union loop (Twice body))"), "2:1: error: egglog: .*Twice"),
        (rule("(union loop (Seq count body))"), "2:1: error: egglog: .*to have type Stmt"),
        (f"{rule('(Wanted 3)')}\n{rule('(Wanted 5)')}", "3:1: error: there is already a rule named 'mine'"),
        (f"{TWICE}\n{rule('(Wanted (/ 1 0))')}", "3:1: error: egglog: .*primitive / failed"),
        (TWICE + "\n" + rule('(panic "no")'), "3:1: error: egglog: Panic: no"),
        (rule("(union loop (Statements 99))"), r"2:1: error: this rule makes \(Statements 99\)"),
        (rule('(union loop (Let v (Trips "q") body))'), "2:1: error: this rule makes a term over %q"),
        (rule("(union loop (Vector v (Range first count step) 0 body))"), "2:1: error: this rule makes a vector of 0"),
    ],
)
def test_a_mistake_is_located(tmp_path, capfd, text, error):
    rules = saved(tmp_path, f"; My rules\n{text}", "my.egg")
    message = failure("opt", saved(tmp_path, counting_nest(4)), "--load", rules)
    assert re.match(f"{re.escape(str(rules))}:{error}", message) and message.endswith("^\n")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("command", ["explore", "check-rules"])
def test_the_other_commands_locate_a_mistake_too(tmp_path, command):
    program = [saved(tmp_path, counting_nest(4)), "--load"] * (command == "explore")
    assert "my.egg:1:1: error: egglog:" in failure(command, *program, saved(tmp_path, "(Twice 1)", "my.egg"))


@pytest.mark.parametrize(
    "text",
    [
        "(rule ((= a (Num n)) (= b (Num m))) ((Num (+ n m)) (Num (- n 1))))",
        rule("(union loop (For name v (Range first count step) (Open) (Seq body (Nothing))))"),
    ],
)
def test_a_rule_that_never_saturates_stops_at_the_node_limit(tmp_path, text):
    words = saved(tmp_path, counting_nest(4)), "--load", saved(tmp_path, text, "my.egg"), "--node-limit", 500
    done = run("opt", *words, "--verify")
    assert done.status == 0 and "the search stopped at the node limit" in done.err
    assert "node limit" in output("explore", *words)
