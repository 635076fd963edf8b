import json
import os
from pathlib import Path

import pytest
from egglog import bindings

from eqloop import optimize
from eqloop.driver import variant_files
from tests.commands import MATMUL, SMOOTH, counting_nest, failure, output, run, saved

FOUR = "--rules=unroll,cleanup-split,parallel-unroll,coalesce"


@pytest.fixture
def small(tmp_path):
    return saved(tmp_path, counting_nest(6, 4))


def listed(*words):
    return json.loads(output("explore", *words, "--json"))["nests"]


def test_the_table_has_the_count_the_cheapest_and_the_original(small):
    (nest,) = listed(small, FOUR, "--all")
    heading, columns, *rows = output("explore", small, FOUR, "--limit=3").splitlines()
    assert heading == f"nest in @f, line 2: {nest['count']} variants; the 3 cheapest"
    assert columns.split() == ["#", "cost", "speed-up", "size", "schedule"]
    assert [row.split(None, 4)[4] for row in rows[:3]] == [variant["schedule"] for variant in nest["variants"][:3]]
    assert sum(row.endswith("original") for row in rows) == 1


@pytest.mark.parametrize(("objective", "key"), [("speed", "cost"), ("size", "size")])
def test_variants_come_in_order(small, objective, key):
    (nest,) = listed(small, FOUR, "--all", "--objective", objective)
    figures = [variant[key] for variant in nest["variants"]]
    assert figures == sorted(figures) and len(figures) == nest["count"] > 10


def test_the_smallest_listed_is_no_larger_than_the_original():
    (nest,) = listed(MATMUL, "--objective=size", "--limit=2")
    assert nest["variants"][0]["size"] <= nest["original"]["size"]


def test_a_sample_depends_only_on_its_seed(small):
    first, again, other = (listed(small, FOUR, "--sample=5", f"--seed={seed}")[0]["variants"] for seed in (1, 1, 2))
    assert first == again != other
    assert len({variant["schedule"] for variant in first}) == 5


def test_the_front_is_what_nothing_beats(small):
    points = {(x["cost"], x["size"]) for x in listed(small, FOUR, "--all")[0]["variants"]}
    unbeaten = [p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)]
    assert [(x["cost"], x["size"]) for x in listed(small, FOUR, "--pareto")[0]["variants"]] == sorted(unbeaten)


@pytest.mark.parametrize("selection", ["--all", "--limit=1000", "--sample=1000"])
def test_max_growth_leaves_out_just_the_large_variants(small, selection):
    (whole,), (nest,) = listed(small, FOUR, "--all"), listed(small, FOUR, selection, "--max-growth=4")
    fitting = {x["schedule"] for x in whole["variants"] if x["size"] <= 4 * whole["original"]["size"]}
    assert {x["schedule"] for x in nest["variants"]} == fitting
    assert 1 < len(fitting) < nest["count"] and "not listed" in nest["notes"][0]


def test_it_says_when_the_space_is_not_whole(small):
    assert "note:" not in output("explore", small, FOUR)
    assert "the space is limited" in output("explore", small)
    (nest,) = listed(small, FOUR, "--node-limit=60")
    assert not nest["complete"] and "stopped at the node limit" in nest["notes"][0]


def test_loops_in_no_nest_get_their_remarks(tmp_path):
    path = saved(tmp_path, counting_nest(4).replace("  }", "  } {mapping = []}"))
    status, out, err = run("explore", path)
    assert (status, out) == (0, "the file has no loop nest\n")
    assert err.startswith(f"{path}:2:3: remark: loop left alone: its 'mapping'")


def test_each_emitted_file_is_what_its_schedule_gives(tmp_path):
    nests = listed(SMOOTH, "--sample=4", "--emit", tmp_path / "new" / "folder")
    assert len(os.listdir(tmp_path / "new" / "folder")) == 8
    for number, nest in enumerate(nests, 1):
        for variant in nest["variants"]:
            scheduled = optimize(SMOOTH.read_text(), schedule=variant["schedule"], nest=str(number))
            assert Path(variant["file"]).read_text() == scheduled.text


def test_no_output_replaces_the_input(small, tmp_path):
    before = small.read_text()
    output("explore", small, FOUR, "--limit=2", "--emit", tmp_path)
    (tmp_path / "in.nest1.2.mlir").unlink()
    (tmp_path / "in.nest1.2.mlir").symlink_to(small)
    for option, path in [("--emit", tmp_path), ("--html", small), ("--dump-egg", small), ("--dump-egraph", small)]:
        assert "will not write" in failure("explore", small, FOUR, "--limit=2", option, path)
    assert "cannot make the folder" in failure("explore", small, FOUR, "--emit", small)
    assert small.read_text() == before


def test_absurd_listings_are_refused(tmp_path, small, monkeypatch):
    deep = saved(tmp_path, counting_nest(*"nmpnm"), "deep.mlir")
    assert "the limit is 20,000" in failure("explore", deep, FOUR, "--all")
    assert "the limit is 10,000" in failure("explore", deep, FOUR, "--limit=10001", "--emit", tmp_path / "out")
    monkeypatch.setattr(variant_files, "MOST_BYTES", 100)
    assert "MiB; the limit is" in failure("explore", small, FOUR, "--emit", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--factors=0"], "must be positive"),
        (["--factors=two"], "whole numbers"),
        (["--limit=-1"], "negative"),
        (["--seed=1"], "needs --sample"),
        (["--node-limit=0"], "must be positive"),
        (["--rules=unrol"], "the rules are buffered-fission, cleanup-split,"),
        (["--dump-egg=-"], "nest 2 is @smooth:2 (line 20)"),
    ],
)
def test_bad_options(words, message):
    assert message in failure("explore", SMOOTH, *words)


def test_the_dumps_hold_the_e_graph_that_was_searched(small, tmp_path):
    output("explore", small, FOUR, "--dump-egg", tmp_path / "nest.egg", "--dump-egraph", tmp_path / "nest.json")
    fresh = bindings.EGraph()
    *_, sizes = fresh.run_program(*fresh.parse_program(f'(include "{tmp_path / "nest.egg"}")'))
    nodes = json.loads((tmp_path / "nest.json").read_text())["nodes"]
    assert all(child in nodes for node in nodes.values() for child in node["children"])
    assert sum(node["op"].startswith("By(") for node in nodes.values()) == dict(sizes.sizes)["By"] > 0


def test_a_large_variant_s_size_is_a_marked_estimate_until_it_is_emitted(tmp_path, monkeypatch):
    monkeypatch.setattr("eqloop.search.variant.MOST_COUNTED_OPS", 30)
    words = MATMUL, FOUR, "--sample=6", "--target=avx2"
    quick, counted = (listed(*words, *more)[0]["variants"] for more in ([], ["--emit", tmp_path]))
    assert {x["size_is_exact"] for x in quick} == {True, False} and all(x["size_is_exact"] for x in counted)
    for guess, truth in zip(quick, counted, strict=True):
        slack = 1 if guess["size_is_exact"] else 4
        assert truth["size"] / slack <= guess["size"] <= truth["size"] * slack
    assert output("explore", *words).count("~") == sum(not x["size_is_exact"] for x in quick)
