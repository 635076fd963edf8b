"""A damaged file is read or gets a located error. EQLOOP_FUZZ_EXAMPLES makes the run longer."""

import os
import re

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from eqloop import EqloopError, Modes, optimize
from tests.commands import ROOT
from tests.mlir.samples import CORE, FOREIGN, in_loop

FILES = sorted([*ROOT.glob("examples/*.mlir"), *ROOT.glob("tests/check/programs/*.mlir")])
TEXTS = [*CORE.values(), *(in_loop(body) for body, _ in FOREIGN.values()), *(path.read_text() for path in FILES)]
TOKENS = [re.findall(r'\s*(?:"[^"\n]*"|->|[%#!@^]?[\w.]+|\S)', text) for text in TEXTS]
ODD = ["", " -1", " 0", " 0x", " 1.", " " + "9" * 5000, " ()", " []", " {}", "<>", "#9", "\n", "\r", "\0", "²", "٣"]
ANY_TOKEN = st.sampled_from(ODD) | st.sampled_from(sorted({token for tokens in TOKENS for token in tokens}))


@st.composite
def damaged(draw):
    tokens = list(TOKENS[draw(st.integers(0, len(TOKENS) - 1))])
    random = draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 3))):
        at, other = random.randrange(len(tokens)), random.randrange(len(tokens))
        # A token of the same kind most often leaves a file that gets past the reader.
        alike = [token for token in tokens if token.strip()[:1] == tokens[at].strip()[:1]]
        new = random.choice([[], [draw(ANY_TOKEN)], tokens[other : other + 3], [random.choice(alike)]])
        tokens[at : at + random.choice([0, 1, 1, 1, 4])] = new
    return "".join(tokens)


@seed(0)
@settings(
    max_examples=int(os.environ.get("EQLOOP_FUZZ_EXAMPLES", "400")),
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(damaged())
def test_a_damaged_file_is_unrolled_or_gets_a_located_error(text):
    try:
        optimize(text, modes=Modes(unroll_factor=2))
    except EqloopError as error:
        assert error.place is not None or "is not UTF-8" in error.message
        assert error.message in str(error)
