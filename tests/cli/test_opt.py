"""The options of automatic `opt`."""

import re
import shlex

import pytest

from eqloop import Modes, explore, optimize, parse
from eqloop.driver import decisions
from tests.commands import MATMUL, SMOOTH, counting_nest, failure, output, run, saved, skeleton
from tests.tools import mlir_opt, needs_mlir


def size(text):
    return sum(op.size for op in parse(text).operations)


def test_remarks_give_the_schedule_that_was_applied():
    done = run("opt", MATMUL, "--remarks", "--target=avx2")
    schedule = re.fullmatch(r".*matmul.mlir:3:3: remark: (.*) \(estimated speed-up [\d.]+\), proven\n", done.err)[1]
    assert output("opt", MATMUL, "--schedule", schedule) == done.out
    assert run("opt", MATMUL, "--target=avx2") == (0, done.out, "")


@pytest.mark.parametrize("growth", [1, 6])
def test_max_growth_bounds_the_nest(growth):
    (variants,) = explore(MATMUL.read_text())
    grown = size(output("opt", MATMUL, "--max-growth", growth)) - size(MATMUL.read_text())
    assert grown <= (growth - 1) * variants.original.size


def test_the_size_objective_never_grows_a_file_and_drops_needless_loops(tmp_path):
    assert size(output("opt", MATMUL, "--objective=size")) <= size(MATMUL.read_text())
    assert skeleton(output("opt", saved(tmp_path, counting_nest(1, 100)), "--objective=size")) == "[S]"


def test_rules_restrict_the_choice():
    remark = run("opt", MATMUL, "--remarks", "--rules=interchange,unroll").err
    assert "remark" in remark and set(re.findall(r"([\w-]+)\(", remark)) <= {"interchange", "unroll"}


def test_the_node_limit_gives_a_remark():
    status, out, err = run("opt", MATMUL, "--node-limit=1")
    assert (status, out) == (0, MATMUL.read_text()) and "stopped at the node limit" in err


@pytest.mark.parametrize("selector", ["2", "@smooth:2", "smooth:2", "line:20", "line:21"])
def test_nest_selects_one(selector):
    done = run("opt", SMOOTH, "--unroll", "--nest", selector, "--remarks")
    assert re.findall(r":(\d+):3: remark", done.err) == ["20"]
    assert done.out.splitlines()[:19] == SMOOTH.read_text().splitlines()[:19]


def test_a_wrong_nest_lists_the_real_ones():
    assert "nest 1 is @smooth:1 (line 10); nest 2 is" in failure("opt", SMOOTH, "--nest=3")


def test_the_output_is_the_same_for_any_number_of_jobs(tmp_path, monkeypatch):
    monkeypatch.setattr(decisions, "_FEWEST_FOR_WORKERS", 2)
    source = "".join(counting_nest(1, count, name=f"f{at}") for at, count in enumerate([20, 30, 20, "n"]))
    alone, shared = (run("opt", saved(tmp_path, source), "--objective=size", "--remarks", "-j", n) for n in (1, 2))
    assert alone == shared and skeleton(alone.out) == "[S]" * 4


def test_a_split_file_goes_on_past_a_bad_chunk(tmp_path):
    good, bad = counting_nest(8), counting_nest(8).replace("(%i)", "(%nope)")
    path = saved(tmp_path, "// -----\n".join([good, bad, good]))
    status, out, err = run("opt", path, "--split-input-file", "--unroll")
    assert status == 1 and "in.mlir:10:16: error: use of undefined value %nope" in err
    first, second, third = out.split("// -----\n")
    assert (skeleton(first), second, third) == ("[SSSS]", bad, first)
    assert "%nope" in failure("opt", path, "--split-input-file", "--unroll", "-o", tmp_path / "out.mlir")
    assert not (tmp_path / "out.mlir").exists()


def test_chunks_have_their_own_aliases(tmp_path):
    chunks = [f"#m = affine_map<() -> ({n})>\n" + counting_nest(9).replace("to 9", "to #m()") for n in (2, 3)]
    path = saved(tmp_path, "// -----\n".join(chunks))
    assert "pass --split-input-file" in failure("opt", path)
    out = output("opt", path, "--split-input-file", "--unroll-full")
    assert list(map(skeleton, out.split("// -----\n"))) == ["SS", "SSS"]


@pytest.mark.parametrize(
    ("marker", "between"),
    [
        ("// ===", "// ===\n"),
        ("// ===", "  // === the second\r\n"),
        ("#####", "#####\n"),
        ("(.*)", "(.*) "),
        ("CUT", "// CUT\n"),
        ("", "// -----\n"),
    ],
)
def test_a_file_splits_at_any_marker(tmp_path, marker, between):
    chunks = [f"#m = affine_map<() -> ({n})>\n" + counting_nest(9).replace("to 9", "to #m()") for n in (2, 3)]
    source = between.join(chunks)
    out = output("opt", f"--split-input-file={marker}", saved(tmp_path, source), "--unroll-full")
    assert list(map(skeleton, out.split(between))) == ["SS", "SSS"]
    assert optimize(source, modes=Modes(unroll_full=True), split_input_file=marker or True).text == out


def test_a_marker_may_end_a_line_and_other_rules_are_comments(tmp_path):
    first = counting_nest(2).replace("  return", "// --------\n  return").rstrip()
    path = saved(tmp_path, f"{first} // -----\n" + counting_nest(2).replace("(%i)", "(%nope)"))
    (error,) = re.findall(r"in.mlir:.*", run("opt", "--split-input-file", path).err)
    assert error == "in.mlir:10:16: error: use of undefined value %nope"


def test_verify_splits_at_the_marker_too(tmp_path):
    path = saved(tmp_path, f"{counting_nest(2)}#####\n{counting_nest(3)}")
    done = run("opt", path, "--split-input-file=#####", "--unroll-full", "--verify")
    assert (done.status, done.err.count("@f: equivalent")) == (0, 2)


ON_MEMREFS = """func.func @f(%x: f32, %a: memref<64xf32>) {
  linalg.fill ins(%x : f32) outs(%a : memref<64xf32>)
  return
}
"""
ON_TENSORS = """func.func @f(%x: f32, %a: tensor<64xf32>) -> tensor<64xf32> {
  %r = linalg.fill ins(%x : f32) outs(%a : tensor<64xf32>) -> tensor<64xf32>
  return %r : tensor<64xf32>
}
"""
ON_ALIASES = "!t = tensor<64xf32> " + ON_TENSORS.replace("tensor<64xf32>", "!t")
LINALG = pytest.mark.parametrize("source", [ON_MEMREFS, ON_TENSORS, ON_ALIASES], ids=["memrefs", "tensors", "aliases"])


@LINALG
def test_linalg_without_loops_gets_a_remark(tmp_path, source):
    path = saved(tmp_path, source)
    status, out, err = run("opt", path)
    assert (status, out) == (0, source) and re.fullmatch(r".*in.mlir:2:\d+: remark: 'linalg.fill' left alone.*\n", err)
    assert ("bufferize" in err) == (source != ON_MEMREFS)
    assert run("opt", path, "--unroll").err == run("explore", path).err == output("explain", path) == err
    assert "linalg" not in run("opt", saved(tmp_path, source + counting_nest(8, name="g"))).err


@needs_mlir
@LINALG
def test_the_advice_on_linalg_gives_loops(source):
    (remark,) = optimize(source).remarks
    options, other = re.search(r"with mlir-opt (.*) \(or (.*)\)", remark.message).groups()
    *ahead, last = shlex.split(options)
    for text in (source, mlir_opt(source, "--mlir-print-op-generic")):
        assert optimize(text).remarks[0].message == remark.message
    for lowering in (last, other):
        assert len(explore(mlir_opt(source, *ahead, lowering))) == 1


def test_verify_checks_the_output(tmp_path):
    done = run("opt", saved(tmp_path, counting_nest(6)), "--unroll", "--verify")
    assert done.status == 0 and "@f: equivalent" in done.err and skeleton(done.out) == "SSSS[S]"
