import pytest

from eqloop import Options, ScheduleFile, Source, optimize, verify
from tests.rules.applying import applied, kernel, named, refusal

ROWS = "memref<12x12xf32>"


def through_rows(read="%i, 11 - %j", after=""):
    """Each row goes to %T, and from there to %B."""
    return kernel(f"""%T = memref.alloc() : {ROWS}
    affine.for %i = 0 to 12 {{
      affine.for %j = 0 to 12 {{
        %a = affine.load %A[%i, %j]
        affine.store %a, %T[%i, %j] : {ROWS}
      }}
      affine.for %k = 0 to 12 {{
        %t = affine.load %T[{read.replace("%j", "%k")}] : {ROWS}
        affine.store %t, %B[%i, %k]
      }}
    }}
    {after}
    memref.dealloc %T : {ROWS}""")


def allocated(text):
    return [str(op.results[0].type) for name in ("memref.alloc", "memref.alloca") for op in named(text, name)]


@pytest.mark.parametrize("schedule", ["shrink(i)", "shrink(i); vectorize(j, 4)"])
def test_a_temporary_becomes_a_row(schedule):
    (buffer,) = allocated(applied(through_rows(), schedule, assume_no_alias=True))
    assert "12x12" not in buffer


@pytest.mark.parametrize(
    "text",
    [
        through_rows(read="0, %j"),
        through_rows(after=f"%last = affine.load %T[0, 0] : {ROWS}\naffine.store %last, %B[0, 0]"),
        through_rows(after=f'"test.keep"(%T) : ({ROWS}) -> ()'),
    ],
    ids=["another iteration reads it", "it is read afterwards", "it escapes"],
)
def test_a_temporary_that_something_else_sees_stays(text):
    assert refusal(text, "shrink(i)")


def chain(ending):
    nest = """affine.for %i{0} = 0 to 64 {{ affine.for %j{0} = 0 to 64 {{
      %v = affine.load {1}[%i{0}, %j{0}] : {3}
      %w = arith.mulf %v, %x : f32
      affine.store %w, {2}[%i{0}, %j{0}] : {3}
    }} }}"""
    type_, names = "memref<64x64xf32>", ["%in", "%T", "%U", ending]
    lines = [f"{name} = memref.alloc() : {type_}" for name in ("%T", "%U", "%V")]
    lines += [nest.format(at, names[at], names[at + 1], type_) for at in range(3)]
    lines += [f"memref.copy %V, %out : {type_} to {type_}"] if ending == "%V" else []
    lines += [f"memref.dealloc {name} : {type_}" for name in ("%T", "%U", "%V")]
    return kernel("\n".join(lines), **{"in": type_, "out": type_})


@pytest.mark.parametrize("ending", ["%out", "%V"])
def test_a_chain_of_elementwise_nests_becomes_one_without_temporaries(ending):
    text = chain(ending)
    done = optimize(text, Options(target="avx2", assume_no_alias=True))
    assert [choice.message.endswith(", proven") for choice in done.choices] == [True]
    assert not named(done.text, "memref.copy")
    assert len([x for x in allocated(done.text) if "64x64" in x]) == (ending == "%out")  # which leaves %V unused
    assert verify(text, done.text, examples=2, native=False, assume_no_alias=True).equivalent
    assert optimize(text, replay=ScheduleFile.loads(Source(done.schedules.dumps()))).text == done.text


def test_a_copy_does_not_change_the_numbers_of_nests():
    text = chain("%V")
    copy = next(line for line in text.splitlines() if "memref.copy" in line)
    copy_first = text.replace(copy, "").replace(
        "affine.for %i0", copy.replace("%V, %out", "%in, %V") + "\naffine.for %i0"
    )
    assert "unroll(j0, 2)" in optimize(copy_first, schedule="unroll(j0, 2)", nest="1").choices[0].message
