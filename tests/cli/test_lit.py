"""The lit example."""

import shutil
import subprocess

import pytest

from tests.commands import ROOT, with_scripts
from tests.tools import needs_mlir


@needs_mlir
@pytest.mark.skipif(not (shutil.which("FileCheck-22") or shutil.which("FileCheck")), reason="needs FileCheck")
def test_the_lit_suite_passes(tmp_path):
    suite = shutil.copytree(ROOT / "examples" / "lit", tmp_path / "lit")
    done = subprocess.run(["lit", "-v", "-j1", suite], env=with_scripts(), capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.count("PASS: ") == 2, done.stdout + done.stderr
