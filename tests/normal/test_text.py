"""The normal form shows only in nests that are rewritten."""

from eqloop import Modes, Options, explore, optimize, verify
from eqloop.check.verdict import Status
from tests.normal.test_variables import AHEAD, CELL, ROW_SUMS
from tests.rules.applying import applied, kernel, refusal
from tests.tools import mlir_opt, needs_mlir

SECOND = ROW_SUMS.replace("HERE", "// the second nest")
TWO = kernel(AHEAD + SECOND)


def test_an_untouched_nest_comes_back_byte_for_byte():
    assert optimize(TWO, Options(rules=[])).text == TWO
    assert explore(TWO, Options(rules=["unroll"]))[0].original.text() == TWO
    assert optimize(TWO, schedule="vectorize(i, 4)", nest="1").text.endswith(TWO[TWO.rindex("affine.for %i") :])


def test_a_fixed_mode_keeps_the_variable():
    assert optimize(kernel(AHEAD), modes=Modes(unroll_factor=2)).text.count(f"affine.load {CELL}") == 4


def test_messages_give_the_users_lines():
    text = kernel(AHEAD.replace("affine.store %sum, %B[%i]", "use(%i)"))
    line = text[: text.index("test.use")].count("\n") + 1
    assert f"'test.use' at line {line} " in refusal(text, "vectorize(i, 4)")


def test_line_endings_and_comments_are_kept():
    text = "\ufeff" + kernel(AHEAD.replace("%old =", "// étape\n%old =")).replace("\n", "\r\n")
    after = applied(text, "vectorize(i, 4)")
    assert "// étape\r\n" in after and "\n" not in after.replace("\r\n", "")


@needs_mlir
def test_generic_form_gives_the_same_loops():
    generic = mlir_opt(kernel(AHEAD), "--mlir-print-op-generic")
    mlir_opt(applied(generic, "vectorize(arg4, 4)"))


def test_a_renamed_result_reaches_a_nest_that_keeps_its_text():
    first = """%y = affine.for %i = 0 to 2 iter_args(%v = %x) -> f32 {
      %w = arith.addf %v, %v : f32
      affine.yield %w : f32
    }
    """
    text = kernel(first + AHEAD.replace("%x", "%y"))
    after = optimize(text, schedule="unroll(i, full)", nest="1").text
    assert "%y" not in after and f"affine.load {CELL}" in after
    assert verify(text, after, native=False, examples=20).status is Status.EQUIVALENT
