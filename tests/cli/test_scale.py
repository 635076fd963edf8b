"""The scale benchmark, and the extreme inputs that it measures."""

import json

import pytest

from benchmarks import generated
from eqloop import Modes, Options, optimize, parse
from eqloop.driver.fingerprints import fingerprint
from eqloop.driver.sites import Sites
from tests.tools import mlir_opt, needs_mlir


def test_no_two_generated_nests_are_solved_as_one():
    count = 3 * len(generated.KINDS)
    assert len({fingerprint(site, Options()) for site in Sites.of(parse(generated.nests(count))).all}) == count


@needs_mlir
def test_the_generated_files_are_valid():
    text = generated.nests(len(generated.KINDS) - 1) + generated.convolution() + generated.nested_regions(2)
    assert "@conv" in mlir_opt(text)


@pytest.mark.parametrize("hexadecimal", [True, False])
def test_a_large_constant_is_one_token_or_a_few_and_is_kept(hexadecimal):
    text = generated.dense_constant(10**6, hexadecimal)
    assert len(parse(text).operations[0].items) < 12
    assert optimize(text, modes=Modes(unroll=True)).text.startswith(text.partition("\n")[0])


def test_the_benchmark_measures_a_refusal(tmp_path):
    scale = pytest.importorskip("benchmarks.scale", exc_type=ImportError, reason="needs psutil")
    assert scale.main(["--small", "--only=billion", "--json", str(tmp_path / "figures.json")]) == 0
    (row,) = json.loads((tmp_path / "figures.json").read_text())
    assert row["seconds"] > 0 and 0 < row["mebibytes"] < 1024
