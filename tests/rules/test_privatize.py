"""`privatize`, and the proof of a buffer that stands in for a visible array."""

import pytest

from eqloop import Options, optimize
from tests.proof.test_prover import proof
from tests.rules.applying import applied, kernel, named, refusal


def through_workspace(fills="0 to 12", reads="0 to 12", rows="0 to %n"):
    return kernel(f"""affine.for %i = {rows} {{
      affine.for %j = {fills} {{
        %a = affine.load %A[%i, %j]
        affine.store %a, %C[%j]
      }}
      affine.for %k = {reads} {{
        %c = affine.load %C[11 - %k]
        affine.store %c, %B[%i, %k]
      }}
    }}""")


SHRINKING = "0 to affine_map<(i) -> (12 - i)>(%i)"


def test_threads_can_share_a_loop_once_each_has_its_own_workspace():
    assert "in a later iteration of %i" in refusal(through_workspace(), "parallelize(i)")
    (loop,) = named(applied(through_workspace(), "privatize(i); parallelize(i); vectorize(j, 4)"), "affine.parallel")
    assert [op.name for op in loop.walk() if "alloc" in op.name] == ["memref.alloc", "memref.dealloc"]


@pytest.mark.parametrize("text", [through_workspace(fills="1 to 12"), through_workspace(SHRINKING, "11 to 12")])
def test_an_array_that_keeps_something_is_refused(text):
    assert "no small array is filled in the same way" in refusal(text, "privatize(i)")


def test_the_search_takes_it_only_for_threads():
    text = (
        through_workspace(rows="0 to 9000")
        .replace("12x12", "9000x12")
        .replace("affine.store %c,", "%e = math.exp %c : f32\naffine.store %e,")
    )
    schedules = [optimize(text, Options(target="avx2", threads=n)).schedules.entries[0].schedule for n in (1, 2)]
    assert "privatize" not in schedules[0] and schedules[1].startswith("privatize(i); parallelize(i)")


ALL_BUT_LAST = """(Seq (For name v (Range first (Num 8) step) (Done) (Local 1 body))
                       (Let v (Num 8) body))"""


@pytest.mark.parametrize(
    ("changes", "term", "reason"),
    [
        ({}, f"(Apart {ALL_BUT_LAST})", None),
        ({}, ALL_BUT_LAST, "another memref may overlap it"),
        ({}, "(Apart (For name v (Range first count step) (Done) (Local 1 body)))", "%C would not get its value"),
        ({"fills": "1 to 12"}, f"(Apart {ALL_BUT_LAST})", "what only %C holds"),
        ({"fills": SHRINKING, "reads": "11 to 12"}, f"(Apart {ALL_BUT_LAST})", "%C would not get its value"),
        ({"fills": SHRINKING}, f"(Apart {ALL_BUT_LAST})", "does not load"),
    ],
)
def test_the_proof_follows_each_value(changes, term, reason):
    found = proof(through_workspace(rows="0 to 9", **changes), term)
    assert found.status == ("refuted" if reason else "proven") and (reason or "") in found.reason
