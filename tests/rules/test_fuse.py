import pytest

from eqloop import EqloopError, Options, ScheduleFile, Source, explain, optimize, verify
from tests.rules.applying import applied, kernel, outline, refusal
from tests.tools import mlir_opt, needs_mlir

TRUSTING = {"assume_no_alias": True}


def pair(offset=0, first="0 to 8", second="0 to 8", between=""):
    """B[i] = A[i], and then C[j] = B[j + offset]."""
    return f"""affine.for %i = {first} {{
      %a = affine.load %A[%i]
      affine.store %a, %B[%i]
    }}
    {between}
    affine.for %j = {second} {{
      %b = affine.load %B[%j + {offset}]
      affine.store %b, %C[%j]
    }}"""


def inside(body):
    return kernel(f"affine.for %t = 0 to 2 {{\n{body}\n}}")


@pytest.mark.parametrize(
    ("body", "schedule", "expected"),
    [
        (pair(), "fuse(i, j)", "[[SS]]"),
        (pair(-1, second="1 to 9"), "fuse(i, j)", "[[SS]]"),
        (pair(first="0 to %n", second="0 to %n"), "fuse(i, j)", "[[SS]]"),
        (pair(2), "fuse(i, j, 2)", "[[S][SS][S]]"),
        (pair(second="0 to 5"), "fuse(i, j)", "[[SS][S]]"),
        (pair(first="0 to %n", second="0 to %m"), "fuse(i, j)", "[[SS][S][S]]"),
        (pair(), "fuse(i, j); vectorize(i, 4)", "[[VV]]"),
    ],
)
def test_neighbours_become_one_loop(body, schedule, expected):
    assert outline(applied(inside(body), schedule, **TRUSTING)) == expected


def test_memrefs_that_may_overlap_are_checked():
    assert outline(applied(inside(pair()), "fuse(i, j)")) == "([[SS]]|[[S][S]])"


@pytest.mark.parametrize(
    ("body", "schedule", "reason"),
    [
        (pair(2), "fuse(i, j, 1)", "with a shift of 1 %j would get there first"),
        (pair(second="0 to 8 step 2"), "fuse(i, j)", "do not have the same constant step"),
        (pair(between="use(%n)"), "fuse(i, j)", "%j does not directly follow %i"),
        (pair(-1), "fuse(i, j); interchange(i, t)", "%t is not perfectly nested in %i"),
    ],
)
def test_refusals(body, schedule, reason):
    assert reason in refusal(inside(body), schedule)


def test_the_fused_loop_has_dependences_of_its_own():
    """Each loop by itself is independent. Fused, the first reads what the second wrote an iteration earlier."""
    body = pair().replace("%C[%j]", "%A[%j + 1]")
    assert "would get there first" in refusal(inside(body), "fuse(i, j)")
    behind = pair(-1, "1 to 9", "1 to 9").replace("%C[%j]", "%B[%j - 1]")
    applied(inside(behind), "fuse(i, j); vectorize(i, 4)")
    ahead = pair(0).replace("%C[%j]", "%C[%j + 1]").replace("%B[%j + 0]", "%C[%j]")
    assert "in a later iteration of %i" in refusal(inside(ahead), "fuse(i, j); vectorize(i, 4)")


def test_nests_are_fused_as_a_region_and_the_schedule_replays():
    text = kernel(pair(between="%buffer = memref.alloc() : memref<4xf32>\nmemref.dealloc %buffer : memref<4xf32>"))
    done = optimize(text, Options(**TRUSTING), schedule="fuse(i, j)", nest="1-2")
    assert outline(done.text) == "[SS]" and verify(text, done.text, **TRUSTING).equivalent
    assert "on nests @f:1-2" in done.choices[0].message
    saved = ScheduleFile.loads(Source(done.schedules.dumps()))
    assert saved.entries[0].nests == 2 and optimize(text, replay=saved).text == done.text


@needs_mlir
@pytest.mark.parametrize("name", ["%a", "%i"])
def test_a_nest_that_moves_down_gives_up_the_names_that_it_passes(name):
    text = kernel(pair(between=f"{name} = arith.constant 2.0 : f32"))
    after = optimize(text, schedule="fuse(i, j)", nest="1-2").text
    assert "scf.if" in mlir_opt(after) and verify(text, after).equivalent


def test_an_op_with_effects_ends_a_region():
    with pytest.raises(EqloopError, match=r"cannot be taken as one region: 'test.use' at line \d+ lies between them"):
        optimize(kernel(pair(between="use(%n)")), schedule="fuse(i, j)", nest="@f:1-2")


def test_opt_fuses_a_producer_with_its_consumer_and_explain_agrees():
    large = dict.fromkeys("ABC", "memref<8000000xf32>")
    text, options = kernel(pair(0, "0 to 8000000", "0 to 8000000"), **large), Options(target="avx2")
    (choice,), (explanation,) = optimize(text, options).choices, explain(text, options)
    assert choice.message.startswith("fuse(i, j, 0)") and choice.message.startswith(explanation.chosen.schedule)


def test_a_loop_of_one_iteration_is_not_in_the_way():
    body = pair().replace("affine.for %j", "affine.for %once = 0 to 1 { affine.for %j") + "}"
    assert outline(applied(inside(body), "fuse(i, j)", **TRUSTING)) == "[[SS]]"
