"""Run with `lit -v examples/lit`. A test whose tools are not on PATH is reported as unsupported."""

# ruff: noqa: F821 (lit supplies `config`)
import shutil

import lit.formats

config.name = "eqloop"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]

# Debian and Ubuntu put the version in the tools' names.
for tool in ("FileCheck", "mlir-opt"):
    if path := shutil.which(f"{tool}-22") or shutil.which(tool):
        config.available_features.add(tool.lower())
        config.substitutions.append((f"%{tool}", path))
