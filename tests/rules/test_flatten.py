import pytest

from tests.rules.applying import applied, filled, kernel, outline, refusal


def test_whole_rows_are_laid_end_to_end():
    after = applied(filled(rows="0 to 5"), "flatten(i, j)")
    assert outline(after) == "[S]"
    assert "= 0 to 60" in after and "to memref<144xf32>" in after
    assert "floordiv" not in after and " mod " not in after


def test_a_run_time_row_length_is_checked():
    assert outline(applied(filled("0 to %n", "0 to %m", A="memref<?x?xf32>"), "flatten(i, j)")) == "([S]|[[S]])"


def test_short_rows_then_fill_whole_vectors():
    text = filled("0 to 8", "0 to 3", A="memref<8x3xf32>")
    assert outline(applied(text, "flatten(i, j); vectorize(i*j, 4)")) == "[V]"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (filled(columns="0 to 11"), "%j is not known to cover whole rows in the access at line 2"),
        (filled(rows="1 to 12"), "%i does not count from 0 in steps of 1"),
        (filled().replace("[%i, %j]", "[%j, %i]"), "does not have %i and %j side by side in a dense array"),
        (filled(A="memref<12x12xf32, strided<[16, 1]>>"), "does not have %i and %j side by side in a dense array"),
        (kernel("affine.for %i = 0 to 4 { affine.for %j = 0 to 4 { use(%i) } }"), "%i is used other than as a sub"),
        (
            kernel("affine.for %i = 0 to 4 { affine.parallel (%j) = (0) to (12) { affine.store %x, %A[%i, %j] } }"),
            "%i is an affine.for and %j an affine.parallel",
        ),
        (
            kernel("affine.for %i = 0 to 4 {\nuse(%i)\naffine.for %j = 0 to 4 { use(%j) } }"),
            "%j is not the whole body of %i",
        ),
    ],
)
def test_refusals(text, reason):
    assert reason in refusal(text, "flatten(i, j)")
