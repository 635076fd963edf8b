import subprocess
import sys

import pytest

import eqloop
from eqloop.search import variants as variants_module
from tests.commands import counting_nest, skeleton

THREE = eqloop.Options(rules=["unroll", "cleanup-split", "coalesce"])


def test_every_public_name_loads_but_not_before_it_is_used():
    assert all(callable(getattr(eqloop, name)) for name in eqloop.__all__)
    script = "import sys, eqloop.cli.main; print(sorted({'egglog', 'lark', 'numpy', 'rich'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_variants_are_a_lazy_sequence(monkeypatch):
    built, build = [], variants_module.Variant
    monkeypatch.setattr(variants_module, "Variant", lambda *parts: built.append(parts) or build(*parts))
    (variants,) = eqloop.explore(counting_nest(*"nmpnm"), THREE)
    assert len(variants) == variants.total > 100_000
    assert variants[2] is variants[:3][-1] and next(iter(variants)) is variants[0]
    assert len(built) < 10
    with pytest.raises(IndexError):
        variants[variants.total]


def test_a_variant_gives_its_file_and_its_nest():
    (variants,) = eqloop.explore(eqloop.parse(counting_nest(4)), THREE)
    by_schedule = {variant.schedule: variant for variant in variants}
    assert set(by_schedule) == {"original", "unroll(i, 2)", "unroll(i, 4)"} and variants[-1] in by_schedule.values()
    assert by_schedule["original"].text() == counting_nest(4)
    halved = by_schedule["unroll(i, 2)"]
    assert skeleton(halved.text()) == "[SS]" and halved.nest_text() in halved.text()
    assert halved.size == eqloop.parse(halved.text()).operations[0].size - 2
    assert halved.cost == sum(halved.terms)


def test_a_users_cost_function_orders_and_chooses():
    def distance(variant):
        return abs(variant.text().count("test.use") - 6)

    source = counting_nest(3, 4)
    (variants,) = eqloop.explore(source, THREE, cost=distance)
    assert list(map(distance, variants)) == sorted(map(distance, variants))
    assert eqloop.optimize(source, THREE, cost=distance).text.count("test.use") == 6
    assert eqloop.optimize(source, THREE, cost=lambda variant: 0).text == source


def test_a_cost_function_is_not_run_on_a_vast_space():
    (variants,) = eqloop.explore(counting_nest(*"nmpnm"), THREE, cost=lambda variant: variant.size)
    with pytest.raises(eqloop.EqloopError, match="a cost function can order 2,000 variants"):
        variants[0]


def test_errors_carry_their_place():
    with pytest.raises(eqloop.EqloopError) as caught:
        eqloop.optimize(eqloop.Source(counting_nest(4).replace("(%i)", "(%j)"), "mine.mlir"))
    assert str(caught.value.place) == "mine.mlir:3:16"


def test_progress_counts_the_distinct_nests():
    calls, source = [], "".join(counting_nest(n, name=f"f{at}") for at, n in enumerate([4, 5, 4]))
    eqloop.optimize(source, progress=lambda *state: calls.append(state))
    assert calls == [(1, 2), (2, 2)]
