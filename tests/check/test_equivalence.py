import pytest

from eqloop.mlir.source import EqloopError
from tests.check.verifying import DIFFERENT, SAME, UNDECIDED, changed, check, function, renamed
from tests.tools import mlir_opt, needs_mlir


def test_a_counterexample_is_shrunk():
    before = function("(%n: index)", "affine.for %i = 0 to %n { vector.print %i : index }")
    after = changed(before, "to %n", "to min affine_map<()[n] -> (n, 11)>()[%n]")
    verdict = check(before, after)
    assert verdict.counterexample.input.arguments == (12,)
    assert "BEFORE has print('11\\n')" in verdict.reason


def test_a_bound_that_wraps_only_at_the_limit_is_found():
    before = function(
        "(%n: index, %m: index)",
        'affine.for %i = 4 to %n { "x.op"(%i) : (index) -> () }\naffine.for %j = 0 to %m {}',
    )
    after = changed(
        before, "%i = 4 to %n {", "%k = 0 to affine_map<()[n] -> (n - 4)>()[%n] {\n%i = affine.apply #up(%k)\n"
    )
    verdict = check(before, "#up = affine_map<(k) -> (k + 4)>\n" + after, examples=400)
    assert verdict.counterexample.input.arguments[0] < -(2**63) + 4


COPY = function(
    "(%a: memref<?xf32>, %b: memref<?xf32>)",
    """%c0 = arith.constant 0 : index
    %n = memref.dim %a, %c0 : memref<?xf32>
    affine.for %i = 0 to affine_map<()[n] -> (n - 1)>()[%n] step 2 {
      %x = affine.load %a[%i] : memref<?xf32>
      FIRST
      %y = affine.load %a[%i + 1] : memref<?xf32>
      SECOND
      affine.store %y, %b[%i + 1] : memref<?xf32>
    }""",
)
STORE = "affine.store %x, %b[%i] : memref<?xf32>"
IN_ORDER, LOADS_FIRST = (COPY.replace("FIRST", a).replace("SECOND", b) for a, b in ((STORE, ""), ("", STORE)))


def test_memrefs_overlap_unless_promised_apart():
    first, second = check(IN_ORDER, LOADS_FIRST).counterexample.input.arguments
    assert (first.shape, first.buffer, second.buffer, second.start - first.start) == ((2,), 0, 0, 1)
    apart = [text.replace("f32>,", "f32> {llvm.noalias},", 1) for text in (IN_ORDER, LOADS_FIRST)]
    assert check(*apart).equivalent
    assert "llvm.noalias" in check(IN_ORDER, apart[0]).reason


def test_large_sizes_are_tried():
    after = changed(IN_ORDER, "to affine_map<()[n] -> (n - 1)>", "to min affine_map<()[n] -> (n - 1, 64)>")
    assert check(IN_ORDER, after).status is DIFFERENT


def test_shapes_that_must_agree_mostly_do():
    before = function(
        "(%x: memref<?x?xi32>, %w: memref<?xi32>, %y: memref<?x?xi32>, %n: index, %m: index, %k: index)",
        """affine.for %i = 0 to %n { affine.for %j = 0 to %m { affine.for %t = 0 to %k {
          %a = affine.load %x[%i, %j * 2 + %t] : memref<?x?xi32>
          %b = affine.load %w[%t] : memref<?xi32>
          %p = arith.muli %a, %b : i32
          affine.store %p, %y[%i, %j] : memref<?x?xi32>
        } } }""",
    )
    (verdict,) = check(before, changed(before, "%p", "%q"), examples=60).functions
    assert verdict.status is SAME
    assert verdict.coverage.compared > 2 * verdict.coverage.undefined
    assert verdict.coverage.before.executed == verdict.coverage.before.total == 8


def test_after_may_be_more_defined_but_not_less():
    wrapping = function("(%a: i8) -> i8", "%r = arith.addi %a, %a : i8\nreturn %r : i8")
    promising = changed(wrapping, "%a, %a", "%a, %a overflow<nsw>")
    assert check(promising, wrapping).equivalent
    assert "poison (after.mlir:2:6" in check(wrapping, promising).reason
    dividing = changed(wrapping, "return", "%unused = arith.divui %a, %a : i8\nreturn")
    assert check(dividing, wrapping).equivalent
    assert "division by zero" in check(wrapping, dividing).reason


def test_floats_compare_bit_for_bit():
    before = function("(%a: f32) -> f32", "return %a : f32")
    after = changed(before, "return %a", "%z = arith.constant 0.0 : f32\n%r = arith.addf %a, %z : f32\nreturn %r")
    assert check(before, after).reason == "result 0 is -0.0 in BEFORE and 0.0 in AFTER"
    assert check(before, changed(after, "0.0", "-0.0")).equivalent


def test_sums_keep_their_order_unless_a_flag_allows():
    forward = function(
        "(%m: memref<9xf32>, %start: f32) -> f32",
        """%r = affine.for %i = 0 to 9 iter_args(%sum = %start) -> (f32) {
          %v = affine.load %m[%i] : memref<9xf32>
          %next = arith.addf %sum, %v : f32
          affine.yield %next : f32
        }
        return %r : f32""",
    )
    backward = changed(forward, "[%i]", "[8 - %i]")
    loose = changed(forward, "%sum, %v", "%sum, %v fastmath<reassoc>")
    assert check(forward, backward).status is DIFFERENT
    assert check(loose, backward).equivalent
    assert check(loose, changed(backward, "0 to 9", "0 to 8")).status is DIFFERENT


def test_a_race_discards_an_input_of_before_and_condemns_after():
    sequential = function(
        "(%a: memref<4xi8>, %b: memref<4xi8>)",
        """affine.for %i = 0 to 4 {
          %v = affine.load %a[%i] : memref<4xi8>
          affine.store %v, %b[%i] : memref<4xi8>
        }""",
    )
    parallel = changed(sequential, "affine.for %i = 0 to 4", "affine.parallel (%i) = (0) to (4)")
    (verdict,) = check(parallel, changed(sequential, "[%i]", "[3 - %i]")).functions
    assert verdict.status is SAME
    assert verdict.coverage.undefined
    assert "race" in check(sequential, parallel).reason


def get(index, name=None):
    return f'%x{name or index} = "x.get"(%c{index}) : (index) -> f32'


def put(index, name=None):
    return f'"x.put"(%x{name or index}) : (f32) -> ()'


def events(*lines):
    constants = [f"%c{number} = arith.constant {number} : index" for number in range(4)]
    return function("() -> f32", "\n".join([*constants, *lines, '%r = "x.last"() : () -> f32', "return %r : f32"]))


def loop(lower, upper, parallel=True):
    header = f"affine.parallel (%ci) = ({lower}) to ({upper})" if parallel else f"affine.for %ci = {lower} to {upper}"
    return f"{header} {{\n{get('i')}\n{put('i')}\n}}"


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ([loop(0, 3)], [loop(2, 3), loop(0, 2)], SAME),
        ([loop(0, 3)], [loop(0, 3, parallel=False)], SAME),
        ([loop(0, 3)], [get(2), get(1), put(1), put(2), loop(0, 1)], SAME),
        ([loop(0, 3)], [loop(0, 2)], DIFFERENT),
        ([loop(0, 3)], [loop(0, 3), loop(2, 3)], DIFFERENT),
        ([loop(0, 2), loop(2, 4)], [loop(2, 4), loop(0, 2)], DIFFERENT),
        ([loop(0, 2, parallel=False)], [get(0), put(0), get(1), put(1)], SAME),
        ([loop(0, 2, parallel=False)], [get(0), get(1), put(0), put(1)], DIFFERENT),
        ([loop(0, 2, parallel=False)], [loop(0, 2)], DIFFERENT),
    ],
)
def test_the_order_of_unknown_ops(before, after, status):
    assert check(events(*before), events(*after), examples=8).status is status


def test_one_parallel_iteration_keeps_its_own_order():
    a, b = '"x.a"(%i) : (index) -> ()', '"x.b"(%i) : (index) -> ()'
    before, after = (function("()", f"affine.parallel (%i) = (0) to (2) {{\n{x}\n{y}\n}}") for x, y in ((a, b), (b, a)))
    assert "too early" in check(before, after).reason


@pytest.mark.parametrize("access", ["%r = affine.load %m[0] : memref<2xf32>", "affine.store %r, %m[0] : memref<2xf32>"])
def test_an_unknown_op_reads_and_writes_its_memrefs(access):
    unknown, signature = "x.touch %m : memref<2xf32>", f"(%m: memref<2xf32>{', %r: f32' * ('store' in access)}) -> f32"
    before, after = (
        function(signature, f"{a}\n{b}\nreturn %r : f32") for a, b in ((access, unknown), (unknown, access))
    )
    assert check(before, after).status is DIFFERENT


def test_a_result_keeps_its_type_when_the_use_that_spelled_it_is_gone():
    get = "%{0} = x.get : i32\nx.use %{0} : i32\n"
    before = function("()", get.format("a") + get.format("b") + "%dead = arith.addi %b, %b : i32")
    assert check(before, before.partition("%dead")[0] + "return }", examples=4).equivalent


def test_loops_inside_other_dialects_are_checked():
    before = "x.func @k(%n: index) {\naffine.for %i = 0 to %n {\nx.use %i : index\n}\nx.return\n}"
    assert check(before, renamed(before)).equivalent
    assert check(before, changed(before, "0 to", "1 to")).status is DIFFERENT


def test_the_same_text_is_not_enough_if_what_it_uses_differs():
    before = """#map = affine_map<(d) -> (d + 1)>
      memref.global @g : memref<index> = dense<1>
      func.func @inner() -> index {
        %g = memref.get_global @g : memref<index>
        %v = memref.load %g[] : memref<index>
        %r = affine.apply #map(%v)
        return %r : index
      }
      func.func @f() -> index {
        %r = call @inner() : () -> index
        return %r : index
      }"""
    assert "text is the same" in check(before, before + "\n// a comment", function="f").reason
    for old, new in (
        ("d + 1", "d + 2"),
        ("dense<1>", "dense<2>"),
        ("return %r : index\n      }\n ", "return %v : index }\n"),
    ):
        assert check(before, changed(before, old, new), function="f").status is DIFFERENT


def test_resources_are_read():
    body = "%t = arith.constant dense_resource<weights> : tensor<2xi8>\nreturn %t : tensor<2xi8>"
    before = (
        function("() -> tensor<2xi8>", body) + '{-# dialect_resources: { builtin: { weights: "0x010000000507" } } #-}'
    )
    assert check(before, changed(before, "0507", "0508")).reason == "result 0[1] is 7 in BEFORE and 8 in AFTER"


EMPTY = function("(%n: index)", "affine.for %i = 0 to 2 {}")
UNKNOWN = function("()", '"x.op"() {size = 1} : () -> ()')
RARE = function(
    "(%n: index)",
    """%square = arith.muli %n, %n : index
    affine.if affine_set<(n) : (n - 15241578750190521 == 0)>(%square) { affine.for %i = 0 to 2 {} }""",
)
BROKEN = function("(%m: memref<2xi8>)", "%i = affine.load %m[2] : memref<2xi8>")


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (RARE, renamed(RARE), "no valid input entered a loop"),
        (BROKEN, renamed(BROKEN), "undefined on every input that was tried; mostly at before.mlir:2:6"),
        (EMPTY, changed(EMPTY, "to 2", "to 999999999999"), "AFTER stops"),
        (EMPTY, changed(EMPTY, "@f", "@g"), "does not define"),
        (EMPTY, changed(EMPTY, "index", "i32"), "other types"),
        (EMPTY, changed(EMPTY, "{}", "{ memref.unheard_of %n : index }"), "only one file has 'memref.unheard_of'"),
        (EMPTY, changed(EMPTY, "{}", "{ %r = vector.broadcast %i : index to vector<[4]xindex> }"), "after.mlir:2"),
        (UNKNOWN, changed(UNKNOWN, "1", "2"), "written differently"),
    ],
)
def test_doubt_is_never_equivalence(before, after, reason):
    verdict = check(before, after, examples=12, steps=1000)
    assert verdict.status is UNDECIDED
    assert reason in verdict.reason


def test_a_garbled_op_is_an_error():
    with pytest.raises(EqloopError, match=r"after.mlir:2:45: error: cannot read this 'arith.addi'"):
        check(EMPTY, changed(EMPTY, "{}", "{ %r = arith.addi %i : index }"))


LARGE = function(
    "(%a: memref<300x300xf32>, %b: memref<300x300xf32>)",
    """affine.for %i = 0 to 300 { affine.for %j = 0 to 300 {
      %v = affine.load %a[%i, %j] : memref<300x300xf32>
      affine.store %v, %b[%j, %i] : memref<300x300xf32>
    } }""",
)


def test_a_large_kernel_is_undecided_without_the_tools(monkeypatch):
    monkeypatch.setenv("PATH", "")
    verdict = check(LARGE, renamed(LARGE), examples=8, steps=50_000)
    assert verdict.status is UNDECIDED
    assert "cannot find mlir-opt" in verdict.reason


@needs_mlir
def test_a_large_kernel_runs_natively():
    (right,) = check(LARGE, mlir_opt(LARGE, "--affine-loop-coalescing"), examples=8, steps=50_000).functions
    assert (right.status, right.coverage.compared) == (SAME, 0)
    assert right.coverage.native > 1
    short = check(LARGE, changed(LARGE, "%j = 0 to 300", "%j = 0 to 299"), examples=8, steps=50_000)
    assert "%b[299, 0]" in short.reason
    swapped = changed(LARGE, "%i = 0 to 300 { affine.for %j", "%j = 0 to 300 { affine.for %i")
    assert "buffer=0:start=1" in str(check(LARGE, swapped, examples=8, steps=50_000))
