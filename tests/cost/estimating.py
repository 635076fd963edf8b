from benchmarks.suite import load_kernels
from eqloop import Variant, parse
from eqloop.driver.sites import Sites
from eqloop.search.automatic import Search
from eqloop.search.schedule import apply_steps, parse_schedule


def text_of(name):
    return load_kernels([name])[0].source.text


def _applied(text, schedule, options):
    facts = Sites.of(parse(text)).all[0].facts(options.style)
    applied = apply_steps(facts, parse_schedule(schedule, options.rulebook), options.rulebook)
    assert not applied.refused
    return Search(facts, options), applied.term


def variant(text, schedule, options):
    return Variant(*_applied(text, schedule, options))


def demands(text, schedule, options):
    search, term = _applied(text, schedule, options)
    return search.pricing.counted(term).demands
