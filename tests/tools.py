"""The MLIR tools, for the tests that need them."""

import shutil
import subprocess

import pytest

needs_mlir = pytest.mark.skipif(
    not all(shutil.which(tool) for tool in ("mlir-opt-22", "mlir-runner-22", "mlir-translate-22", "clang-22")),
    reason="needs the MLIR tools (Debian: mlir-22-tools and clang-22)",
)


def mlir_opt(text, *options):
    command = ["mlir-opt-22", "--allow-unregistered-dialect", *options]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, f"{done.stderr}\n{text}"
    return done.stdout
