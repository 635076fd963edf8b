"""A rule fires where a schedule or its own `:try` offers it a step, and nowhere else."""

import pytest

from eqloop import EqloopError, Options, Source, explain, explore, optimize
from eqloop.driver.sites import Sites
from eqloop.egraph.agenda import Agenda
from eqloop.egraph.engine import engine_for
from eqloop.egraph.readback import Tables
from eqloop.egraph.rulebook import built_in_rules
from eqloop.mlir.reader import read
from eqloop.search.automatic import Search
from tests.commands import MATMUL, ROOT, counting_nest
from tests.rules.applying import applied, outline


def steps(counts, rules, factors):
    (variants,) = explore(counting_nest(*counts), Options(target="scalar", rules=rules, factors=factors))
    return {str(step) for variant in variants for step in variant.steps}


def test_nothing_fires_unasked():
    (site,) = Sites.of(read(Source(counting_nest(4, 4)))).all
    search, engine = Search(site.facts(Options().style), Options()), engine_for(built_in_rules())
    with engine.saturated(search.facts, Agenda(rules=built_in_rules().names, suggest=search.suggestions)):
        assert Tables(engine.graph).rows("By") == []


def test_a_main_loop_is_tried_and_a_remainder_is_not():
    found = steps([23], ["cleanup-split", "unroll"], [3, 2])
    assert found >= {"cleanup-split(i, 3)", "unroll(i, 3)"} and not any("rest" in step for step in found)


def test_a_joined_loop_is_tried():
    assert "unroll(i*j, 2)" in steps([4, 3], ["coalesce", "unroll"], [2])


def test_only_a_short_loop_is_tried_whole():
    assert steps([16, 17], ["unroll"], [1]) == {"unroll(i, 16)"}


@pytest.mark.parametrize("target", ["avx2", "avx512"])
@pytest.mark.parametrize("name", ["unroll-and-jam", "vectorize", "pack"])
def test_a_renamed_copy_of_a_rule_gives_the_same_output(name, target):
    copy = Source((ROOT / "rules" / f"{name}.egg").read_text().replace(f'"{name}"', '"a-copy"'), "copy.egg")
    others = [other for other in built_in_rules().names if other != name]
    expected = optimize(MATMUL.read_text(), Options(target=target))
    found = optimize(MATMUL.read_text(), Options(target=target, load=[copy], rules=[*others, "a-copy"]))
    assert f"{name}(" in expected.choices[0].message
    assert found.choices[0].message == expected.choices[0].message.replace(f"{name}(", "a-copy(")
    assert found.text == expected.text


def test_a_loaded_rule_takes_the_place_of_the_built_in_one_of_its_name():
    mine = """(rule ((= loop (For name v (Range first (Num 2) step) (Open) body)))
      ((union loop (Unrolled v (Range first (Num 2) step) body))) :name "fuse")"""
    assert outline(applied(counting_nest(2), "fuse(i)", load=[Source(mine)])) == "SS"


def test_a_users_rule_with_a_factor_is_searched_and_explained():
    options = Options(target="scalar", load=[Source((ROOT / "examples/rules/jam.egg").read_text())], rules=["jam"])
    (found,) = explain(MATMUL.read_text(), options)
    assert {step.rule for step in found.chosen.steps} == {"jam"}
    assert [outcomes[0].status for outcomes in found.loops.values()].count("applied") == len(found.chosen.steps)
    with pytest.raises(EqloopError, match=r"it has the form jam\(LOOP, FACTOR\)"):
        optimize(MATMUL.read_text(), options, schedule="jam(i, j)")
