"""Each term answers to its own cause. The tests compare variants, since the constants may be fitted anew."""

from benchmarks.suite import load_kernels
from eqloop import Options, Variant, parse
from eqloop.cost.estimates import Estimates
from eqloop.driver.selection import Search
from eqloop.driver.sites import Sites
from eqloop.search.schedule import apply_steps, parse_schedule
from eqloop.search.terms import Int
from tests.commands import MATMUL

OPTIONS = Options(target="avx512")


def text_of(name):
    return load_kernels([name])[0].source.text


def terms(text, schedule):
    facts = Sites.of(parse(text)).all[0].facts()
    applied = apply_steps(facts, parse_schedule(schedule, OPTIONS.rulebook), OPTIONS.rulebook)
    assert not applied.refused
    return Variant(Search(facts, OPTIONS), applied.term).terms


def test_jamming_hides_the_latency_of_a_sum():
    assert terms(MATMUL.read_text(), "original").latency > 0
    assert terms(MATMUL.read_text(), "unroll-and-jam(i, 4); vectorize(j, 16, 4)").latency == 0


def test_too_many_sums_spill():
    assert terms(MATMUL.read_text(), "unroll-and-jam(i, 4); vectorize(j, 16, 4)").spills == 0
    assert terms(MATMUL.read_text(), "unroll-and-jam(i, 16); vectorize(j, 16, 4)").spills > 0


def test_a_remainder_beside_its_main_part_needs_registers_too():
    text = MATMUL.read_text().replace("to 192", "to 48")
    assert terms(text, "unroll-and-jam(i, 12); vectorize(j, 16, 2)").spills == 0
    assert terms(text, "unroll-and-jam(i, 12); interchange(j, k); vectorize(j, 16, 2)").spills > 0


def test_a_factor_that_does_not_divide_leaves_a_remainder():
    assert terms(MATMUL.read_text(), "unroll-and-jam(i, 4)").remainders == 0
    assert terms(MATMUL.read_text(), "unroll-and-jam(i, 5)").remainders > 0


def test_walking_down_columns_costs_memory_time():
    assert terms(text_of("sharpen"), "interchange(y, x)").memory > 2 * terms(text_of("sharpen"), "original").memory


def test_storing_to_several_rows_by_turns_is_slower_than_to_one():
    one, several = (terms(text_of("sharpen"), f"{jam}vectorize(x, 16, 1)") for jam in ("", "unroll-and-jam(y, 4);"))
    assert several.total > one.total


def test_fission_pays_for_reading_an_array_twice():
    text = text_of("layer-norm").replace("515", "5150").replace("%mean : f32\n      %10", "%k1 : f32\n      %10")
    text = text.replace("arith.mulf %9, %scale", "arith.mulf %9, %k1")
    cut = Sites.of(parse(text)).all[0].nest.loops["j#3"].runs[0].number
    assert terms(text, f"fission(i, {cut})").memory > 1.1 * terms(text, "original").memory


def test_an_unknown_count_is_guessed_from_the_array():
    (site, *_) = Sites.of(parse(text_of("covariance"))).all
    estimates = Estimates(site.facts().analysis)
    assert 100 < estimates.mean(Int("Trips", ("j",))) <= 200
    assert 150 < estimates.mean(Int("Trips", ("i",))) <= 300
