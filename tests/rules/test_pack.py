import pytest

from eqloop import Options, optimize
from tests.rules.applying import MATMUL, applied, kernel, named, outline, refusal

TRANSPOSED = MATMUL.replace("%B[%k, %j]", "%B[%j, %k]")
SCALED = MATMUL.replace("%product = arith.mulf %a,", "%scaled = arith.negf %a : f32\n%product = arith.mulf %scaled,")


def buffers(text):
    return named(text, "memref.alloc") + named(text, "memref.alloca")


@pytest.mark.parametrize("text", [MATMUL, TRANSPOSED, SCALED], ids=["plain", "transposed", "scaled"])
@pytest.mark.parametrize(
    "schedule",
    [
        "pack(i)",
        "pack(i); unroll-and-jam(i, 5); vectorize(j, 4, 2)",
        "tile(j, 8, i); tile(k, 5, i); pack(i); vectorize(j, 4)",
    ],
)
def test_the_loop_reads_a_copy(text, schedule):
    after = applied(text, schedule)
    assert buffers(after) and len(named(after, "memref.dealloc")) == len(named(after, "memref.alloc"))


def test_a_transposed_operand_is_read_as_whole_vectors():
    after = applied(TRANSPOSED, "pack(i); vectorize(j, 4)", assume_no_alias=True)
    product = after[after.index("affine.for %i") :]
    assert "vector.load" in product and "vector.shuffle" not in product and "%B[" not in product


def test_memrefs_that_may_overlap_are_checked():
    assert outline(applied(MATMUL, "pack(i)")).endswith("|[[[S]]])")


def test_what_the_loop_stores_to_is_not_copied():
    assert "store" in refusal(MATMUL.replace("%B[%k, %j]", "%C[%k, %j]"), "pack(i)")


def test_what_is_read_once_is_not_copied():
    assert refusal(MATMUL, "pack(k)")


@pytest.mark.parametrize("text", [MATMUL, TRANSPOSED], ids=["plain", "transposed"])
def test_a_large_product_is_packed_by_default(text):
    (choice,) = optimize(text.replace("12", "1024"), Options(target="avx2")).choices
    assert "pack(i)" in choice.message and choice.message.endswith(", proven")


def test_a_row_is_packed_only_for_what_is_computed_from_it():
    assert refusal(MATMUL, "pack(j)")
    after = applied(SCALED, "pack(j)", assume_no_alias=True)
    assert after.index("arith.negf") < after.index("affine.for %j")


def test_a_copy_from_rows_of_unknown_stride_checks_that_stride():
    text = MATMUL.replace("memref<12x12xf32>", "memref<12x12xf32, strided<[?, ?]>>").replace("B[%k, %j]", "B[%j, %k]")
    loads = named(applied(text, "pack(i)"), "vector.load")
    assert loads and all("strided<[?, 1]" in load.operands[0].type for load in loads)


@pytest.mark.parametrize("schedule", ["pack(i); interchange(j, k)", "pack(i); fuse(l, j, 3)"])
def test_a_copy_is_right_when_later_steps_turn_its_layout(schedule):
    text = kernel("""affine.for %i = 0 to 3 {
      affine.for %l = 0 to 12 { affine.store %x, %A[%i, %l] }
      affine.for %j = 0 to 12 { affine.for %k = 0 to 12 {
        %b = affine.load %B[%j, %k]
        affine.store %b, %C[%i, %k, %j]
      } }
    }""")
    assert "%packed" in applied(text, schedule)
