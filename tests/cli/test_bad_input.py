"""Bad input gets a located error and leaves the output alone; a closed pipe and signals end quietly."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from tests.commands import EQLOOP, MATMUL, counting_nest, failure, output, run, saved, skeleton

GOOD = """func.func @f(%x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %r = scf.for %i = %c0 to %c8 step %c1 iter_args(%s = %x) -> f32 {
    %t = arith.addf %s, %x : f32
    scf.yield %t : f32
  }
  return %r : f32
}
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD[: GOOD.index("scf.yield")], "5:67: error: the input ends before this '{' is closed"),
        (GOOD.replace("%s, %x", "%s, %y"), "6:25: error: use of undefined value %y"),
        (GOOD.replace("%t : f32", "%t, %t : f32, f32"), "7:5: error: 'scf.yield' gives 2 values, but the loop has 1"),
        (GOOD.replace("%t : f32", "%i : index"), "7:5: error: 'scf.yield' gives index where the loop has f32"),
        (GOOD.replace("step %c1", "step %c0"), "5:8: error: the step of a loop must be positive, not 0"),
        (counting_nest(8).replace("to 8", "to 8 step 0"), "2:3: error: the step of a loop must be positive"),
        (GOOD.replace(" to ", " too "), "5:25: error: cannot read this 'scf.for': expected 'to'"),
    ],
    ids=["truncated", "undefined", "yield count", "yield type", "step", "affine step", "header"],
)
def test_a_bad_file_gets_a_located_error(tmp_path, text, message):
    path, out = saved(tmp_path, text), saved(tmp_path, "as it was", "out.mlir")
    heading, line, caret = failure("opt", path, "-o", out).splitlines()
    assert heading.startswith(f"{path}:{message}")
    row, column = map(int, message.split(":")[:2])
    assert (line, caret) == (text.splitlines()[row - 1], "^".rjust(column))
    assert out.read_text() == "as it was" and len(os.listdir(tmp_path)) == 2
    for command in ("explore", "explain", "bounds", "tune"):
        assert failure(command, path).startswith(heading)


@pytest.mark.parametrize(
    ("data", "words", "message"),
    [
        (GOOD.encode(), ["--unroll-factor=0"], "must be positive"),
        (GOOD.encode(), ["--parallel-unroll-factors=2,0"], "must be positive"),
        (GOOD.encode(), ["--unroll-factor=-2"], "must be positive"),
        (GOOD.encode(), ["--parallel-unroll-factors=-1"], "must be positive"),
        (GOOD.encode(), ["--jobs=0"], "at least 1"),
        (GOOD.encode(), ["--max-growth=nan"], "at least 1"),
        (None, [], "in.mlir: No such file or directory"),
        (b"ML\xefR\x0dMLIR22\x00", [], "is MLIR bytecode; turn it into text with `mlir-opt"),
        (GOOD.encode("utf-16"), [], "save it again as UTF-8"),
    ],
    ids=["factor", "parallel factor", "-2", "parallel -1", "jobs", "growth", "missing", "bytecode", "utf-16"],
)
def test_other_mistakes_get_one_line(tmp_path, data, words, message):
    if data is not None:
        (tmp_path / "in.mlir").write_bytes(data)
    (line,) = failure("opt", tmp_path / "in.mlir", "-o", tmp_path / "out.mlir", *words).splitlines()
    assert line.startswith("eqloop: error: ") and message in line
    assert not (tmp_path / "out.mlir").exists()


@pytest.mark.parametrize("option", ["--schedule-file", "--target"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = " + "7" * 5000, "an integer does not fit in 64 bits"),
        ("version = 0x" + "f" * 5000, "'version' does not fit in 64 bits"),
        ("version = 1\n[[nest]]\nchunk = 0b" + "1" * 20000, "'chunk' does not fit in 64 bits"),
        ("version = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("version = " + "{a = " * 5000 + "1" + "}" * 5000, "nested too deeply"),
    ],
    ids=["decimal", "hexadecimal", "in a table", "arrays", "tables"],
)
def test_toml_past_its_limits_gets_one_line(tmp_path, option, text, message):
    (line,) = failure("opt", saved(tmp_path, GOOD), option, saved(tmp_path, text, "big.toml")).splitlines()
    assert "big.toml" in line and message in line


@pytest.mark.parametrize("sign", ["", "-"])
@pytest.mark.parametrize(
    "words",
    [
        *(f"opt --{name}=" for name in ("jobs", "node-limit", "max-growth", "nest", "loop-depth")),
        *(f"opt --unroll-{name}=" for name in ("factor", "num-reps", "full-threshold")),
        *(
            f"explore --{name}="
            for name in ("limit", "pareto --limit", "sample", "sample=2 --seed", "factors", "max-growth")
        ),
    ],
)
def test_a_huge_number_in_an_option_works_or_gets_one_line(tmp_path, words, sign):
    done = run(*f"{words}{sign}{'9' * 4300}".split(), saved(tmp_path, counting_nest(8)))
    assert done.status == 0 or (done.status, done.err.count("\n")) == (1, 1)


def test_the_output_may_be_the_input_and_keeps_its_permissions(tmp_path):
    path = saved(tmp_path, counting_nest(8))
    path.chmod(0o640)
    assert output("opt", path, "--unroll", "-o", path) == ""
    assert skeleton(path.read_text()) == "[SSSS]" and path.stat().st_mode & 0o777 == 0o640
    assert "cannot write" in failure("opt", path, "--unroll", "-o", tmp_path / "no" / "folder.mlir")


def test_standard_input_goes_to_standard_output():
    done = subprocess.run([*EQLOOP, "opt", "--unroll"], input=counting_nest(8), capture_output=True, text=True)
    assert (done.returncode, skeleton(done.stdout), done.stderr) == (0, "[SSSS]", "")


@pytest.mark.parametrize(
    "words",
    [["opt", "--unroll-full"], ["bounds"], ["opt", "--unroll", "-o/dev/fd/1"]],
    ids=["long", "short", "by name"],
)
def test_a_closed_pipe_ends_quietly(words):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*EQLOOP, *words, MATMUL], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


needs_proc = pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="finds the workers through Linux's /proc")


@needs_proc
@pytest.mark.parametrize(("jobs", "library"), [(1, "islpy"), (2, "libc"), (2, "islpy")], ids=str)
@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.killpg, signal.SIGTERM), (os.kill, signal.SIGTERM)],
    ids=["Ctrl-C", "SIGTERM to the group", "SIGTERM"],
)
def test_a_signal_ends_quietly_and_leaves_no_worker(tmp_path, send, number, jobs, library):
    """The signal comes while workers start, and once they have."""
    with _long_run(tmp_path, jobs, library) as process:
        workers = _workers(process)
        send(process.pid, number)
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 128 + number)
    assert os.listdir(tmp_path) == ["in.mlir"]
    assert not any(_read(pid, "cmdline") for pid in workers)


@needs_proc
def test_a_killed_worker_is_an_error(tmp_path):
    with _long_run(tmp_path, 2, "islpy") as process:
        os.kill(int(_workers(process)[0]), signal.SIGKILL)
        (line,) = process.communicate(timeout=60)[1].splitlines()
    assert process.returncode == 1 and b"a worker process died" in line


@needs_proc
def test_workers_end_quietly_once_their_parent_is_killed(tmp_path):
    with _long_run(tmp_path, 2, "islpy") as process:
        process.kill()
        assert process.communicate(timeout=60)[1] == b""  # they hold the pipe open for as long as they live


@contextmanager
def _long_run(folder, jobs, library):
    """An `opt` whose search has got as far as loading the library."""
    kernels = (MATMUL.read_text().replace("@matmul", f"@f{n}").replace("128", str(100 + n)) for n in range(100))
    command = [*EQLOOP, "opt", saved(folder, "".join(kernels)), "-o", folder / "out.mlir", f"--jobs={jobs}"]
    # A shell that runs the tests in the background makes its children ignore Ctrl-C.
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True, preexec_fn=heeding) as process:
        try:
            while not any(library in _read(pid, "maps") for pid in (_workers(process) if jobs > 1 else [process.pid])):
                assert process.poll() is None
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


def _workers(process):
    children = _read(process.pid, f"task/{process.pid}/children").split()
    return [pid for pid in children if "spawn_main" in _read(pid, "cmdline")]


def _read(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except OSError:
        return ""
