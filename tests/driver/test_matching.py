"""A saved schedule after the source has been edited."""

import re

import pytest

from eqloop import EqloopError, Options, ScheduleFile, Source, optimize
from tests.commands import ROOT, anonymous, counting_nest
from tests.rules.applying import MATMUL

CHAIN = (ROOT / "examples/chain.mlir").read_text()
OTHER = "affine.for %y = 0 to 12 { affine.for %z = 0 to 12 { affine.for %w = 0 to 12 { } } }\n"


def renamed(text):
    return re.sub(r"%(\w+)", r"%new_\1", text)


def renumbered(text):
    """Each loop gets the name that the next one had, as when a function gains an argument."""
    return re.sub(r"%([ijk])\b", lambda name: {"i": "%j", "j": "%k", "k": "%l"}[name[1]], text)


def with_nest_ahead(text):
    return text.replace("affine.for", OTHER + "affine.for", 1)


EDITS = [
    renamed,
    renumbered,
    with_nest_ahead,
    lambda text: renumbered(with_nest_ahead(text)),
    lambda text: re.sub(r"func @(\w+)\(", r"func @\1_v2(%extra: i32, ", text),
]


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    ("text", "nest", "schedule"),
    [
        (MATMUL, None, "tile(j, 8, i); parallelize(j:tile); interchange(j, k); cleanup-split(k, 5); unroll(k:rest, 2)"),
        (MATMUL, None, "coalesce(i, j); unroll(i*j, 2)"),
        (MATMUL, None, "split(k, j, 0); unroll-and-jam(k@j, 2)"),
        (CHAIN, "1-2", "fuse(i, i#2); vectorize(i, 8)"),
    ],
)
def test_a_schedule_follows_its_nest(text, nest, schedule, edit):
    first = optimize(text, Options(target="avx2"), schedule=schedule, nest=nest)
    stored = ScheduleFile.loads(Source(first.schedules.dumps()))
    again = optimize(edit(text), replay=stored).text
    strip = r"(?s)func @.*?\{\n|affine.for %y.*?\} \} \}\n"
    assert anonymous(re.sub(strip, "", again)).split() == anonymous(re.sub(strip, "", first.text)).split()


def test_an_edit_of_the_body_keeps_the_schedule():
    stored = optimize(MATMUL, schedule="unroll(k, 4)").schedules
    assert optimize(with_nest_ahead(MATMUL.replace("mulf", "divf")), replay=stored).text.count("divf") > 4


def test_equal_nests_keep_their_own_schedules():
    text = counting_nest(8).replace("  return", 'affine.for %j = 0 to 8 { "test.use"(%j) : (index) -> () }\nreturn')
    stored = optimize(text, schedule="unroll(j, 4)", nest="2").schedules
    assert optimize(renamed(text), replay=stored).text.count("step 4") == 1
    assert "%new_i = 0 to 8 {" in optimize(renamed(text), replay=stored).text


def test_a_nest_that_was_left_alone_may_go():
    stored = optimize(with_nest_ahead(MATMUL.replace("12", "96")), Options(target="avx2")).schedules
    assert [entry.schedule == "original" for entry in stored.entries] == [True, False]
    assert "vector<8xf32>" in optimize(MATMUL.replace("12", "96"), replay=stored).text


def test_another_nest_is_still_stale():
    stored = optimize(MATMUL, schedule="unroll(k, 4)").schedules
    with pytest.raises(EqloopError, match=re.escape("it is for the loops i(j(k)), and these are new_i(new_j)")):
        optimize(renamed(counting_nest(4, 4)), replay=stored)
    with pytest.raises(EqloopError, match="is stale"):
        optimize(renamed(counting_nest(4, 4, 4)), replay=stored)
