"""Outputs go through streams and links, closed streams get a message, and an error harms no file."""

import os
import resource
import shlex
import socket
import subprocess

import pytest

from tests.commands import EQLOOP, counting_nest, failure, output, saved

SOURCE = counting_nest(8)
OUTPUT_OPTIONS = pytest.mark.parametrize(
    "words",
    ["opt -o", "opt --save-schedule", "explore --html", "explore --dump-egg", "explore --dump-egraph"],
)


@pytest.fixture(autouse=True)
def _in_a_folder_with_an_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # a limit on file size would leave Python's caches cut short
    saved(tmp_path, SOURCE)


def shell(script, **options):
    command = f'eqloop() {{ {shlex.join(EQLOOP)} "$@"; }}; {script}'
    return subprocess.run(["sh", "-c", command], capture_output=True, text=True, timeout=120, **options)


@pytest.mark.parametrize(
    ("path", "redirection"),
    [("/dev/fd/1", ">>log"), ("/dev/fd/1", ">log"), ("/dev/fd/5", "5>>log >&5"), ("link", ">>log")],
)
def test_a_descriptor_is_written_where_it_stands(tmp_path, path, redirection):
    saved(tmp_path, "old\n", "log")
    os.symlink("/dev/stdout", "link")
    done = shell(f"{{ echo first; eqloop opt in.mlir --unroll-factor=1 -o {path}; echo last; }} {redirection}")
    kept = "old\n" if ">>" in redirection else ""
    assert (done.stderr, (tmp_path / "log").read_text()) == ("", f"{kept}first\n{SOURCE}last\n")


@OUTPUT_OPTIONS
def test_every_output_appends_to_a_descriptor(tmp_path, words):
    output(*words.split(), "plain", "in.mlir")
    with saved(tmp_path, "old\n", "log").open("a") as log:
        output(*words.split(), f"/dev/fd/{log.fileno()}", "in.mlir")
    assert (tmp_path / "log").read_text().startswith("old\n" + (tmp_path / "plain").read_text()[:15])


def test_a_socket_and_a_fifo_are_written_through():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        output("opt", "in.mlir", "--unroll-factor=1", "-o", f"/dev/fd/{theirs.fileno()}")
        assert ours.recv(1000).decode() == SOURCE
    os.mkfifo("fifo")
    with open(os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)) as fifo:
        output("opt", "in.mlir", "--unroll-factor=1", "-o", "fifo")
        assert fifo.read() == SOURCE


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("old", ["short", "long" * 1000], ids=["short", "long"])
def test_links_and_modes_stay(tmp_path, link, old):
    real = saved(tmp_path, old, "real")
    real.chmod(0o604)
    link("real", "link")
    output("opt", "in.mlir", "--unroll-factor=1", "-o", "link")
    assert real.samefile("link") and (real.read_text(), real.stat().st_mode & 0o777) == (SOURCE, 0o604)


def test_a_dangling_symlink_gets_its_file(tmp_path):
    os.mkdir("folder")
    os.symlink("real", "folder/link")
    output("opt", "in.mlir", "--unroll-factor=1", "-o", "folder/link")
    assert (tmp_path / "folder" / "real").read_text() == SOURCE


def test_the_owner_stays(tmp_path):
    path = saved(tmp_path, "old", "out")
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), [os.getegid(), *os.getgroups()][-1])
    os.chown(path, *owner)
    output("opt", "in.mlir", "-o", path)
    assert (path.stat().st_uid, path.stat().st_gid) == owner


@OUTPUT_OPTIONS
@pytest.mark.parametrize(
    ("path", "reason"),
    [("locked", "it is read-only"), ("loop", "symbolic links"), (".", "it is a folder"), ("new/", "no folder new")],
)
def test_what_cannot_be_written_is_refused(tmp_path, words, path, reason):
    saved(tmp_path, "old", "locked").chmod(0o444)
    os.symlink("loop", "loop")
    (line,) = failure(*words.split(), path, "in.mlir").splitlines()
    assert line.startswith(f"eqloop: error: cannot write {path}: ") and reason in line
    assert (tmp_path / "locked").read_text() == "old" and sorted(os.listdir()) == ["in.mlir", "locked", "loop"]


@pytest.mark.parametrize(
    "words",
    [
        "opt loop",
        "opt in.mlir --target loop",
        "explore in.mlir --emit loop",
        "check-rules --save loop",
        "tune in.mlir -o loop",
    ],
)
def test_a_symlink_loop_gets_one_line(words):
    os.symlink("loop", "loop")
    (line,) = failure(*words.split()).splitlines()
    assert line.startswith("eqloop: error: cannot ") and "loop: " in line


def test_one_bad_output_keeps_the_others_as_they_were(tmp_path):
    page = saved(tmp_path, "old", "page")
    assert "cannot write" in failure("explore", "in.mlir", "--emit=.", "--html=page", "--dump-egg=no/dump")
    with open("in.mlir") as read_only:
        assert "cannot write" in failure("opt", "in.mlir", "--save-schedule=page", f"-o/dev/fd/{read_only.fileno()}")
    assert page.read_text() == "old" and sorted(os.listdir()) == ["in.mlir", "page"]


@pytest.mark.parametrize("old", ["short", "long" * 1000], ids=["short", "long"])
@pytest.mark.parametrize("linked", [False, True])
def test_a_text_that_does_not_fit_leaves_the_old_one(tmp_path, linked, old):
    out = saved(tmp_path, old, "out")
    if linked:
        os.link("out", "other")
    before = sorted(os.listdir())
    done = shell("eqloop opt in.mlir --unroll -o out", preexec_fn=_limit_file_size)
    assert (done.returncode, done.stderr) == (1, "eqloop: error: cannot write out: File too large\n")
    assert (out.read_text(), sorted(os.listdir())) == (old, before)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_standard_output_that_is_cut_short_is_an_error(unbuffered):
    done = shell(f"export PYTHONUNBUFFERED={unbuffered}; eqloop opt in.mlir --unroll >out", preexec_fn=_limit_file_size)
    assert (done.returncode, done.stderr) == (1, "eqloop: error: cannot write standard output: File too large\n")


def _limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


@pytest.mark.parametrize(
    "words", ["in.mlir --save-schedule twin", "--save-schedule in.mlir <in.mlir", "in.mlir --save-schedule log >>log"]
)
def test_a_file_in_use_is_known_under_any_name(tmp_path, words):
    os.link("in.mlir", "twin")
    assert "will not write" in shell(f"eqloop opt {words}").stderr
    assert (tmp_path / "in.mlir").read_text() == SOURCE


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("opt in.mlir >&-", 1, "cannot write standard output: it is not open for that"),
        ("opt in.mlir -o /dev/fd/1 >&-", 1, "cannot write /dev/fd/1: it is not open for that"),
        ("opt <&-", 1, "cannot read standard input: it is not open for that"),
        ("opt in.mlir -o out <&- >&- 2>&-", 0, ""),
        ("opt missing 2>&-", 1, ""),
        ("--help >&-", 0, ""),
    ],
)
def test_a_closed_stream_matters_only_if_it_is_needed(words, status, message):
    done = shell(f"eqloop {words}")
    assert (done.returncode, done.stdout, done.stderr) == (status, "", message and f"eqloop: error: {message}\n")


def test_remarks_stay_out_of_the_output_when_standard_error_is_closed():
    done = shell("eqloop opt in.mlir --coalesce --remarks 2>&-")
    assert (done.returncode, done.stdout) == (0, SOURCE)
