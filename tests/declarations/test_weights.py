"""Op counts, critical paths, and the best variant under limits on users' weights."""

import json
from collections import Counter

import pytest

from eqloop import EqloopError, Options, Source, explore, optimize, parse
from tests.commands import ROOT, failure, output
from tests.rules.applying import MATMUL, TRIANGLE, kernel

FILTER, DSP = ROOT / "examples/hardware/filter.mlir", ROOT / "examples/hardware/dsp.toml"
ON_HARDWARE = ["--target=hardware", "--declare", DSP, "--assume-no-alias"]
FLOATS = Source("""
[ops."arith.mulf"]
latency = 5
weights = { multipliers = 1, area = 10 }
[ops."arith.addf"]
latency = 2
weights = { area = 4 }
[ops."affine.store"]
weights = { area = 1.5 }
""")
DECLARED = [FLOATS, Source(DSP.read_text())]
UNROLLING = ["unroll", "cleanup-split", "unroll-and-jam"]
TWO_SWEEPS = kernel("""affine.for %i = 0 to 7 {
  affine.for %j = 0 to 11 {
    %a = affine.load %A[%i, %j]
    %p = arith.mulf %a, %x : f32
    affine.store %p, %B[%i, %j]
  }
  affine.for %j = 1 to %n {
    %b = affine.load %B[%i, %j - 1]
    %q = arith.mulf %b, %b : f32
    %r = arith.addf %q, %x : f32
    affine.store %r, %B[%i, %j]
  }
}""")
NESTS = [
    pytest.param(MATMUL.replace("%i = 0 to 12", "%i = 0 to 7"), {"rules": UNROLLING, "factors": [2, 5]}, id="product"),
    pytest.param(TWO_SWEEPS, {"rules": [*UNROLLING, "fission"], "factors": [2, 3]}, id="sweeps"),
    pytest.param(FILTER.read_text(), {"factors": [2, 3, 5, 8]}, id="filter"),
]


def options(target="hardware", **more):
    return Options(target=target, declare=DECLARED, assume_no_alias=True, **more)


def variant(text, schedule, **more):
    (variants,) = explore(text, options(**more))
    return next(x for x in variants if x.schedule == schedule)


@pytest.mark.parametrize("target", ["hardware", "avx2"])
@pytest.mark.parametrize(("text", "space"), NESTS)
def test_the_constrained_optimum_is_that_of_brute_force(text, space, target):
    (variants,) = explore(text, options(target, **space))
    every = [(x.cost, x.weights) for x in variants.sample(variants.total)]
    assert 50 < len(every) == variants.total

    for limits in (
        {"multipliers": 3},
        {"multipliers": 16},
        {"multipliers": 9, "area": 130 if "dsp" not in text else 900},
    ):
        least = min(cost for cost, weights in every if all(weights[name] <= most for name, most in limits.items()))
        (entry,) = optimize(text, options(target, at_most=limits, **space)).schedules.entries
        best = explore(text, options(target, at_most=limits, **space))[0].front()[0]
        assert best.cost == pytest.approx(least) and best.fits
        assert sorted(entry.schedule.split("; ")) == sorted(best.schedule.split("; "))

    areas = sorted({weights["area"] for _, weights in every})
    stairs = {area: min(cost for cost, weights in every if weights["area"] <= area) for area in areas}
    corners = {round(cost, 3): area for area, cost in reversed(stairs.items())}
    assert {round(x.cost, 3): x.weights["area"] for x in variants.front("area")} == corners


@pytest.mark.parametrize(("text", "space"), [*NESTS, pytest.param(TRIANGLE, {}, id="triangle")])
def test_the_emitted_code_has_no_more_ops_than_are_counted(text, space):
    (variants,) = explore(text, options(**space))
    for one in variants.sample(25):
        emitted = Counter(op.name for op in parse(one.text()).walk())
        assert all(emitted[name] <= one.ops[name] for name in ("affine.load", "affine.store", "arith.addf")), one
        assert emitted["arith.mulf"] + emitted["dsp.mul"] <= one.weights["multipliers"], one


def test_a_variant_has_its_counts_and_its_critical_path():
    text = FILTER.read_text()
    original, jammed = variant(text, "original"), variant(text, "unroll-and-jam(i, 4); unroll(k, 2)")
    assert original.ops == {"affine.load": 2, "dsp.mul": 1, "arith.addi": 1, "affine.store": 1}
    assert original.executed_ops["dsp.mul"] == jammed.executed_ops["dsp.mul"] == 256 * 32
    # The eight products share two taps and five samples.
    assert jammed.ops == {"affine.load": 7, "dsp.mul": 8, "arith.addi": 8, "affine.store": 4}
    assert jammed.weights == {"multipliers": 8, "area": 8 * 120 + 8 * 16 + 7 * 20 + 4 * 1.5}
    # A load, a product, the sums and the loop's own cycle; then a store and another such cycle.
    assert original.critical_path == original.cost == 256 * (32 * (2 + 4 + 1 + 1) + 2)
    assert jammed.critical_path == 64 * (16 * (2 + 4 + 2 + 1) + 2)


def test_a_chain_through_memory_stays_a_chain():
    paths = {x: variant(MATMUL, x, rules=["unroll"]).critical_path for x in ("original", "unroll(k, 4)")}
    assert paths == {"original": 12 * (1 + 12 * (1 + 12 * 11)), "unroll(k, 4)": 12 * (1 + 12 * (1 + 3 * (11 + 3 * 2)))}


def test_opt_keeps_within_the_limit():
    assert output("opt", FILTER, *ON_HARDWARE, "--at-most=multipliers=16").count('"dsp.mul"') == 16
    assert "it has 176 area where 20 are allowed" in failure(
        "opt", FILTER, *ON_HARDWARE, "--at-most=area=20", "--at-most=area=900"
    )
    with pytest.raises(EqloopError, match="steers the search"):
        optimize(MATMUL, options(at_most={"area": 30}), schedule="unroll(k, 4)")


def test_explore_shows_the_front_against_a_weight():
    (nest,) = json.loads(output("explore", FILTER, *ON_HARDWARE, "--front=multipliers", "--json"))["nests"]
    multipliers, costs = zip(*((x["weights"]["multipliers"], x["cost"]) for x in nest["variants"]), strict=True)
    assert multipliers == (64, 32, 16, 8, 4, 2, 1) and list(costs) == sorted(costs)
    table = output("explore", FILTER, *ON_HARDWARE, "--at-most=multipliers=4", "--all").splitlines()
    assert table[1].split()[-3:] == ["multipliers", "area", "schedule"]
    assert max(int(row.split()[4]) for row in table[2:] if "note:" not in row) == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["opt", "--at-most=area=3"], "give ops their `weights`"),
        (["opt", *ON_HARDWARE, "--at-most=adders=3"], "the weights are multipliers, area"),
        (["explore", *ON_HARDWARE, "--front=adders"], "no op has a weight named 'adders'"),
        (["opt", *ON_HARDWARE, "--at-most=area=-1"], "0 or more"),
        (["opt", *ON_HARDWARE, "--at-most=area"], "takes NAME=VALUE"),
        (["opt", *ON_HARDWARE, "--at-most=area=9", "--unroll"], "steer the search"),
    ],
)
def test_a_bad_limit_is_an_error(words, message):
    assert message in failure(*words, FILTER)


def test_a_cost_function_is_told_of_a_shortlist():
    seen = []

    def cost(one):
        seen.append(one.schedule)
        return one.critical_path

    (remark,) = optimize(MATMUL, options(rules=UNROLLING, shortlist=50), cost=cost).remarks
    assert len(set(seen)) == 50 and "saw a shortlist of 50 of the " in remark.message
    assert optimize(MATMUL, options(rules=["unroll"]), cost=cost).remarks == []


def test_hardware_gets_no_second_copy_behind_a_check():
    scores = (ROOT / "examples/c/scores.mlir").read_text()
    after = optimize(scores, options(at_most={"multipliers": 5})).text
    assert 1 < after.count("arith.mulf") <= 5


BAND = kernel("""affine.for %i = 0 to 12 {
  affine.for %j = max affine_map<(i) -> (0, i - 3)>(%i) to min affine_map<(i) -> (12, i + 4)>(%i) {
    %a = affine.load %A[%i, %j]
    %p = arith.mulf %a, %x : f32
    affine.store %p, %B[%i, %j]
  }
}""")


@pytest.mark.parametrize("most", [5, 12])
def test_the_cases_of_an_affine_bound_count_towards_a_limit(most):
    limited = options(at_most={"multipliers": most}, rules=UNROLLING, factors=[2, 4])
    assert optimize(BAND, limited).text.count("arith.mulf") <= most
    (variants,) = explore(BAND, limited)
    assert any(x.has_further_cases for x in variants)
    assert variants.front()[0].cost == min(x.cost for x in variants if x.weights["multipliers"] <= most)


def test_a_function_with_a_weight_stays_a_call():
    callee = "func.func @mul(%a: f32, %b: f32) -> f32 {\n%p = arith.mulf %a, %b : f32\nreturn %p : f32\n}"
    text = MATMUL.replace("arith.mulf %a, %b : f32", "func.call @mul(%a, %b) : (f32, f32) -> f32") + callee
    unit = Source('[ops."@mul"]\nweights = { units = 1 }')
    after = optimize(text, Options(target="hardware", declare=[unit], assume_no_alias=True, at_most={"units": 4})).text
    assert after.count("call @mul") == 4


def test_a_limit_that_no_op_counts_towards_gets_a_remark():
    misspelled = Source('[ops."arith.mul"]\nweights = { units = 1 }')
    result = optimize(MATMUL, Options(target="hardware", declare=[misspelled], rules=["unroll"], at_most={"units": 4}))
    assert ["has the weight 'units'" in remark.message for remark in result.remarks] == [True]


def test_joining_loops_costs_their_divisions():
    assert variant(MATMUL, "coalesce(j, k)", rules=["coalesce"]).cost > variant(MATMUL, "original", rules=[]).cost
