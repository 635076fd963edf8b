"""Vector code, and the iterations that are left over."""

import pytest

from tests.rules.applying import applied, kernel, named, outline


def doubling(end, size="?", target="%i", op="arith.addi %v, %v"):
    body = f"%v = affine.load %B[%i]\n%w = {op} : i32\naffine.store %w, %A[{target}]"
    text = kernel(f"affine.for %i = 0 to {end} {{\n{body}\n}}", A="memref<?xi32>", B=f"memref<{size}xi32>")
    return applied(text, "vectorize(i, 4, 2)", assume_no_alias=True)


@pytest.mark.parametrize(
    ("count", "expected"), [(16, "[VV]"), (20, "[VV]V"), (22, "[VV]VV"), (19, "[VV]M"), (8, "VV"), (3, "M")]
)
def test_a_known_remainder_takes_shorter_vectors_or_a_mask(count, expected):
    assert outline(doubling(count, size=count)) == expected


def test_an_unknown_remainder_goes_under_a_mask():
    assert outline(doubling("%n")) == "[VV][M]"


def test_a_division_does_not_run_in_unused_lanes():
    assert outline(doubling("%n", op="arith.divsi %v, %v")) == "[VV][S]"


def test_a_strided_store_goes_an_element_at_a_time():
    assert outline(doubling("%n", target="%i * 2")) == "[SSSSSSSS][S]"


def test_the_index_becomes_a_ramp_and_a_scalar_is_broadcast():
    body = "affine.for %i = 0 to 12 {\n%v = arith.muli %i, %n : index\naffine.store %v, %A[%i]\n}"
    after = applied(kernel(body, A="memref<12xindex>"), "vectorize(i, 4)")
    assert "dense<[0, 1, 2, 3]> : vector<4xindex>" in after and "vector.broadcast %n" in after


def test_a_multiply_and_an_add_stay_apart_and_keep_their_flags():
    body = """affine.for %i = 0 to 12 {
      %v = affine.load %A[%i]
      %p = arith.mulf %v, %x fastmath<nsz> : f32
      %w = arith.addf %p, %v : f32
      affine.store %w, %A[%i]
    }"""
    after = applied(kernel(body), "vectorize(i, 4)")
    (multiply,), (add,) = named(after, "arith.mulf"), named(after, "arith.addf")
    assert (multiply.properties["flags"], add.properties["flags"]) == ({"nsz"}, set())
