"""Nothing here depends on how fast this machine is."""

import pytest

from eqloop import Options, optimize
from eqloop.calibration import measuring
from eqloop.calibration.probes import CLOCK, CLOCK_CYCLES, probes
from eqloop.cli.main import main
from eqloop.cost.target import BUILT_IN_TARGETS, load_target, weight_of, with_weight
from tests.commands import MATMUL
from tests.tools import needs_mlir

AVX2 = load_target("avx2")


@pytest.mark.parametrize("name", BUILT_IN_TARGETS)
def test_the_rules_allow_every_probe(name):
    for probe in probes(load_target(name)):
        assert optimize(probe.text, schedule=probe.schedule).text


def test_the_model_agrees_with_the_clock():
    assert measuring.estimator(CLOCK)(AVX2) == pytest.approx(CLOCK_CYCLES, rel=0.1)


@pytest.mark.parametrize("probe", probes(AVX2), ids=lambda probe: probe.weight)
def test_a_probe_recovers_its_weight(probe):
    wanted = weight_of(AVX2, probe.weight) * (0.6 if probe.weight.endswith("ports") else 1.7)
    cycles = measuring.estimator(probe)(with_weight(AVX2, probe.weight, wanted))
    assert weight_of(measuring.solve(probe, cycles, AVX2), probe.weight) == pytest.approx(wanted, rel=0.06)


def test_unsteady_and_absurd_times_give_warnings(monkeypatch):
    def times(all_probes, _):
        return {x: [1e-3, 2e-3, 2e-3] if x.weight == "add_latency" else [1e-3] * 3 for x in all_probes}

    monkeypatch.setattr(measuring, "_times", times)
    unsteady, cut_off = measuring.calibrate(load_target("scalar")).warnings
    assert "these may be too slow: add_latency;" in unsteady
    assert "as far as one run allows" in cut_off and "page_cycles" in cut_off


@needs_mlir
def test_the_command_writes_a_target_that_loads(tmp_path, monkeypatch):
    monkeypatch.setattr(measuring, "_PASSES", 1)
    monkeypatch.setattr(measuring, "_SECONDS", 0)
    path = str(tmp_path / "machine.toml")
    assert main(["calibrate", "--target", "avx2", "-o", path]) == 0
    target = load_target(path)
    assert target != AVX2 and (target.vector_bits, target.caches[0].bytes) == (256, 32768)
    assert "vector<8xf32>" in optimize(MATMUL.read_text(), Options(target=path)).text
