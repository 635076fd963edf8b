"""Tuning, with real builds and checks but scripted times, so that no test depends on the machine's speed."""

import itertools
import signal
import threading
from types import SimpleNamespace

import pytest

from eqloop import native
from eqloop.mlir.source import EqloopError, Source
from eqloop.tune import Candidate, engine, tune
from tests.tools import needs_mlir

DOUBLE = """func.func @double(%x: memref<?xi32>, %y: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xi32>
  affine.for %i = 0 to %n {
    %v = affine.load %x[%i] : memref<?xi32>
    %w = arith.addi %v, %v : i32
    affine.store %w, %y[%i] : memref<?xi32>
  }
  return
}
"""
BACKWARDS = DOUBLE.replace("[%i]", "[symbol(%n) - 1 - %i]")
SHAPES = {"x": (50,), "y": (50,)}


def variant(label, text=DOUBLE):
    return Candidate(label, f"{text}// {label}")


def tune_double(candidates, **options):
    return tune(Source(DOUBLE + "// original"), "double", candidates, **{"shapes": SHAPES, "budget": 1e4} | options)


@pytest.fixture
def times(monkeypatch):
    """Seconds by label. An iterator gives the next of its values to each timing."""
    script, labels, building, build = {"original": 10}, {}, [], native.build

    def recording_build(text, *arguments, **options):
        building.append(text)
        try:
            library = build(text, *arguments, **options)
        finally:
            building.remove(text)
        labels[library] = text.rpartition("// ")[2]
        return library

    def scripted(libraries, *_, **__):
        assert not building
        entries = [script[labels[library]] for library in libraries]
        return [native.Timing((1e-3 * (next(e) if hasattr(e, "__next__") else e),)) for e in entries]

    monkeypatch.setattr(native, "build", recording_build)
    monkeypatch.setattr(native, "time_libraries", scripted)
    return script


@needs_mlir
def test_the_fastest_right_candidate_wins(times):
    times |= {"first": 5, "fast": 2, "slow": 8}
    candidates = [
        variant("first"),
        variant("wrong", DOUBLE.replace("addi", "muli")),
        variant("backwards", BACKWARDS),
        variant("crash", DOUBLE.replace("%y[%i]", "%y[%i + 288230376151711744]")),
        variant("malformed", DOUBLE.replace("addi", "addf")),
        variant("fast"),
        variant("fast"),
        variant("slow"),
    ]
    reports = []
    tuning = tune_double(candidates, progress=reports.append)
    assert [entry.status for entry in tuning.measurements] == ["ok", "wrong", "wrong", "crash", "unbuilt", "ok", "ok"]
    assert tuning.measurements[2].detail.startswith("with overlapping arguments, ")
    assert (tuning.winner.candidate.label, tuning.speedup, tuning.stop) == ("fast", pytest.approx(5), "exhausted")
    assert {report.stage for report in reports} == {"preparing", "building", "timing", "final"}
    assert reports[-1].best is tuning.winner


@needs_mlir
def test_overlap_can_be_promised_away(times):
    times["backwards"] = 1
    assert tune_double([variant("backwards", BACKWARDS)], overlap=False).winner.candidate.label == "backwards"


@needs_mlir
def test_luck_and_small_gains_do_not_unseat_the_first_candidate(times):
    times |= {"first": 5, "lucky": iter([1, 6, 6, 6]), "unsteady": iter([4, 3, 5.1, 3]), "close": 4.95}
    tuning = tune_double(map(variant, ["first", "lucky", "unsteady", "close"]))
    assert tuning.winner.candidate.label == "first"
    assert tuning.measurements[1].seconds == pytest.approx(6e-3)


@needs_mlir
@pytest.mark.parametrize("candidates", [[], [variant("slow")], [variant("wrong", DOUBLE.replace("addi", "subi"))]])
def test_the_original_is_kept_when_nothing_beats_it(times, candidates):
    times["slow"] = 20
    tuning = tune_double(candidates)
    assert tuning.winner is tuning.original


@needs_mlir
def test_the_budget_ends_an_endless_supply(times, monkeypatch):
    times["first"] = 5
    ticks = itertools.count(step=1000)
    monkeypatch.setattr(engine, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    tuning = tune_double(itertools.repeat(variant("first")))
    assert (tuning.stop, tuning.winner.candidate.label, len(tuning.measurements)) == ("budget", "first", 1)


@needs_mlir
def test_ctrl_c_during_a_build_cancels_it_and_keeps_the_best_so_far(times, monkeypatch):
    times |= {"first": 5, "fast": 2, "slow": 8}
    build, cancelled = native.build, []

    def interrupted(text, *arguments, **options):
        if text.endswith("endless"):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            cancelled.append(options["cancel"].wait(60))
            raise native.BuildError("cancelled")
        return build(text, *arguments, **options)

    monkeypatch.setattr(native, "build", interrupted)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        tuning = tune_double(map(variant, ["first", "fast", "slow", "endless"]), jobs=1)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (tuning.stop, tuning.winner.candidate.label, cancelled) == ("interrupted", "fast", [True])


@needs_mlir
def test_with_the_real_clock_the_first_candidate_is_timed_whatever_the_budget():
    tuning = tune_double([variant("first"), variant("second")], budget=1e-6)
    assert [(entry.candidate.label, entry.finalist) for entry in tuning.measurements] == [("first", True)]
    assert tuning.speedup > 0


@needs_mlir
def test_an_original_that_crashes_is_the_users_error():
    with pytest.raises(EqloopError, match=r"the original @double crashed .* check the sizes"):
        tune(Source(DOUBLE.replace("%y[%i]", "%y[%i + 288230376151711744]")), None, [], shapes=SHAPES)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"budget": 0}, "budget"), ({"budget": float("nan")}, "budget"), ({"jobs": 0}, "jobs"), ({"shapes": {}}, "shape")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(EqloopError, match=message):
        tune_double([], **options)


@needs_mlir
@pytest.mark.parametrize(("seconds", "noise"), [([6], 0), ([4, 5, 6], 0.5)])
def test_ratios_that_move_between_heats_are_noise(times, seconds, noise):
    times |= {"first": itertools.cycle(seconds), "second": 7}
    assert tune_double([variant("first"), variant("second")]).noise == pytest.approx(noise)
