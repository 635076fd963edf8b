"""A built-in rule fires where it is offered, and nowhere else."""

from eqloop import parse
from eqloop.analysis.nest_analysis import Analyses
from eqloop.loops.nests import find_nests
from eqloop.search.egraph import engine_for
from eqloop.search.facts import Facts
from eqloop.search.offers import offer_between, offer_on, offer_whole
from eqloop.search.readback import Tables
from eqloop.search.rulebook import built_in_rules
from tests.commands import counting_nest


def nest(*counts):
    facts = Facts(Analyses().of(find_nests(parse(counting_nest(*counts))).in_source_order[0]))
    return facts, *facts.nest.loops.values()


def taken(facts, *offers):
    engine = engine_for(built_in_rules())
    with engine.saturated(facts, offers):
        tables = Tables(engine.graph)
        return {str(tables.step(*row[:3])) for row in tables.rows("By")}


def test_nothing_fires_unasked():
    assert taken(nest(4, 4)[0]) == set()


def test_an_offer_is_for_one_loop():
    facts, _, j = nest(4, 4)
    assert taken(facts, offer_on("unroll", j, 2)) == {"unroll(j, 2)"}


def test_a_main_loop_takes_its_sources_offers_and_a_remainder_does_not():
    facts, i = nest(11)
    offers = offer_on("cleanup-split", i, 3), offer_on("unroll", i, 3), offer_on("unroll", i, 2)
    assert taken(facts, *offers) == {"cleanup-split(i, 3)", "unroll(i, 3)"}


def test_a_joined_loop_takes_the_offers_of_its_inner_loop():
    facts, i, j = nest(4, 3)
    offers = offer_between("coalesce", i, j), offer_on("unroll", j, 2)
    assert taken(facts, *offers) == {"coalesce(i, j)", "unroll(i*j, 2)"}


def test_only_a_short_loop_is_offered_whole():
    facts, i, j = nest(5, 6)
    assert taken(facts, offer_whole(i, 5), offer_whole(j, 5)) == {"unroll(i, 5)"}
