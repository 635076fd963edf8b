"""Building functions and calling them."""

import subprocess
import sys
from threading import Event

import numpy as np
import pytest

from eqloop import native
from eqloop.mlir.reader import read
from eqloop.mlir.source import Source
from tests.tools import needs_mlir

pytestmark = needs_mlir

SCALE = """
func.func private @scale(%n: i32, %a: f32, %x: memref<?x3xf32>, %y: memref<?x?xf32, strided<[?, -2], offset: 9>>)
    -> (f32, index) {
  %rows = arith.index_cast %n : i32 to index
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to 3 {
      %0 = affine.load %x[%i, %j] : memref<?x3xf32>
      %1 = arith.mulf %0, %a : f32
      %2 = arith.addf %1, %0 : f32
      affine.store %2, %y[%i, %j] : memref<?x?xf32, strided<[?, -2], offset: 9>>
    }
  }
  return %a, %rows : f32, index
}
func.func private @elsewhere()
func.func @unrelated() {
  call @elsewhere() : () -> ()
  return
}
"""
SIZES = {"shapes": {"x": (40, 3), "%y": (40, 3)}, "scalars": {"n": 40, "a": 1.1}}


def prepare(text, folder, function=None, **given):
    signature = native.describe(read(Source(text)), function)
    return native.build(text, signature, folder), native.make_arguments(signature, **given)


def test_strided_private_function_with_results_and_no_fused_multiply_add(tmp_path):
    library, arguments = prepare(SCALE, tmp_path, "scale", **SIZES)
    result, x = native.run(library, arguments), arguments.view("x")
    assert result.values == (float(np.float32(1.1)), 40)
    assert np.array_equal(arguments.view("y", result.memory), x * np.float32(1.1) + x)


def test_every_element_type_goes_in_and_comes_out(tmp_path):
    values = {"i1": 1, "i5": -7, "ui8": 200, "i24": -70000, "index": -(2**40), "i128": -(2**100)}
    values |= {"f16": 0.75, "bf16": -3.5, "f64": 0.1}
    parameters = ", ".join(f"%v{t}: {t}, %m{t}: memref<3x{t}, 1>" for t in values)
    body = "".join(
        f"%r{t} = affine.load %m{t}[1] : memref<3x{t}, 1>\naffine.store %v{t}, %m{t}[2] : memref<3x{t}, 1>\n"
        for t in values
    )
    types, loaded = ", ".join(values), ", ".join(f"%r{t}" for t in values)
    text = f"func.func @main({parameters}) -> ({types}) {{\n{body}return {loaded} : {types}\n}}"
    library, arguments = prepare(text, tmp_path, scalars={f"v{t}": value for t, value in values.items()})
    result = native.run(library, arguments)
    for (type_, value), described, returned in zip(
        values.items(), arguments.signature.results, result.values, strict=True
    ):
        cells = arguments.view(f"m{type_}", result.memory)
        element = described.element
        assert element.unpack(cells[2:].tobytes()) == value
        assert element.unpack(arguments.view(f"m{type_}")[1:].tobytes()) == returned


def test_math_vector_and_printing_are_lowered(tmp_path):
    text = """func.func @f(%x: f64, %n: i32) -> (f64, i32) {
      %unused = ub.poison : f64
      %v = vector.broadcast %x : f64 to vector<4xf64>
      %roots = math.sqrt %v : vector<4xf64>
      %sum = vector.reduction <add>, %roots : vector<4xf64> into f64
      %root = math.cbrt %sum : f64
      %power = math.ipowi %n, %n : i32
      vector.print %power : i32
      return %root, %power : f64, i32
    }"""
    result = native.run(*prepare(text, tmp_path, scalars={"x": 4, "n": 3}))
    assert (result.values, result.printed) == ((2.0, 27), b"27\n")


RETURNING = """func.func @f(%a: memref<4x4xi32>) -> (RESULTS) {
  %new = memref.alloc() {alignment = 64} : memref<3xi32>
  %cell = memref.alloc() : memref<i32>
  %x = affine.load %a[1, 1] : memref<4x4xi32>
  affine.store %x, %new[1] : memref<3xi32>
  affine.store %x, %cell[] : memref<i32>
  %column = memref.subview %a[0, 1] [4, 1] [1, 1] : memref<4x4xi32> to memref<4xi32, strided<[4], offset: 1>>
  return %a, %x, %new, %new, %cell, %column : RESULTS
}""".replace(
    "RESULTS",
    "memref<4x4xi32>, i32, memref<3xi32>, memref<3xi32>, memref<i32>, memref<4xi32, strided<[4], offset: 1>>",
)


def test_returned_memrefs_are_compared_by_their_contents(tmp_path):
    library, arguments = prepare(RETURNING, tmp_path)
    result, a = native.run(library, arguments), arguments.view("a")
    same, x, new, _, cell, column = result.values
    assert (same.contents.tolist(), column.contents.tolist()) == (a.tolist(), a[:, 1].tolist())
    assert x == new.contents[1] == cell.contents[()] == a[1, 1]
    assert native.difference(arguments, result, native.run(library, arguments)) is None
    wrong = native.build(RETURNING.replace("%new[1]", "%new[2]"), arguments.signature, tmp_path)
    assert native.difference(arguments, result, native.run(wrong, arguments)).startswith("result 2[1] is ")


def test_a_copy_is_not_the_argument(tmp_path):
    text = "func.func @f(%a: memref<4xf32>) -> memref<4xf32> {\nreturn %a : memref<4xf32>\n}"
    copying = "%b = memref.alloc() : memref<4xf32>\nmemref.copy %a, %b : memref<4xf32> to memref<4xf32>\nreturn %b"
    library, arguments = prepare(text, tmp_path)
    other = native.build(text.replace("return %a", copying), arguments.signature, tmp_path)
    found = native.difference(arguments, native.run(library, arguments), native.run(other, arguments))
    assert found == "result 0 views other memory"


def test_what_a_call_allocates_is_freed_before_the_next(tmp_path):
    # The function aborts if its allocation keeps moving, as it does when none is freed.
    text = """memref.global @first : memref<index> = dense<0>
    func.func @f() -> memref<1000000xi8> {
      %new = memref.alloc() : memref<1000000xi8>
      %cell = memref.get_global @first : memref<index>
      %now = memref.extract_aligned_pointer_as_index %new : memref<1000000xi8> -> index
      %last = memref.load %cell[] : memref<index>
      %moved = arith.cmpi ne, %now, %last : index
      %moves = memref.get_global @moves : memref<index>
      %before = memref.load %moves[] : memref<index>
      %more = arith.index_castui %moved : i1 to index
      %after = arith.addi %before, %more : index
      memref.store %now, %cell[] : memref<index>
      memref.store %after, %moves[] : memref<index>
      %most = arith.constant 20 : index
      %few = arith.cmpi slt, %after, %most : index
      cf.assert %few, "leaks"
      return %new : memref<1000000xi8>
    }
    memref.global @moves : memref<index> = dense<0>"""
    library, arguments = prepare(text, tmp_path)
    (timing,) = native.time_libraries([library], arguments, seconds=0, rounds=100)
    assert len(timing.samples) == 100


def test_probes_tell_which_loops_ran(tmp_path):
    module = read(Source("func.func @f(%n: index) {\naffine.for %i = 0 to %n { affine.for %j = 1 to %n {} }\nreturn }"))
    regions, signature = [op.regions[0] for op in module.walk() if op.name == "affine.for"], native.describe(module)
    library = native.build(native.with_probes(module, "f", regions), signature, tmp_path)
    entered = [native.run(library, native.make_arguments(signature, scalars={"n": n})).entered for n in range(3)]
    assert entered == [(False, False), (True, False), (True, True)]


def test_a_write_past_the_end_shows(tmp_path):
    library, arguments = prepare(SCALE, tmp_path, "scale", **SIZES)
    stray = native.build(
        SCALE.replace("to %rows", "to affine_map<()[n] -> (n + 1)>()[%rows]"), arguments.signature, tmp_path
    )
    found = native.difference(arguments, native.run(library, arguments), native.run(stray, arguments))
    assert found.startswith("a cell outside %y is ")


def test_crashes_and_hangs_are_outcomes(tmp_path):
    text = """func.func @f(%i: index, %x: memref<4xi32>) -> i32 {
      %c0 = arith.constant 0 : index
      cf.br ^again
    ^again:
      %one = arith.constant 1 : i32
      %old = memref.atomic_rmw addi %one, %x[%i] : (i32, memref<4xi32>) -> i32
      %stay = arith.cmpi eq, %i, %c0 : index
      cf.cond_br %stay, ^again, ^done
    ^done:
      return %old : i32
    }"""
    library, endless = prepare(text, tmp_path, scalars={"i": 0})
    wild = native.make_arguments(endless.signature, scalars={"i": 2**58})
    assert native.run(library, endless, limit=0.1).kind == "timeout"
    assert native.time_libraries([library], endless, limit=0.1).kind == "timeout"
    assert native.run(library, wild).kind == "crash"


def test_each_library_is_sampled_once_a_round(tmp_path):
    library, arguments = prepare(SCALE, tmp_path, "scale", **SIZES)
    timings = native.time_libraries([library] * 3, arguments, seconds=0, rounds=7)
    assert [len(timing.samples) for timing in timings] == [7, 7, 7]
    assert native.Timing((9, 1, 5, 3, 2, 8, 7, 6)).seconds == 3


def test_build_errors_name_the_cause(tmp_path):
    module = read(Source(SCALE))
    with pytest.raises(native.BuildError, match="elsewhere"):
        native.build(SCALE, native.describe(module, "unrelated"), tmp_path)
    with pytest.raises(native.BuildError, match=r"mlir-opt.*failed.*arith\.nonsense"):
        native.build(SCALE.replace("arith.mulf", "arith.nonsense"), native.describe(module, "scale"), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_tool_is_ended_by_its_limit_or_on_request():
    sleeper, cancel = [sys.executable, "-c", "import time; time.sleep(600)"], Event()
    cancel.set()
    for options in ({"limit": 0}, {"cancel": cancel}):
        with pytest.raises(native.BuildError, match="did not finish"):
            native.run_tool(sleeper, **options)


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import pathlib\n"
        "from eqloop import native\n"
        "from eqloop.mlir.reader import read, Source\n"
        "print('started')\n"
        "text = 'func.func @f(%x: i8) -> i8 { return %x : i8 }'\n"
        "signature = native.describe(read(Source(text)))\n"
        "library = native.build(text, signature, pathlib.Path())\n"
        "print(native.run(library, native.make_arguments(signature, scalars={'x': -3})).values)\n"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.stdout == "started\n(-3,)\n", done.stderr


def test_code_that_rounds_to_bf16_links(tmp_path):
    text = "func.func @f(%x: f32) -> bf16 {\n%y = arith.truncf %x : f32 to bf16\nreturn %y : bf16\n}"
    assert native.build(text, native.describe(read(Source(text)), "f"), tmp_path).exists()
