"""Running eqloop's commands in the test's own process, and looking at the programs that they write."""

import io
import os
import re
import sys
import sysconfig
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from eqloop import parse
from eqloop.check.interpreter import Program
from eqloop.cli.main import main

ROOT = Path(__file__).parents[1]
MATMUL, SMOOTH = ROOT / "examples" / "matmul.mlir", ROOT / "examples" / "smooth.mlir"
# For a process of its own, whatever is on PATH.
EQLOOP = [sys.executable, "-m", "eqloop"]


class Done(NamedTuple):
    status: int
    out: str
    err: str


def run(*words):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main(list(map(str, words)))
    return Done(status, out.buffer.getvalue().decode("utf-8", "surrogateescape"), err.getvalue())


def output(*words):
    done = run(*words)
    assert done.status == 0, done.err
    return done.out


def failure(*words):
    done = run(*words)
    assert (done.status, done.out) == (1, ""), done
    return done.err


def with_scripts():
    """An environment in which `eqloop` and `python` are those of this interpreter, activated or not."""
    return os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}


def saved(folder, text, name="in.mlir"):
    (folder / name).write_bytes(text.encode("utf-8", "surrogateescape"))
    return folder / name


def counting_nest(*counts, name="f"):
    """Loops %i, %j, %k, ... around one `test.use` of them all. A count is a number, or one of `n`, `m` and `p`."""
    indices = [f"%{letter}" for letter in "ijklq"[: len(counts)]]
    bounds = [f"%{count}" if isinstance(count, str) else count for count in counts]
    lines = [f"affine.for {index} = 0 to {bound} {{" for index, bound in zip(indices, bounds, strict=True)]
    lines.append(f'"test.use"({", ".join(indices)}) : ({", ".join(["index"] * len(counts))}) -> ()')
    body = [f"{'  ' * depth}{line}" for depth, line in enumerate(lines, 1)]
    body += [f"{'  ' * depth}}}" for depth in range(len(counts), 0, -1)]
    return "\n".join([f"func.func @{name}(%n: index, %m: index, %p: index) {{", *body, "  return", "}", ""])


def skeleton(text):
    """Each `test.use` as S, and each loop as brackets around what it holds: `[SS]S`."""

    def of(op):
        inside = "".join(map(of, op.children()))
        return f"[{inside}]" if op.name.endswith((".for", ".parallel")) else "S" if op.name == "test.use" else inside

    return "".join(map(of, parse(text).operations))


def trace(text, *arguments):
    """The operands of each unknown op that @f executes, in order."""
    outcome = Program(parse(text)).run("f", list(arguments))
    assert not outcome.undefined and not outcome.too_long, outcome.message
    return [event.operands for event in outcome.events]


def anonymous(text):
    """The text with its values numbered in order of appearance."""
    numbers = {}
    return re.sub(r"%[\w$.-]+", lambda name: f"%{numbers.setdefault(name[0], len(numbers))}", text)
