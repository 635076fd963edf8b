import math
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eqloop.check.interpreter import Array, Poison, floats, parse_argument
from eqloop.mlir.source import EqloopError
from tests.check.running import mlir_runner, program
from tests.tools import needs_mlir

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
HIGHEST = 2**63 - 1


def run(signature, body, *arguments, **options):
    return program(f"func.func @f{signature} {{\n{body}\n}}").run("f", arguments, **options)


def binary(op, type_, a, b):
    name, _, flags = op.partition(" ")
    body = f"%r = {name} %a, %b {flags} : {type_}\nreturn %r : {type_}"
    return run(f"(%a: {type_}, %b: {type_}) -> {type_}", body, a, b)


@pytest.mark.parametrize(
    ("op", "type_", "fine", "poisoned"),
    [
        ("arith.addi overflow<nsw>", "i8", (126, 1), (127, 1)),
        ("arith.addi overflow<nuw>", "i8", (127, 1), (255, 1)),
        ("arith.subi overflow<nuw>", "i8", (1, 1), (0, 1)),
        ("arith.muli overflow<nsw>", "i8", (-64, 2), (64, 2)),
        ("arith.shli", "i8", (1, 7), (1, 8)),
        ("arith.shli overflow<nsw>", "i8", (-1, 7), (1, 7)),
        ("arith.shli overflow<nuw>", "i8", (1, 7), (2, 7)),
        ("arith.shrui", "i8", (1, 0), (1, -1)),
        ("arith.shrsi exact", "i8", (-4, 2), (-4, 3)),
        ("arith.divsi exact", "i8", (6, -3), (7, -3)),
        ("arith.addf fastmath<nnan>", "f32", (math.inf, 1), (math.inf, -math.inf)),
        ("arith.mulf fastmath<ninf>", "f32", (1e19, 1e19), (1e20, 1e20)),
    ],
)
def test_poison_starts_exactly_where_a_promise_is_broken(op, type_, fine, poisoned):
    assert not isinstance(binary(op, type_, *fine).results[0], Poison)
    assert isinstance(binary(op, type_, *poisoned).results[0], Poison)


@pytest.mark.parametrize("name", ["divsi", "remsi", "ceildivsi", "floordivsi", "divui", "remui", "ceildivui"])
def test_division(name):
    assert binary(f"arith.{name}", "i8", 5, 0).message == "division by zero"
    assert binary(f"arith.{name}", "i8", -128, -1).undefined == name.endswith("si")


POISON = "%p = ub.poison : index\n%c = arith.constant 1 : index\n%q = arith.muli %p, %c : index\n"
MEMORY = "%c = arith.constant 1 : index\n%m = memref.alloc() : memref<4xindex>\n"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (POISON + "scf.for %i = %c to %q step %c {}", "poison (test.mlir:2:6"),
        (POISON + "affine.if affine_set<(d) : (d - 1 == 0)>(%q) {}", "poison"),
        (POISON + "%t = arith.cmpi eq, %q, %c : index\nscf.if %t {}", "poison"),
        (POISON + "%d = arith.divui %c, %q : index", "poison"),
        (POISON + "%m = memref.alloca() : memref<4xi8>\n%v = memref.load %m[%q] : memref<4xi8>", "poison"),
        (MEMORY + "%v = memref.load %m[%c] : memref<4xindex>\nvector.print %v : index", "never written"),
        (MEMORY + "affine.store %c, %m[4] : memref<4xindex>", "index [4] is outside the shape 4"),
        (MEMORY + "affine.store %c, %m[-1] : memref<4xindex>", "index [-1] is outside"),
        (MEMORY + "%v = vector.load %m[%c] : memref<4xindex>, vector<4xindex>", "index [4] is outside"),
        (MEMORY + "memref.dealloc %m : memref<4xindex>\naffine.store %c, %m[0] : memref<4xindex>", "freed"),
        (MEMORY + "memref.dealloc %m : memref<4xindex>\nmemref.dealloc %m : memref<4xindex>", "freed before"),
        (MEMORY + "%n = memref.dim %m, %c : memref<4xindex>", "no dimension 1"),
        (MEMORY + "%a, %b = memref.distinct_objects %m, %m : memref<4xindex>, memref<4xindex>", "overlap"),
        (
            MEMORY + "%s = memref.subview %m[%c] [4] [1] : memref<4xindex> to memref<4xindex, strided<[1], offset: ?>>",
            "index [4] is outside",
        ),
        (
            MEMORY + "%r = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [-1]"
            " : memref<4xindex> to memref<2xindex, strided<[-1]>>\n"
            "affine.store %c, %r[1] : memref<2xindex, strided<[-1]>>",
            "outside the allocation",
        ),
        (
            MEMORY + "%d = memref.alloc(%c) : memref<?xi8>\n%s = memref.cast %d : memref<?xi8> to memref<2xi8>",
            "the type says 2",
        ),
        (MEMORY + "affine.parallel (%i) = (0) to (2) { affine.store %i, %m[0] : memref<4xindex> }", "race"),
    ],
)
def test_undefined_behaviour_is_found_at_its_op(body, message):
    outcome = run("()", body + "\nreturn")
    assert outcome.undefined
    assert message in outcome.message
    assert outcome.place.line == body.count("\n") + 2


def test_poison_that_is_not_chosen_or_used_is_harmless():
    body = POISON + "%t = arith.constant true\n%r = arith.select %t, %c, %q : index\nreturn %r : index"
    assert run("() -> index", body).results == (1,)


@pytest.mark.parametrize("unsigned", [False, True])
def test_every_loop_over_three_bits(unsigned):
    loop = program(f"""func.func @f(%a: i3, %b: i3, %s: i3) {{
      scf.for {"unsigned" * unsigned} %i = %a to %b step %s : i3 {{}}
      return
    }}""")
    numbers = range(8) if unsigned else range(-4, 4)
    for lower, upper, step in ((a, b, s) for a in numbers for b in numbers for s in numbers):
        runs = []
        outcome = loop.run("f", [lower, upper, step], observer=runs.append)
        values = range(lower, upper, step) if step > 0 else []
        assert outcome.undefined == (lower < upper and (step <= 0 or values[-1] + step not in numbers))
        if not outcome.undefined:
            assert [index % 8 for (index,) in runs[0].iterations] == [value % 8 for value in values]


def test_affine_expressions_wrap_before_they_divide():
    body = "%r = affine.apply affine_map<(d) -> ((d + 1) floordiv 2)>(%a)\nreturn %r : index"
    assert run("(%a: index) -> index", body, HIGHEST).results == (-(2**62),)


def test_the_observer_sees_each_execution_of_each_loop():
    body = """%r = affine.for %i = 1 to 3 iter_args(%t = %start) -> (tensor<?xi8>) {
        affine.parallel (%j, %k) = (0, 5) to (%i, 6) {}
        %next = tensor.empty(%i) : tensor<?xi8>
        affine.yield %next : tensor<?xi8>
      }
      return"""
    runs = []
    run("(%start: tensor<?xi8>)", body, Array((7,)), observer=runs.append)
    first, second, outer = runs
    assert (first.operands, first.iterations, second.iterations) == ((1,), [(0, 5)], [(0, 5), (1, 5)])
    assert [(index, tensor.shape) for index, tensor in outer.iterations] == [(1, (7,)), (2, (1,))]
    assert outer.results[0].shape == (2,)


@seeded
@given(st.lists(st.integers(-2, 2), min_size=4, max_size=4), st.booleans())
def test_races_are_those_of_the_definition(factors, inner_is_parallel):
    a, b, c, d = factors
    inner = "affine.parallel (%j) = (0) to (3)" if inner_is_parallel else "affine.for %j = 0 to 3"
    body = f"""affine.parallel (%i) = (0) to (3) {{ {inner} {{
        %v = affine.load %m[%i * {a} + %j * {b} + 8] : memref<20xi8>
        affine.store %v, %m[%i * {3 * c // 2} + %j * {d} + 10] : memref<20xi8>
      }} }}
      return"""
    points = [(i, j) for i in range(3) for j in range(3)]
    races = any(
        i * (3 * c // 2) + j * d + 10 in (k * a + n * b + 8, k * (3 * c // 2) + n * d + 10)
        for i, j in points
        for k, n in points
        if i != k or (inner_is_parallel and j != n)
    )
    outcome = run("(%m: memref<20xi8>)", body, Array())
    assert outcome.undefined == races or "outside" in outcome.message


def test_addresses_follow_the_overlap_of_arguments():
    body = "".join(f"%p{n} = memref.extract_aligned_pointer_as_index %{n} : memref<?xf32> -> index\n" for n in "ab")
    call = ("(%a: memref<?xf32>, %b: memref<?xf32>) -> (index, index)", body + "return %pa, %pb : index, index")
    first, second = run(*call, Array((9,), buffer=0), Array((9,), buffer=0, start=3)).results
    assert second - first == 12
    first, second = run(*call, Array((5000,)), Array((9,))).results
    assert second - first >= 20000


def test_noalias_is_a_promise():
    call = ("(%a: memref<4xi8> {llvm.noalias}, %b: memref<4xi8>)", "return")
    assert run(*call, Array(buffer=0), Array(buffer=0, start=3)).undefined
    assert not run(*call, Array(buffer=0), Array(buffer=0, start=4)).undefined


def test_an_unknown_op_depends_on_its_operands_and_on_what_came_before():
    def results(first, value):
        body = f'"x.{first}"() : () -> ()\n%r = "x.get"(%a) : (i8) -> f64\nreturn %r : f64'
        return run("(%a: i8) -> f64", body, value).results

    assert results("one", 1) == results("one", 1)
    assert len({results("one", 1), results("two", 1), results("one", 2)}) == 3


@pytest.mark.parametrize(
    "body",
    [
        f"affine.for %i = 0 to {HIGHEST} {{}}\nreturn",
        f"affine.parallel (%i, %j) = (0, 0) to ({HIGHEST}, {HIGHEST}) {{}}\nreturn",
        f"affine.parallel (%i, %j) = (0, 0) to ({HIGHEST}, 0) {{}}\nreturn",
        "cf.br ^again\n^again:\ncf.br ^again",
        "call @f() : () -> ()\nreturn",
        "%m = memref.alloc() : memref<1000000x1000000xf32>\nreturn",
    ],
)
def test_limits(body):
    assert run("()", body, steps=50_000).too_long


def test_nests_deeper_than_python_allows():
    opening = "".join(f"%r{n} = affine.for %i{n} = 0 to 1 iter_args(%x{n + 1} = %x{n}) -> (i8) {{\n" for n in range(40))
    closing = "".join(f"affine.yield %r{n + 1} : i8\n}}\n" for n in reversed(range(40)))
    body = f"{opening}%r40 = arith.addi %x40, %x0 : i8\n{closing}return %r0 : i8"
    assert run("(%x0: i8) -> i8", body, 21).results == (42,)


@pytest.mark.parametrize(
    "body",
    [
        "%r = arith.addi %a : i8",
        "%r = arith.addi %a, %a : i16",
        "%r = arith.addf %a, %a : i8",
        "%r = memref.load %m[] : memref<4xi8>",
        "%r = memref.load %m[%m] : memref<4xi8>",
        "%r = arith.constant dense<[1, 2]> : vector<3xi8>",
        "%r = vector.step : vector<99999999999xindex>",
        '%r = "vector.shuffle"() <{mask = array<i64: 0>}> : () -> vector<1xi8>',
        "%r = memref.get_global @missing : memref<i8>",
        "call @f() : () -> ()",
    ],
)
def test_ill_formed_ops_get_a_located_error(body):
    with pytest.raises(EqloopError) as error:
        run("(%a: i8, %m: memref<4xi8>)", body + "\nreturn", 1, Array())
    assert error.value.place.line == 2


@seeded
@given(st.floats(allow_nan=False), st.sampled_from([("f16", np.float16, "<H"), ("f32", np.float32, "<I")]))
def test_rounding_and_bits_agree_with_numpy(value, format_):
    type_, dtype, code = format_
    for number in (value, math.fmod(value, 1e-3) if math.isfinite(value) else 65520.0):
        with np.errstate(over="ignore"):
            expected = dtype(number)
        (bits,) = struct.unpack(code, expected.tobytes())
        assert floats.to_bits(floats.rounding(type_)(number), type_) == bits
        assert repr(floats.from_bits(bits, type_)) == repr(float(expected))


def test_a_conversion_rounds_only_once():
    assert floats.round_exact(2**60 + 2**36 + 1, "f32") == 2**60 + 2**37


@pytest.mark.parametrize(
    "array", [Array(), Array((), "zeros"), Array((2, 3), "random", 7, 0, 4, (-3, 1), 5), Array((2,), values=("1", "2"))]
)
def test_arrays_read_back_from_their_text(array):
    assert parse_argument(str(array)) == array


@needs_mlir
def test_memrefs_print_as_in_the_support_library():
    text = """memref.global @g : memref<2x1x2xf32> = dense<[[[1.0, 2.5]], [[3.0, 1.0e9]]]>
      func.func private @printMemrefF32(memref<*xf32>)
      func.func @main() {
        %g = memref.get_global @g : memref<2x1x2xf32>
        %u = memref.cast %g : memref<2x1x2xf32> to memref<*xf32>
        call @printMemrefF32(%u) : (memref<*xf32>) -> ()
        return
      }"""
    assert program(text).run("main").printed.partition("rank =")[2] == mlir_runner(text).partition("rank =")[2]
