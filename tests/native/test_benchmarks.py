"""The benchmark kernels and the command that times them."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from benchmarks import fit, peers, ranking, speed
from benchmarks.suite import load_kernels
from eqloop.cost.counted.demands import total_cost
from eqloop.cost.target import load_target, with_weight
from eqloop.mlir.source import EqloopError
from tests.tools import mlir_opt, needs_mlir


def test_every_kernel_has_arguments_and_every_family_is_in_both_groups():
    families = {"fit": set(), "held-out": set()}
    for kernel in load_kernels():
        assert kernel.arguments().arrays
        families.setdefault(kernel.group, set()).add(kernel.source.text.partition(":")[0])
    assert families["fit"] == families["held-out"] != set()


def test_bad_kernels_are_named(tmp_path):
    with pytest.raises(EqloopError, match=r"nonesuch is not a file.* softmax"):
        load_kernels(["nonesuch"])
    (tmp_path / "bad.mlir").write_text("// shapes: 3 4\nfunc.func @kernel(%a: memref<?xf32>) { return }")
    with pytest.raises(EqloopError, match="expected 1 shapes, for %a"):
        load_kernels([str(tmp_path)])


@needs_mlir
def test_peers_are_told_that_arguments_are_distinct():
    (kernel,) = load_kernels(["matvec"])
    assert "memref.distinct_objects %arg1, %arg2, %arg3 :" in mlir_opt(peers.without_overlap(kernel.source.text))


@needs_mlir
def test_the_peers_passes_and_scripts_take_effect(tmp_path):
    (kernel,) = load_kernels(["matmul-transposed-a"])
    labels = {configuration.label for configuration in peers.configurations(kernel, tmp_path)}
    assert {"-polly", "affine-loop-unroll-jam{unroll-jam-factor=4}", "jam loop 1 by 8"} <= labels


@needs_mlir
@pytest.mark.parametrize(("operation", "status"), [("addf", 0), ("mulf", 1)])
def test_speed_reports_only_output_that_is_right(tmp_path, operation, status):
    rewrite = f"import sys; print(open(sys.argv[1]).read().replace('addf', '{operation}'))"
    command, report = shlex.join([sys.executable, "-c", rewrite, "{}"]), tmp_path / "figures.json"
    assert speed.main(["matvec", "--optimizer", command, "--seconds", "0", "--json", str(report)]) == status
    (row,) = json.loads(report.read_text())["kernels"]
    assert row["fault"].startswith("wrong: %y[0] is ") if status else list(row["speedups"]) == ["eqloop"]


def test_the_chart_shows_each_figure(tmp_path):
    chart = pytest.importorskip("benchmarks.chart", exc_type=ImportError)
    chart.write_chart(tmp_path / "chart.svg", {"one": {"eqloop": 7.25, "Polly": 0.5}, "two": {"eqloop": 1.5}})
    assert all(label in (tmp_path / "chart.svg").read_text() for label in ("7.25", "0.50", "1.50", "Polly", "two"))


@needs_mlir
def test_a_fit_finds_the_weight_that_made_the_times(tmp_path):
    path, base = tmp_path / "times.json", load_target("avx2")
    assert ranking.main(["row-squares", "--variants=6", "--seconds=0", "--target=avx2", f"--json={path}"]) == 0
    ((kernel, record),) = json.loads(path.read_text()).items()
    truth = with_weight(base, "arithmetic_ports", 1.5)
    made_up = [
        x._replace(cycles=total_cost(x.demands, truth).total) for x in fit.observations(Path(kernel), record, base)
    ]
    assert fit.fit(base, [made_up] * 200, ["arithmetic_ports"]).arithmetic_ports == pytest.approx(1.5, abs=0.1)
