"""The interpreter prints what mlir-runner prints. EQLOOP_PROGRAMS sets how many programs are generated."""

import os
from pathlib import Path

import pytest

from tests.check.random_programs import random_function
from tests.check.running import mlir_runner, program
from tests.tools import mlir_opt, needs_mlir

BATCH = 30
PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.mlir"))
BUFFERIZE = ("--convert-elementwise-to-linalg", "--one-shot-bufferize", "--convert-linalg-to-loops")


@needs_mlir
@pytest.mark.parametrize("first", range(0, int(os.environ.get("EQLOOP_PROGRAMS", 2 * BATCH)), BATCH))
def test_generated_programs(first):
    texts = {seed: random_function(seed) for seed in range(first, first + BATCH)}
    outcomes = {seed: program(text).run(f"f{seed}") for seed, text in texts.items()}
    defined = [seed for seed, outcome in outcomes.items() if outcome.stop is None]
    assert len(defined) > BATCH // 2
    calls = "".join(f'call @f{seed}() : () -> ()\nvector.print str "end\\n"\n' for seed in defined)
    text = "".join(texts[seed] for seed in defined) + f"func.func @main() {{\n{calls}return\n}}"
    for seed, printed in zip(defined, mlir_runner(text).split("end\n")[:-1], strict=True):
        assert outcomes[seed].printed.splitlines() == printed.splitlines(), f"seed {seed}"


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_programs_print_what_is_expected(path):
    outcome = program(path.read_text()).run("main")
    assert outcome.stop is None, f"{outcome.place}: {outcome.message}"
    assert outcome.printed == path.with_suffix(".expected").read_text()


@needs_mlir
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_mlir_runner_and_the_generic_form_agree(path):
    text, expected = path.read_text(), path.with_suffix(".expected").read_text()
    assert mlir_runner(text, *BUFFERIZE * ("tensor" in text), "--scf-forall-to-for") == expected
    assert program(mlir_opt(text, "--mlir-print-op-generic")).run("main").printed == expected
