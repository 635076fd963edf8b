"""`--schedule`, and saved schedules."""

from pathlib import Path

import pytest

from eqloop import Options, ScheduleFile, Source, optimize
from eqloop.driver import optimization
from tests.commands import MATMUL, SMOOTH, anonymous, counting_nest, failure, output, saved, skeleton, trace

STORED = Path(__file__).parent / "stored" / "version-1.toml"


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("original", "[[[S]]]"),
        ("coalesce(i, j); unroll(k, 4)", "[[SSSS]]"),
        (" coalesce(%i,%j,%k) ; unroll(i*j*k, 2);", "[SS]"),
        ("unroll(i, full)", "[[S]][[S]]"),
        ("cleanup-split(k, 3); unroll(k, 3); unroll(k:rest, 2)", "[[[SSS]SS]]"),
    ],
)
def test_a_schedule_is_applied(tmp_path, schedule, expected):
    source = counting_nest(2, 3, 8)
    text = output("opt", saved(tmp_path, source), "--schedule", schedule)
    assert skeleton(text) == expected and trace(text, 0, 0, 0) == trace(source, 0, 0, 0)


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        ("unroll(x, 4)", "there is no loop %x; the loops are %i, %j, %k"),
        ("unroll(k, 5)", "matmul.mlir:5:7: error: cannot apply unroll(k, 5): 5 is not known to divide"),
        ("vectorize(k, 8)", "the store at line 11"),
        ("interchange(j, i)", "cannot apply interchange(j, i)"),
        ("unroll(k, 2); unroll(k, 4)", "cannot apply unroll(k, "),
        ("unrol(k, 2)", "no rule is named 'unrol'"),
        ("unroll k", "a schedule looks like"),
        ("tile(k)", "tile(LOOP, SIZE, OUTER)"),
        ("unroll-and-jam(i, 0)", "must be positive"),
    ],
)
def test_an_illegal_schedule_names_the_step_and_the_condition(schedule, message):
    assert message in failure("opt", MATMUL, "--schedule", schedule)


def test_a_schedule_needs_one_nest():
    assert "which --nest names" in failure("opt", SMOOTH, "--schedule=cleanup-split(j, 2)")


@pytest.mark.parametrize(
    "options",
    [
        "--target avx512",
        "--target neon --assume-no-alias",
        "--nest 2 --unroll",
        "--unroll-factor 2 --unroll-num-reps 2 --annotate",
        "--coalesce --unroll",
    ],
)
def test_a_saved_schedule_replays_to_the_same_bytes_without_a_search(tmp_path, monkeypatch, options):
    path = saved(tmp_path, SMOOTH.read_text() + "// -----\n" + MATMUL.read_text() + counting_nest(3, 5))
    words, schedule = ["opt", path, "--split-input-file"], tmp_path / "saved.toml"
    text = output(*words, *options.split(), "--save-schedule", schedule)
    monkeypatch.delattr(optimization, "decide_all")
    assert output(*words, "--schedule-file", schedule, "--target=scalar") == text != path.read_text()


def test_a_stored_file_of_version_1_still_replays():
    expected, options = SMOOTH.read_text(), Options(assume_no_alias=True)
    for nest, schedule in [("2", "vectorize(j, 8, 1)"), ("1", "cleanup-split(j, 2); unroll(j, 2)")]:
        expected = optimize(expected, options, schedule=schedule, nest=nest).text
    replayed = output("opt", SMOOTH, "--schedule-file", STORED)
    assert anonymous(replayed) == anonymous(expected) and "vector<8xf32>" in replayed
    stored = ScheduleFile.loads(Source(STORED.read_text()))
    assert ScheduleFile.loads(Source(stored.dumps())) == stored


def test_a_stored_file_of_version_2_still_finds_its_nests():
    moved = SMOOTH.read_text().replace("@smooth", "@renamed").replace("%j", "%column")
    stored = ScheduleFile.loads(Source(STORED.with_name("version-2.toml").read_text()))
    expected = output("opt", SMOOTH, "--schedule-file", STORED).replace("@smooth", "@renamed")
    assert anonymous(optimize(moved, replay=stored).text) == anonymous(expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("@smooth", "@renamed", "is stale: there is no nest @smooth:1"),
        ("%i", "%row", "is stale: it is for a loop %i, and this is %row"),
        (
            "%total, %sums[%j] : memref<?xf32>",
            "%total, %sums[%j] {tag} : memref<?xf32>",
            "cannot apply vectorize(j, 8, 1): ",
        ),
    ],
)
def test_a_schedule_for_a_changed_file_is_refused(tmp_path, old, new, message):
    changed = saved(tmp_path, SMOOTH.read_text().replace(old, new))
    assert message in failure("opt", changed, "--schedule-file", STORED, "-o", tmp_path / "out.mlir")
    assert not (tmp_path / "out.mlir").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 3", "has format version 3, and this eqloop reads versions 1 to 2"),
        ("version = 1", "", "has no 'version'"),
        ("[[nest]]", "[[nest", "is not a schedule file"),
        ("number = 1", 'number = "1"', "nest 1: 'number' must be a positive integer"),
        ("number = 1", "numbr = 1", "'numbr' is not a key"),
        ('loop = "j"', "", "nest 2: 'loop' is missing"),
        ("number = 1", "number = 1\nchunk = 2", "chunk 2 of a split file"),
    ],
)
def test_a_broken_schedule_file_is_refused(tmp_path, old, new, message):
    broken = saved(tmp_path, STORED.read_text().replace(old, new), "broken.toml")
    assert message in failure("opt", SMOOTH, "--schedule-file", broken)


def test_a_schedule_file_is_never_an_input_and_an_output_at_once(tmp_path):
    path, schedule = saved(tmp_path, SMOOTH.read_text()), saved(tmp_path, STORED.read_text(), "s.toml")
    assert "will not write" in failure("opt", path, "--unroll", "--save-schedule", path)
    assert "will not write" in failure("opt", path, "--schedule-file", schedule, "-o", schedule)
    assert (path.read_text(), schedule.read_text()) == (SMOOTH.read_text(), STORED.read_text())
