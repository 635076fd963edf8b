"""Signatures, arguments, comparison and finding the tools; none of it needs the tools."""

import re
from pathlib import Path

import numpy as np
import pytest

from eqloop import native
from eqloop.mlir.reader import read
from eqloop.mlir.source import EqloopError, Source


def signature(parameters, body=""):
    return native.describe(read(Source(f"func.func @f({parameters}) {{\n{body}\nreturn\n}}")))


def untouched(arguments, values=()):
    return native.Result(arguments.memory.copy(), values, b"", 0)


def test_arguments_follow_the_seed():
    first, again, other = (native.make_arguments(signature("%a: memref<99xf32>"), seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.memory, again.memory)
    assert not np.array_equal(first.memory, other.memory)
    assert 0.5 <= first.view("a").min() < first.view("a").max() <= 1.5


def test_overlap_joins_arrays_of_one_type_unless_they_are_noalias():
    described = signature("%a: memref<9xf32>, %n: memref<9xi32>, %b: memref<9xf32>, %c: memref<9xf32> {llvm.noalias}")
    apart, joined = native.make_arguments(described), native.make_arguments(described, overlap=2)
    assert not np.shares_memory(apart.view("a"), apart.view("b"))
    assert joined.view("a")[2:].ctypes.data == joined.view("b").ctypes.data
    assert not any(np.shares_memory(joined.view(name), joined.view(other)) for name in "ab" for other in "nc")


def test_parallel_loops_forbid_overlap():
    assert signature("%a: memref<9xf32>").may_overlap
    assert not signature("%a: memref<9xf32>", "affine.parallel (%i) = (0) to (9) {\n}").may_overlap


@pytest.mark.parametrize(("layout", "strides"), [("", (12, 4, 1)), (", strided<[1, ?, ?], offset: ?>", (1, 8, 2))])
def test_dynamic_strides_give_each_index_its_own_cell(layout, strides):
    arguments = native.make_arguments(signature(f"%a: memref<?x?x?xf64{layout}>"), {"a": (2, 3, 4)})
    assert arguments.arrays["%a"].strides == strides


def test_empty_and_rank_zero_arrays():
    arguments = native.make_arguments(signature("%a: memref<?x4xf32>, %b: memref<f32>"), {"a": (0, 4)})
    changed = untouched(arguments)
    arguments.view("b", changed.memory)[()] = 7
    assert arguments.view("a").shape == (0, 4)
    assert native.difference(arguments, untouched(arguments), changed).startswith("%b[] is 7.0, not ")


@pytest.mark.parametrize(
    ("parameters", "given", "message"),
    [
        ("%a: memref<?xf32>", {}, "%a: memref<?xf32> needs a shape"),
        ("%a: memref<?x4xf32>", {"shapes": {"a": (3, 5)}}, "cannot have the shape 3x5"),
        ("%a: memref<?xf32>", {"shapes": {"a": (-1,)}}, "cannot have the shape -1"),
        ("%a: memref<?xf32>", {"shapes": {"a": (2**40,)}}, "more than the limit"),
        ("%a: memref<4xf32>", {"shapes": {"b": (4,)}}, "no memref argument %b; it has %a"),
        ("%n: index", {}, "%n: index needs a value"),
        ("%n: i8", {"scalars": {"n": 256}}, "cannot hold 256"),
        ("%n: i8", {"scalars": {"n": 1.5}}, "cannot hold 1.5"),
        ("%n: i8", {"scalars": {"n": float("inf")}}, "cannot hold inf"),
        ("%t: tensor<4xf32>", {}, "%t is tensor<4xf32>"),
        ("%a: memref<4xf32, affine_map<(i) -> (i mod 2)>>", {}, "a layout must be"),
    ],
)
def test_bad_arguments_are_named(parameters, given, message):
    with pytest.raises(EqloopError, match=re.escape(message)):
        native.make_arguments(signature(parameters), **given)


@pytest.mark.parametrize(("name", "message"), [(None, "name one of @f, @g"), ("h", "does not define @h")])
def test_the_function_must_be_clear(name, message):
    module = read(Source("func.func @f() { return }\nfunc.func @g() { return }\nfunc.func private @h()"))
    with pytest.raises(EqloopError, match=message):
        native.describe(module, name)


def test_comparison_sees_one_bit_and_the_sign_of_zero_but_not_of_nan():
    arguments = native.make_arguments(signature("%a: memref<2x3xf32>"))
    returning = native.make_arguments(native.describe(read(Source("func.func @f(%x: f32) -> f32 { return %x : f32 }"))))

    def compare(wanted, got, **options):
        expected, actual = untouched(arguments), untouched(arguments)
        arguments.view("a", expected.memory)[1, 2], arguments.view("a", actual.memory)[1, 2] = wanted, got
        in_memory = native.difference(arguments, expected, actual, **options)
        returned = native.difference(
            returning, untouched(returning, (wanted,)), untouched(returning, (got,)), **options
        )
        assert (in_memory is None) == (returned is None)
        return in_memory

    assert compare(0.0, -0.0) == "%a[1, 2] is -0.0, not 0.0"
    assert compare(1.0, 1 + 2**-23) is not None
    assert compare(1.0, 1 + 2**-23, tolerance=1e-6) is None
    assert compare(np.inf, 1.0, tolerance=1e-6) is not None
    assert compare(np.nan, -np.nan) is None


def install(folder, *names):
    """`clang=22` is a program called clang that says it has version 22."""
    for name, _, version in (name.partition("=") for name in names):
        (folder / name).write_text(f"#!/bin/sh\necho LLVM version {version}.1.0\n")
        (folder / name).chmod(0o755)


OLD = "mlir-opt-14 mlir-translate-14 clang-14"


@pytest.mark.parametrize(
    ("installed", "chosen"),
    [
        ("clang=23 mlir-opt-23 mlir-opt-22 mlir-translate-22 clang-22", "mlir-opt-22 clang-22"),
        (f"{OLD} mlir-opt=22 mlir-translate=22 clang=22", "mlir-opt clang"),
        (f"{OLD} mlir-opt-22 mlir-translate-22 clang=23", "mlir-opt-22 clang"),
        ("mlir-opt=14 mlir-translate=14 clang=22 mlir-opt-22 mlir-translate-22", "mlir-opt-22 clang"),
    ],
)
def test_the_newest_tools_that_work_together_are_taken(installed, chosen, tmp_path, monkeypatch):
    install(tmp_path, *installed.split())
    monkeypatch.setenv("PATH", str(tmp_path))
    tools = native.find_tools()
    assert [Path(tools.mlir_opt).name, Path(tools.clang).name] == chosen.split()


def test_old_tools_are_named(tmp_path, monkeypatch):
    install(tmp_path, *OLD.split(), "mlir-opt-22", "mlir-translate-22")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EqloopError, match=r"PATH has only mlir-opt 14, mlir-opt 22, .*clang 14; install"):
        native.find_tools()


def test_a_narrow_index_is_refused():
    text = "module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {\nfunc.func @f() { return }\n}"
    with pytest.raises(EqloopError, match=r":2:1: .*`index` 32 bits"):
        native.describe(read(Source(text)))


def test_a_missing_tool_says_what_to_install(tmp_path, monkeypatch):
    install(tmp_path, "mlir-opt", "clang")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EqloopError, match=r"cannot find mlir-translate; .*mlir-22-tools"):
        native.find_tools()
