"""`eqloop tune`, with real builds and times. Nothing here depends on which variant wins."""

import pytest

from eqloop import Options, native, optimize, parse
from eqloop.tune import choice
from tests.commands import MATMUL, SMOOTH, failure, output, run, saved
from tests.tools import needs_mlir

SCALE = """func.func @scale(%x: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    %v = affine.load %x[%i] : memref<?xf32>
    %w = arith.negf %v : f32
    affine.store %w, %x[%i] : memref<?xf32>
  }
  return
}
"""


@needs_mlir
def test_what_is_kept_is_reported_and_replays(tmp_path):
    path, schedule = saved(tmp_path, SCALE), tmp_path / "tuned.toml"
    done = run("tune", path, "--shape=x=999", "--scalar=n=999", "--budget=2", "-j1", "--save-schedule", schedule)
    assert done.status == 0 and done.err.startswith("@scale: ")
    assert "kept" in done.err and "original" in done.err and "wrong" not in done.err and "crashed" not in done.err
    assert output("opt", path, "--schedule-file", schedule) == done.out


@needs_mlir
@pytest.mark.parametrize("noise", [0.01, 0.3])
def test_a_noisy_machine_is_reported(monkeypatch, noise):
    monkeypatch.setattr(choice, "noise", lambda *_: noise)
    done = run("tune", MATMUL, "--budget=1", "-j1")
    assert ("too noisy to tell variants apart that differ by less than 30%" in done.err) == (noise > 0.1)


def test_missing_tools_are_named_with_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    message = failure("tune", MATMUL, "-o", tmp_path / "out.mlir")
    assert "cannot find mlir-opt, mlir-translate, clang" in message and "apt-get install" in message
    assert not (tmp_path / "out.mlir").exists()


def test_missing_sizes_are_asked_for(tmp_path):
    assert "to time @scale, give --shape x=N --scalar n=N" in failure("tune", saved(tmp_path, SCALE))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--shape=200x300", "--shape takes NAME=VALUE"),
        ("--budget=-1", "budget"),
        ("--objective=size", "use --max-growth"),
        ("--function=nope", "@smooth"),
        ("--html=no/such/folder.html", "cannot write"),
    ],
)
def test_bad_options_are_refused_ahead_of_any_work(option, message):
    assert message in failure("tune", SMOOTH, option)


@needs_mlir
def test_threads_run_on_openmp_and_give_the_same_bits(tmp_path):
    text = MATMUL.read_text().replace("128", "256").replace("96", "300")
    done = run("tune", saved(tmp_path, text), "--threads=2", "--target=avx2", "--budget=1", "--rules=parallelize,pack")
    assert done.status == 0 and "1 variant" in done.err and "parallelize(" in done.err and "wrong" not in done.err
    module = parse(optimize(text, Options(target="avx2", threads=2)).text)
    signature = native.describe(module)
    reference = native.make_reference(native.build(text, signature, tmp_path), signature, {}, {})
    for threads in (2, 3):
        library = native.build(module.source.text, signature, tmp_path, threads=threads)
        assert b"__kmpc_fork_call" in library.read_bytes() and reference.fault(library) is None
