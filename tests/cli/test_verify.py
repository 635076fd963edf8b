import shlex

import pytest

from eqloop.cli.main import main

BEFORE = """func.func @"a b"(%m: memref<?xf32>, %x: f32, %n: index) {
  affine.for %i = -2 to %n {
    affine.store %x, %m[%i + 2] : memref<?xf32>
  }
  return
}
func.func @other() {
  return
}"""


@pytest.fixture
def verify(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's.mlir").write_text(BEFORE)

    def call(after, *words):
        (tmp_path / "after.mlir").write_text(after)
        return main(["verify", "it's.mlir", "after.mlir", "--examples=40", *words]), *capsys.readouterr()

    return call


def test_equivalent_files_report_their_coverage_and_leave_nothing_behind(verify, tmp_path):
    status, out, _ = verify(BEFORE.replace("%i", "%j"))
    assert status == 0
    assert "ops executed: 100% (3 of 3) in BEFORE, 100% (3 of 3) in AFTER" in out
    assert "@other: equivalent" in out
    assert len(list(tmp_path.iterdir())) == 2
    assert verify(BEFORE.replace("%i", "%j"))[1] == out


def test_the_printed_command_repeats_the_counterexample(verify, capsys):
    status, out, _ = verify(BEFORE.replace("-2 to", "-1 to"))
    assert status == 1
    assert out.startswith("@a b: different: %m[0] is ")
    command = next(line for line in out.splitlines() if "repeat with" in line).partition(": ")[2]
    assert main(shlex.split(command)[1:]) == 1
    assert out.startswith(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("after", "words", "message"),
    [
        ("func.func @f( {", [], "after.mlir:1:15: error"),
        (BEFORE, ["--function=nope"], "does not define @nope"),
        (BEFORE, ["--arg=1"], "need --function"),
        (BEFORE.replace("@other", "@renamed"), [], "@other: undecided"),
        (BEFORE.replace("%i", "%j"), ["--function=a b", "--arg=1"], "takes 3 arguments"),
    ],
)
def test_errors_and_doubts_exit_with_2(verify, after, words, message):
    status, out, err = verify(after, *words)
    assert status == 2
    assert message in out + err


def test_a_missing_file_exits_with_2(tmp_path, capsys):
    assert main(["verify", str(tmp_path / "a"), str(tmp_path / "b")]) == 2
    assert "cannot read" in capsys.readouterr().err
