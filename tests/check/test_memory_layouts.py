"""Overlap, layouts and sizes, in the interpreter and in verify."""

import pytest

from eqloop.check.interpreter import Array
from eqloop.check.interpreter.sizes import byte_size
from eqloop.mlir.source import EqloopError
from tests.check.running import program
from tests.check.verifying import DIFFERENT, SAME, UNDECIDED, changed, check, function, renamed
from tests.tools import mlir_opt, needs_mlir


def conversion(source, target, cast, size=8, loop="affine.for %i = 0 to {}"):
    """A loop over the elements, and the same loop backwards."""
    forward = function(
        f"(%a: memref<{size}x{source}>, %b: memref<{size}x{target}>)",
        f"""{loop.format(size)} {{
          %x = affine.load %a[%i] : memref<{size}x{source}>
          %y = arith.{cast} %x : {source} to {target}
          affine.store %y, %b[%i] : memref<{size}x{target}>
        }}""",
    )
    return forward, changed(forward, "[%i]", f"[{size - 1} - %i]")


@pytest.mark.parametrize("types", [("i32", "f32", "sitofp"), ("i8", "i64", "extsi"), ("f64", "f16", "truncf")])
def test_memrefs_of_two_element_types_overlap(types):
    forward, backward = conversion(*types)
    assert check(forward, backward).status is DIFFERENT
    assert check(forward, backward, assume_no_alias=True).status is SAME
    assert check(forward, renamed(forward)).status is SAME


def test_a_race_on_part_of_an_element_discards_the_input():
    assert check(*conversion("i8", "i64", "extsi", loop="affine.parallel (%i) = (0) to ({})")).status is SAME


@needs_mlir
def test_memrefs_of_two_element_types_overlap_natively():
    forward, backward = conversion("i16", "i32", "extsi", size=30_000)
    assert "buffer=0:start=1" in str(check(forward, backward, examples=8, steps=10_000))
    assert check(forward, renamed(forward), examples=8, steps=10_000).status is SAME


def test_the_bits_of_a_nan_make_no_difference():
    before = function(
        "(%a: memref<2xf32>, %b: memref<2xi16>) -> i16",
        """%nan = arith.constant 0x7FC00000 : f32
        affine.store %nan, %a[0] : memref<2xf32>
        %r = affine.load %b[0] : memref<2xi16>
        return %r : i16""",
    )
    assert check(before, changed(before, "7FC00000", "7FC00001")).status is SAME


def interchanged(layout, size=4, head=""):
    type_ = f"memref<{size}x{size}xindex, {layout}>"
    nest = f"affine.for %OUTER = 0 to {size} {{ affine.for %INNER = 0 to {size} {{\n"
    text = head + function(f"(%a: {type_})", f"{nest}affine.store %i, %a[%i, %j] : {type_}\n}} }}")
    return [text.replace("OUTER", outer).replace("INNER", inner) for outer, inner in ("ij", "ji")]


@pytest.mark.parametrize(
    ("layout", "status"),
    [
        ("affine_map<(i, j) -> (2 * i + j)>", DIFFERENT),
        ("affine_map<(i, j) -> ((i + j) mod 4)>", DIFFERENT),
        ("affine_map<(i, j) -> (i + j, 0)>", DIFFERENT),
        ("affine_map<(i, j)[s] -> (i * s + j)>", DIFFERENT),
        ("#alias", DIFFERENT),
        ("strided<[3, 1]>", DIFFERENT),
        ("strided<[?, 1]>", DIFFERENT),
        ("affine_map<(i, j) -> (i, j)>, 1", SAME),
        ("affine_map<(i, j) -> (j, i)>", SAME),
        ("affine_map<(i, j) -> (i floordiv 2, j floordiv 2, i mod 2, j mod 2)>", SAME),
        ("affine_map<(i, j)[s] -> (i mod s, j)>", UNDECIDED),
        ("#other.tiled<<2, 2>>", UNDECIDED),
    ],
)
def test_a_layout_may_give_two_subscripts_one_element(layout, status):
    assert check(*interchanged(layout, head="#alias = strided<[1, 1]>\n")).status is status


@needs_mlir
def test_rows_overlap_natively():
    verdict = check(*interchanged("strided<[?, 1]>", size=300), examples=8, steps=10_000)
    assert verdict.status is DIFFERENT


def test_an_allocation_has_its_layout():
    type_ = "memref<4xi8, affine_map<(i) -> (i mod 2)>>"
    body = f"""%m = memref.alloc() : {type_}
      affine.store %x, %m[3] : {type_}
      %r = affine.load %m[1] : {type_}
      return %r : i8"""
    assert program(function("(%x: i8) -> i8", body)).run("f", [7]).results == (7,)


def test_another_layout_is_another_type():
    before, _ = interchanged("#layout", head="#layout = affine_map<(i, j) -> (j, i)>\n")
    assert "other types" in check(before, changed(before, "(j, i)", "(i, j)")).reason


TRANSPOSING = function(
    "(%a: memref<2x3x4xi32>) -> i32",
    """%t = memref.transpose %a (i, j, k) -> (k, i, j) : memref<2x3x4xi32> to memref<4x2x3xi32, strided<[1, 12, 4]>>
    %i = affine.load %t[3, 1, 0] : memref<4x2x3xi32, strided<[1, 12, 4]>>
    return %i : i32""",
)


def test_a_transposed_view():
    outcome = program(TRANSPOSING).run("f", [Array()])
    assert (outcome.results, outcome.events) == ((16,), [])


@needs_mlir
def test_a_transposed_view_in_generic_form():
    assert program(mlir_opt(TRANSPOSING, "--mlir-print-op-generic")).run("f", [Array()]).results == (16,)


def test_elements_have_the_sizes_that_llvm_gives_them():
    sizes = {"i1": 1, "ui8": 1, "i24": 4, "i65": 16, "i129": 32, "i320": 48, "f8E5M2": 1, "bf16": 2, "f80": 16}
    sizes |= {"complex<f64>": 16, "vector<3xf32>": 16, "vector<3x3xf32>": 48, "vector<16xi1>": 2}
    assert {type_: byte_size(type_) for type_ in sizes} == sizes


def in_module(attributes, text):
    return f"module attributes {{{attributes}}} {{\n{text}\n}}"


def address_of(element):
    type_ = f"memref<4x{element}>"
    return function(f"(%a: {type_})", f"%i = memref.extract_aligned_pointer_as_index %a : {type_} -> index")


VIEWING = function(
    "(%a: memref<8xi8>)", "%c = arith.constant 0 : index\n%i = memref.view %a[%c][] : memref<8xi8> to memref<2xi32>"
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (in_module("dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>", VIEWING), r":2:1: .*`index` 32 bits"),
        (
            "#spec = #dlti.dl_spec<#dlti.dl_entry<index, 16 : i32>>\n" + in_module("dlti.dl_spec = #spec", VIEWING),
            "`index` 16 bits",
        ),
        (in_module('dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "big">', VIEWING), "big-endian"),
        (in_module("dlti.dl_spec = #dlti.dl_spec<i32 = dense<64> : vector<2xi64>>", VIEWING), "another size"),
        (in_module('llvm.data_layout = "e-i64:64"', address_of("i320")), "another size"),
        (address_of("!other.thing"), "size of !other.thing in memory is not known"),
    ],
)
def test_what_the_interpreter_would_have_to_guess_is_refused(text, message):
    with pytest.raises(EqloopError, match=message):
        program(text).run("f", [Array()])
    assert check(text, renamed(text)).status is UNDECIDED


def test_the_data_layout_of_a_usual_host_is_accepted():
    spec = "#dlti.dl_spec<i32 = dense<32> : vector<2xi64>, index = 64 : i64, i128 = dense<128> : vector<2xi64>>"
    text = in_module(f'dlti.dl_spec = {spec}, llvm.data_layout = "e-m:e-p270:32:32-i64:64-f80:128-S128"', VIEWING)
    assert check(text, renamed(text)).status is SAME
    assert check(text, changed(text, "index = 64", "index = 32")).status is UNDECIDED


@pytest.mark.parametrize(("size", "steps"), [(4, 10_000), pytest.param(30_000, 10_000, marks=needs_mlir)])
def test_a_returned_memref_is_compared_by_its_contents(size, steps):
    type_ = f"memref<{size}xindex>"
    body = f"%m = memref.alloc() : {type_}\naffine.for %i = 1 to {size} {{ affine.store %n, %m[%i] : {type_} }}"
    before = function(f"(%n: index) -> {type_}", f"{body}\nreturn %m : {type_}")
    assert check(before, renamed(before), examples=8, steps=steps).status is SAME
    assert "result 0[1]" in check(before, changed(before, "1 to", "2 to"), examples=8, steps=steps).reason
