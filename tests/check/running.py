"""Running a text in the interpreter, and in mlir-runner."""

import shutil
import subprocess
from pathlib import Path

from eqloop.check.interpreter import Program
from eqloop.mlir.reader import read
from eqloop.mlir.source import Source
from tests.tools import mlir_opt

LOWERING = (
    "--expand-strided-metadata --affine-expand-index-ops --convert-vector-to-scf --lower-affine --arith-expand"
    " --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts"
)


def program(text):
    return Program(read(Source(text, "test.mlir")))


def mlir_runner(text, *passes):
    folder = Path(shutil.which("mlir-runner-22")).resolve().parents[1] / "lib"
    libraries = [min(folder.glob(f"libmlir_{name}_utils.*")) for name in ("c_runner", "runner")]
    command = ["mlir-runner-22", "--entry-point-result=void", *(f"--shared-libs={path}" for path in libraries)]
    lowered = mlir_opt(text, *passes, *LOWERING.split())
    done = subprocess.run(command, input=lowered, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout
