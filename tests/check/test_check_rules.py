import os
import re

import pytest

from eqloop import EqloopError, Options, Source, check_rules, optimize, parse
from eqloop.check.comparison import compare
from eqloop.check.interpreter import Program
from eqloop.check.rules import four_bits
from eqloop.check.rules.campaigns import Campaign, FailingError
from eqloop.check.rules.report import Row
from eqloop.egraph.rulebook import built_in_rules
from tests.commands import ROOT, counting_nest, failure, output, run, saved
from tests.rules.applying import named
from tests.tools import mlir_opt, needs_mlir

PEEL, UNSOUND = (ROOT / "examples" / "rules" / f"{name}.egg" for name in ("peel", "unsound"))
PROGRAMS = int(os.environ.get("EQLOOP_PROGRAMS", 12))


def rows(text):
    """The verdict in each row of the table."""
    return dict(re.findall(r"(?m)^(\S.*?) +(?:\d+ +){4}(\w+)$", text))


def checked(text, **options):
    (row,) = check_rules([Source(text, "mine.egg")], rules=["mine"], examples=300, **options).rows
    return row


def test_the_built_in_rules_pass():
    verdicts = rows(output("check-rules", "--examples", 1000, "--seed", 1))
    assert set(verdicts.values()) == {"ok"}
    assert set(verdicts) > {*built_in_rules().names, "compositions", "analyses", "4-bit loops, run-time bounds"}


def test_a_seed_repeats_its_run():
    first, again, other = (check_rules(rules=["unroll"], examples=60, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_the_sound_example_passes():
    assert rows(output("check-rules", PEEL, "--rules", "peel", "--examples", 300)) == {"peel": "ok"}


def test_the_unsound_example_fails_with_a_small_counterexample_that_repeats(tmp_path):
    done = run("check-rules", UNSOUND, "--rules", "peel-blindly", "--save", tmp_path)
    text = (tmp_path / "peel-blindly.mlir").read_text()
    assert (done.status, rows(done.out)) == (1, {"peel-blindly": "FAILED"}) and text in done.out
    assert sum(1 for _ in parse(text).walk()) <= 10

    options = Options(load=[Source(UNSOUND.read_text())])
    (row,) = check_rules(options.load, rules=["peel-blindly"], seed=2).rows
    found = row.counterexample
    with pytest.raises(EqloopError, match="is refuted"):
        optimize(found.before, options, schedule=found.schedule.partition("  [")[0])
    expected = Program(parse(found.before)).run("nest", found.arguments)
    assert expected.stop is None
    assert compare(expected, Program(parse(found.after)).run("nest", found.arguments, like=expected)) is not None


def test_a_rule_that_never_fires_is_unchecked(tmp_path, monkeypatch):
    monkeypatch.setattr("eqloop.check.rules.checker._BARREN_PROGRAMS", 10)
    never = "(rewrite (For name v (Range first (Num -5) step) stage body) (Nothing))"
    done = run("check-rules", saved(tmp_path, never, "never.egg"), "--rules", "never")
    assert (done.status, rows(done.out)) == (1, {"never": "unchecked"})


def test_rules_about_integers_are_checked_too():
    assert checked("(rewrite (Add a b) (Add b a))").verdict == "ok"
    assert "two integers were made equal" in checked("(rewrite (Max a b) (Min a b))").counterexample.reason


def test_a_reordering_without_the_overlap_check_is_caught():
    jam = "(Jammed v (Range first (Num n) step) body)"
    rule = f"(rewrite (For name v (Range first (Num n) step) (Open) body) {jam} :when ((Jammable v) (> n 1)))"
    (row,) = check_rules([Source(rule, "mine.egg")], rules=["mine"]).rows
    shown = str(row.counterexample)
    assert shown.count(":buffer=0") == 2 or any(x in shown for x in ("memref.subview", "may touch", "%pitch"))


CAPPED = """(rule ((= loop (For name v (Range first (Num n) step) (Open) body)) (> n {0}))
  ((union loop (For name v (Range first (Num {0}) step) (Done) body))) :name "mine")"""


def test_a_rule_that_is_wrong_only_for_long_loops_is_caught():
    assert "would never run" in checked(CAPPED.format(50_000)).counterexample.reason


def test_a_rule_for_neighbouring_loops_is_caught():
    swap = "(rewrite (Seq (For a v x (Open) s) (For b w y (Open) t)) (Seq (For b w y (Done) t) (For a v x (Done) s)))"
    assert checked(swap).verdict == "FAILED"


def test_the_users_own_programs_are_tried(tmp_path):
    rare = """(rule ((= loop (For "row" v (Range first (Num n) step) (Open) body)))
      ((union loop (For "row" v (Range first (Num (- n {})) step) (Done) body))) :name "rare")"""
    program = saved(tmp_path, counting_nest(5).replace("%i", "%row"))
    right, wrong = (
        run("check-rules", saved(tmp_path, rare.format(lost), "rare.egg"), "--rules", "rare", "--on", program)
        for lost in (0, 1)
    )
    assert (right.status, rows(right.out)) == (0, {"rare": "ok"})
    assert (wrong.status, rows(wrong.out)) == (1, {"rare": "FAILED"}) and f"in {program}:2:" in wrong.out


def test_mutants_are_killed():
    verdicts = rows(output("check-rules", PEEL, "--mutate", "--rules", "peel,unroll-and-jam,fission,flatten"))
    assert set(verdicts.values()) == {"killed"}
    assert {"peel without (> n 0)", "unroll-and-jam without (Countable v)"} < set(verdicts)
    assert not any("Allows" in name for name in verdicts)


def test_a_needless_condition_survives(monkeypatch):
    monkeypatch.setattr("eqloop.check.rules.checker._CASES_OF_A_MUTANT", 100)
    same = "(rewrite (For name v range (Open) body) (For name v range (Done) body) :when ((Sequential v)))"
    assert checked(same, mutate=True).verdict == "SURVIVED"


def test_the_four_bit_loops_find_a_count_that_is_rounded_wrongly():
    text = (ROOT / "rules" / "cleanup-split.egg").read_text()
    book = built_in_rules().with_files(
        [Source(text.replace("(Div count (Num k))", "(Div (Add count (Num 1)) (Num k))"))]
    )
    with pytest.raises(FailingError):
        Campaign(Row("wrong"), book, 0).try_schedules(*next(four_bits.with_run_time_bounds()))


@pytest.mark.parametrize(
    ("words", "message"), [(["--rules", "rol"], "no rule is named 'rol'"), (["--examples", 0], "at least 1")]
)
def test_bad_options(words, message):
    assert message in failure("check-rules", *words)


@pytest.fixture(scope="module")
def emitted():
    texts, book = [], built_in_rules()
    mixed, alone = (Campaign(Row(name), book, 0, texts.append) for name in ("compositions", "vectorize"))
    vectorize = next(rule for rule in book.rules if rule.name == "vectorize")
    for _ in range(PROGRAMS):
        mixed.try_compositions()
        for _ in range(3):
            alone.try_rule(vectorize)
    return texts


def test_the_generators_reach_both_kinds_of_shuffle():
    texts, book, kinds = [], built_in_rules(), set()
    campaign = Campaign(Row("vectorize"), book, 0, texts.append)
    while campaign.row.programs < 400 and not kinds >= {"transpose", "pick"}:
        campaign.try_rule(next(rule for rule in book.rules if rule.name == "vectorize"))
        # Only a transpose joins two rows into a longer vector, and only a pick shuffles a row with itself.
        for op in (op for text in texts for op in named(text, "vector.shuffle")):
            joins, repeats = op.results[0].type != op.operands[0].type, op.operands[0] is op.operands[1]
            kinds.add("transpose" if joins else "pick" if repeats else "other")
        texts.clear()
    assert kinds >= {"transpose", "pick"}


@needs_mlir
def test_mlir_opt_accepts_what_is_emitted(emitted):
    assert mlir_opt("// -----\n".join(emitted), "--split-input-file").count("func.func @nest") == len(emitted)
