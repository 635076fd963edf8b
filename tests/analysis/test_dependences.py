import pytest

from eqloop import parse
from eqloop.analysis.region_analysis import Analyses
from eqloop.egraph.facts import Facts
from eqloop.egraph.source import variable
from eqloop.loops.reading import find_nests
from tests.commands import counting_nest
from tests.rules.applying import MATMUL, kernel, shifted


def carried(text):
    """For each loop that carries a dependence: the ways in which the inner indices can move along it."""
    analysis = Analyses().of(find_nests(parse(text)).in_source_order[0])
    return {
        name: {(inner.name, sign) for _, one in found for inner, signs in one.inner for sign in signs if sign}
        for name, loop in analysis.region.loops.items()
        if (found := Facts(analysis).subject(None).carried_by(variable(loop)))
    }


def copying(source, target, header="affine.for %i = 0 to 6", **types):
    return kernel(f"{header} {{\n%v = affine.load {source}\naffine.store %v, {target}\n}}", **types)


@pytest.mark.parametrize(
    ("row", "column", "expected"),
    [
        (0, 0, {}),
        (0, -1, {"j": set()}),
        (-1, 0, {"i": set()}),
        (-1, -1, {"i": {("j", 1)}}),
        (-1, 1, {"i": {("j", -1)}}),
        (1, -1, {"i": {("j", -1)}}),
        (0, 10, {}),
    ],
)
def test_stencils(row, column, expected):
    assert carried(shifted(row, column)) == expected


def test_a_sum_in_memory_is_carried_by_the_reduction_loop_alone():
    assert carried(MATMUL) == {"k": set()}


@pytest.mark.parametrize(
    ("text", "depends"),
    [
        (copying("%A[%i * 2 + 1]", "%A[%i * 2]"), False),
        (copying("%A[%i + 6]", "%A[%i]"), False),
        (copying("%A[%i + 5]", "%A[%i]"), True),
        (copying("%A[%i + 1]", "%A[%i]", "affine.for %i = 0 to 10 step 2"), False),
        (copying("%A[%i + symbol(%n)]", "%A[%i]"), True),
        (copying("%A[%i + symbol(%n)]", "%A[%i + symbol(%n)]"), False),
        (copying("%B[%i]", "%A[%i mod 4]"), True),
        (copying("%B[%i]", "%A[%i]", A="memref<12xf32, affine_map<(i) -> (i floordiv 2)>>"), True),
    ],
)
def test_subscripts_are_compared_exactly(text, depends):
    assert bool(carried(text)) is depends


def test_a_subscript_from_memory_may_be_anything():
    body = "scf.for %i = %c0 to %n step %c1 {\n%at = memref.load %B[%i]\nmemref.store %x, %A[%at]\n}"
    assert carried(kernel(body, B="memref<?xindex>")) == {"i": set()}


def test_an_unknown_op_depends_on_itself_every_way():
    assert carried(counting_nest(3, 3)) == {"i": {("j", 1), ("j", -1)}, "j": set()}


def test_an_iter_arg_is_a_dependence():
    body = "%r = affine.for %i = 0 to 4 iter_args(%a = %n) -> index { affine.yield %i : index }"
    assert carried(kernel(body)) == {"i": set()}


def test_a_buffer_of_one_iteration_carries_nothing():
    allocation, store = "%cell = memref.alloca() : memref<f32>", "affine.store %x, %cell[] : memref<f32>"
    assert carried(kernel(f"affine.for %i = 0 to 4 {{\n{allocation}\n{store}\n}}")) == {}
    assert carried(kernel(f"{allocation}\naffine.for %i = 0 to 4 {{ {store} }}")) == {"i": set()}


def test_a_parallel_loop_carries_nothing():
    assert carried(kernel("affine.parallel (%i) = (0) to (4) { use(%i) }")) == {}


@pytest.mark.parametrize(
    ("use", "escapes"),
    [
        ("memref.dealloc %t : memref<f32>", False),
        ("memref.store %t, %slot[] : memref<memref<f32>>", True),
        ("%u = memref.cast %t : memref<f32> to memref<f32>  memref.store %u, %slot[] : memref<memref<f32>>", True),
    ],
)
def test_an_allocation_is_private_to_its_iteration_unless_it_escapes(use, escapes):
    body = f"""affine.for %i = 0 to 6 {{
      %t = memref.alloc() : memref<f32>
      affine.for %j = 0 to 6 {{ memref.store %x, %t[] : memref<f32> }}
      {use.replace("  ", chr(10))}
    }}"""
    assert (("j", -1) in carried(kernel(body, slot="memref<memref<f32>>")).get("i", ())) is escapes


def scaled(opening, closing="}", factor=32):
    """A store to A[%i * factor], whose subscript wraps if %i gets large."""
    store = f"%p = arith.muli %i, %c{factor} : index\nmemref.store %x, %A[%p]"
    return kernel(f"{opening}\n{store}\n{closing}", A="memref<?xf32>")


def test_a_subscript_that_moves_in_short_steps_cannot_wrap():
    assert carried(scaled("scf.for %i = %lo to %n step %c2 {")) == {}
    assert carried(scaled("scf.for %i = %lo to %n step %s {", factor=1)) == {}


def test_a_subscript_that_can_leap_may_wrap_onto_itself():
    assert "i" in carried(scaled("scf.for %i = %c0 to %n step %s {"))
    sometimes = "scf.for %i = %c0 to %n step %c1 {\n%t = arith.cmpi ne, %i, %m : index\nscf.if %t {"
    assert "i" in carried(scaled(sometimes, "} }", factor=2**30))
    restarted = "%end = arith.addi %o, %c1 overflow<nsw> : index\nscf.for %i = %o to %end step %c1 {"
    assert "o" in carried(scaled("scf.for %o = %c0 to %n step %s {\n" + restarted, "} }"))
