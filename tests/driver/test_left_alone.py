"""What eqloop cannot rewrite safely stays as it is, with a remark, and the rest of the file is still optimized."""

import pytest

from eqloop import EqloopError, Modes, optimize
from tests.commands import counting_nest, skeleton
from tests.rules.applying import filled, kernel

BY_TWO = Modes(unroll_factor=2)


def in_module(attributes, aliases=""):
    return f"{aliases}\nmodule attributes {{{attributes}}} {{\n{filled()}}}\n"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (in_module("dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>"), "gives an index 32 bits"),
        (in_module("dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 16>>"), "gives an index 16 bits"),
        (in_module("dlti.dl_spec = #spec", "#spec = #dlti.dl_spec<index = 32 : i32>"), "gives an index 32 bits"),
        (f'"builtin.module"() ({{\n{filled()}}}) {{dlti.dl_spec = #dlti.dl_spec<index = 32>}} : () -> ()', "32 bits"),
        (in_module("dlti.dl_spec = #dlti.dl_spec<f32 = dense<64> : vector<2xi64>>"), "pads each f32"),
        (in_module('llvm.data_layout = "e-f32:64-i64:64"'), "pads each f32"),
    ],
)
def test_an_unusual_data_layout(text, reason):
    result = optimize(text, modes=BY_TWO)
    assert result.text == text and reason in result.remarks[0].message


@pytest.mark.parametrize(
    "attributes",
    [
        "dlti.dl_spec = #dlti.dl_spec<index = 64, i1 = dense<8> : vector<2xi64>, f80 = dense<128> : vector<2xi64>>",
        'llvm.data_layout = "e-m:e-p270:32:32-i8:8:32-i64:64-f80:128-n8:16:32:64-S128"',
    ],
)
def test_a_usual_data_layout_is_no_obstacle(attributes):
    assert optimize(in_module(attributes), modes=BY_TWO).text.count("affine.store") == 2


def test_a_parallel_loop_in_an_older_syntax():
    older = kernel("""%r = scf.parallel (%i) = (%c0) to (%c6) step (%c1) init (%x) -> f32 {
      scf.reduce(%x) : f32 {
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b : f32
        scf.reduce.return %c : f32
      }
      scf.yield
    }""")
    result = optimize(older + filled().replace("@f", "@g"), modes=BY_TWO)
    assert result.text.startswith(older) and result.text.count("affine.store") == 2
    assert "MLIR 17 and older" in result.remarks[0].message


def test_a_nest_that_cannot_be_emitted(monkeypatch):
    from eqloop.driver import application

    def failing(analysis, *rest, emit=application.replacements):
        if analysis.region.function == "f":
            raise EqloopError("a product of two loop indices is not affine")
        return emit(analysis, *rest)

    monkeypatch.setattr(application, "replacements", failing)
    result = optimize(counting_nest(4) + counting_nest(4, name="g"), modes=BY_TWO)
    assert skeleton(result.text) == "[S][SS]"
    assert [entry.schedule for entry in result.schedules.entries] == ["original", "unroll(i, 2)"]
    assert "nest left alone: eqloop cannot emit it" in result.remarks[0].message


@pytest.mark.parametrize(
    ("schedule", "is_dropped"), [("unroll(i, full)", True), ("coalesce(i, j)", True), ("unroll(i, 2)", False)]
)
def test_an_attribute_that_is_dropped_gets_a_remark(schedule, is_dropped):
    text = kernel("affine.for %i = 0 to 4 { affine.for %j = 0 to 4 { use(%i, %j) } } {pipeline = 1}")
    result = optimize(text, schedule=schedule)
    assert ("pipeline" not in result.text) is is_dropped
    assert ["'pipeline' is dropped" in remark.message for remark in result.remarks] == [True] * is_dropped
