"""The fixed modes give the loop structure that MLIR's passes do, and the same run."""

import re

import pytest

from tests.commands import counting_nest, failure, output, run, saved, skeleton, trace
from tests.tools import mlir_opt, needs_mlir

SEQUENTIAL = [
    ((8,), "--unroll", "[SSSS]"),
    ((3, 8), "--unroll-factor 2", "[[SS]]"),
    ((10,), "--unroll-factor 4", "[SSSS][S]"),
    ((9,), "--unroll-factor 4", "[SSSS]S"),
    ((4,), "--unroll-factor 4", "SSSS"),
    ((1,), "--unroll-factor 4", "S"),
    (("n",), "--unroll-factor 3", "[SSS][S]"),
    ((3,), "--unroll-factor 4 --unroll-up-to-factor", "SSS"),
    ((8,), "--unroll-factor 4 --unroll-up-to-factor", "[SSSS]"),
    ((10,), "--unroll-factor 4 --cleanup-unroll", "[SSSS]SS"),
    ((16,), "--unroll-factor 2 --unroll-num-reps 2", "[SSSS]"),
    ((4, 2), "--unroll-factor 2 --unroll-num-reps 2", "[SSSS]"),
    ((2, 3), "--unroll-full", "[SSS]"),
    ((2, 3), "--unroll-factor -1", "[SSS]"),
    ((0,), "--unroll-full", ""),
    ((2, 3), "--unroll-full --unroll-num-reps 2", "SSSSSS"),
    ((2, 9, 3), "--unroll-full --unroll-full-threshold 3", "[SSS][SSS]"),
    ((4, 3, 5), "--unroll-factor 2 --loop-depth 0", "[[[S]][[S]]]"),
    ((3, 4, 5), "--unroll-factor 2 --loop-depth 1", "[[[S][S]]]"),
    ((2, "n", 3), "--coalesce", "[S]"),
    ((2, 4), "--coalesce --unroll-factor 4", "[SSSS]"),
]


def as_scf(text):
    """The same loops, which count from 0 by 1."""
    numbers = dict.fromkeys(["0", "1", *re.findall(r"to (\d+)", text)])
    constants = "".join(f"  %c{number} = arith.constant {number} : index\n" for number in numbers)
    text = re.sub(r"to (\d+)", r"to %c\1", text).replace("{\n", "{\n" + constants, 1)
    return re.sub(r"affine.for (%\w) = 0 to (\S+)", r"scf.for \1 = %c0 to \2 step %c1", text)


@pytest.mark.parametrize("dialect", [str, as_scf], ids=["affine", "scf"])
@pytest.mark.parametrize(("counts", "options", "expected"), SEQUENTIAL, ids=str)
def test_sequential_modes(tmp_path, dialect, counts, options, expected):
    source = dialect(counting_nest(*counts))
    text = output("opt", saved(tmp_path, source), *options.split())
    assert skeleton(text) == expected
    assert ("scf.for" if dialect is str else "affine.for") not in text
    for n in (-1, 2, 7):
        assert trace(text, n, 0, 0) == trace(source, n, 0, 0)


@needs_mlir
@pytest.mark.parametrize(
    ("count", "ours", "theirs"),
    [
        (9, "--unroll", ""),
        (9, "--unroll-factor -1", "unroll-factor=-1"),
        ("n", "--unroll-factor=-1", "unroll-factor=-1"),
        (3, "--unroll-factor -1 --unroll-num-reps 2", "unroll-factor=-1 unroll-num-reps=2"),
        (3, "--unroll-factor -1 --unroll-full-threshold 3", "unroll-factor=-1 unroll-full-threshold=3"),
        (10, "--unroll-factor 4", "unroll-factor=4"),
        ("n", "--unroll-factor 3", "unroll-factor=3"),
        (3, "--unroll-factor 4 --unroll-up-to-factor", "unroll-factor=4 unroll-up-to-factor"),
        # With more than one main iteration, mlir-opt unrolls the main loop too, and eqloop only the cleanup loop.
        (7, "--unroll-factor 5 --cleanup-unroll", "unroll-factor=5 cleanup-unroll"),
        (3, "--unroll-factor 5 --cleanup-unroll", "unroll-factor=5 cleanup-unroll"),
        (16, "--unroll-factor 2 --unroll-num-reps 2", "unroll-factor=2 unroll-num-reps=2"),
    ],
)
def test_mlir_opt_gives_the_same_structure(tmp_path, count, ours, theirs):
    source = counting_nest(5, count)
    expected = mlir_opt(source, f"--pass-pipeline=builtin.module(func.func(affine-loop-unroll{{{theirs}}}))")
    assert skeleton(mlir_opt(output("opt", saved(tmp_path, source), *ours.split()))) == skeleton(expected)


PARALLEL = """func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%c4, %c6) step (%c1, %c1) {
    "test.use"(%i, %j) : (index, index) -> ()
    scf.parallel (%k) = (%c0) to (%n) step (%c1) {
      "test.use"(%i, %j, %k) : (index, index, index) -> ()
    }
  }
  return
}
"""


@pytest.mark.parametrize(
    ("options", "steps", "uses"),
    [
        ("2,3", ["2, 3"], 12),
        ("3", ["1, 3"], 6),
        ("2,1", ["2, 1"], 4),
        ("2 --loop-depth 1", ["1, 1", "2"], 4),
    ],
)
def test_parallel_unrolling(tmp_path, options, steps, uses):
    text = output("opt", saved(tmp_path, PARALLEL), "--parallel-unroll-factors", *options.split())
    found = [re.sub(r"%c(\d+)(_\d+)?", r"\1", step) for step in re.findall(r"step \((.*?)\)", text)]
    assert found[: len(steps)] == steps and text.count("test.use") == uses and "scf.for" not in text
    assert sorted(trace(text, 5)) == sorted(trace(PARALLEL, 5))


def test_annotate_numbers_the_copies(tmp_path):
    text = output("opt", saved(tmp_path, counting_nest(9)), "--unroll-factor=3", "--annotate")
    assert re.findall(r'"test.use".*unrolled_iteration = (\d)', text) == ["0", "1", "2"]


def test_coalescing_finds_each_band(tmp_path):
    source = counting_nest(3, 4, 5, 2).replace("to 5", "to affine_map<(d) -> (d)>(%i)")
    done = run("opt", saved(tmp_path, source), "--coalesce")
    assert skeleton(done.out) == "[[S]]" and "not coalesced with %j: the trip count of %k depends on" in done.err
    assert trace(done.out, 0, 0, 0) == trace(source, 0, 0, 0)


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        (counting_nest(3), "--unroll-factor 4", "trip count of 3 is below the factor"),
        (counting_nest("n"), "--unroll-full", "not a constant"),
        (counting_nest(9), "--unroll-full-threshold 8", "above the threshold"),
        (counting_nest(10**9), "--unroll-full", "past the limit of 100000"),
        (counting_nest(9), "--coalesce", "no loop directly inside"),
        (counting_nest(9), "--parallel-unroll-factors 2", "no parallel loop"),
        (counting_nest(9), "--unroll --loop-depth 1", "no sequential loop at depth 1"),
        (PARALLEL, "--unroll", "no sequential loop"),
        (PARALLEL, "--parallel-unroll-factors 2,2,2", "3 factors for 2 dimensions"),
    ],
    ids=lambda value: value[:30],
)
def test_a_loop_that_a_mode_cannot_take_stays_with_a_remark(tmp_path, source, options, reason):
    status, out, err = run("opt", saved(tmp_path, source), *options.split())
    assert (status, out) == (0, source)
    assert re.search(rf"in.mlir:\d+:3: remark: .*{reason}", err)


def test_a_factor_of_one_changes_nothing_and_says_nothing(tmp_path):
    assert run("opt", saved(tmp_path, counting_nest(1, 5)), "--unroll-factor=1") == (0, counting_nest(1, 5), "")


@pytest.mark.parametrize("option", ["--rules=unroll", "--max-growth=2", "--objective=size", "--schedule=original"])
def test_options_that_a_mode_would_ignore_are_refused(tmp_path, option):
    assert "a fixed mode" in failure("opt", saved(tmp_path, counting_nest(8)), "--unroll", option)
