import re

import pytest

from tests.commands import counting_nest
from tests.rules.applying import CURVED, MATMUL, applied, kernel, outline, refusal, shifted


def order(text):
    return "".join(re.findall(r"for %([ijk])", text))


def cube(subscripts="%i, %j, %k", innermost="1 to 5"):
    return kernel(f"""affine.for %i = 1 to 5 {{ affine.for %j = 1 to 5 {{ affine.for %k = {innermost} {{
      %v = affine.load %A[{subscripts}]
      affine.store %v, %A[%i, %j, %k]
    }} }} }}""")


@pytest.mark.parametrize(("schedule", "expected"), [("interchange(j, k)", "ikj"), ("interchange(i, k)", "kij")])
def test_the_inner_loop_moves_out(schedule, expected):
    assert order(applied(MATMUL, schedule, assume_no_alias=True)) == expected


def test_a_dependence_that_runs_forwards_in_both_loops_allows_it():
    assert order(applied(shifted(-1, -1), "interchange(i, j)")) == "ji"


def test_a_step_that_may_be_zero_does_not_move_ahead_of_an_empty_loop():
    text = kernel("scf.for %i = %c0 to %n step %c1 { scf.for %j = %c0 to %c9 step %s { memref.store %x, %A[%i, %j] } }")
    assert outline(applied(text, "interchange(i, j)")) == "([[S]])"


@pytest.mark.parametrize(("columns", "expected"), [("%m", "(<S>)"), ("9", "<S>")])
def test_nor_does_a_dimension_that_could_idle_for_long(columns, expected):
    text = kernel(f"affine.parallel (%i, %j) = (0, 0) to (%n, {columns}) {{ affine.store %x, %A[%i, %j] }}")
    assert outline(applied(text, "interchange(i, j)")) == expected


@pytest.mark.parametrize(
    ("text", "inner", "reason"),
    [
        (shifted(-1, 1), "j", "uses in a later iteration of %i, at an earlier value of %j"),
        (cube("%i, %j - 1, %k + 1"), "k", "uses in a later iteration of %j, at an earlier value of %k"),
        (CURVED, "j", "the bound of %j depends on %i"),
        (cube(innermost="0 to affine_map<(j) -> (j)>(%j)"), "k", "the bound of %k depends on %j"),
        (counting_nest(4, 4), "j", "'test.use' at line 4 may do anything"),
        (
            kernel("affine.for %i = 0 to 4 {\naffine.store %x, %A[%i]\naffine.for %j = 0 to 4 { use(%j) } }"),
            "j",
            "%j is not perfectly nested in %i",
        ),
    ],
)
def test_refusals(text, inner, reason):
    assert reason in refusal(text, f"interchange(i, {inner})")
