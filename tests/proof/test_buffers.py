"""Wrong uses of buffers, made by rules that ask for nothing."""

import pytest

from eqloop import Options, Source, optimize
from eqloop.mlir.source import EqloopError
from tests.commands import ROOT
from tests.proof.test_prover import over, proof
from tests.rules.applying import MATMUL
from tests.rules.test_shrink import through_rows
from tests.rules.test_skew import sweep

LOCAL = f"(Apart {over(body='(Local 1 body)')})"
PACKED = "(Apart (Packed 2 " + over() + "))"


@pytest.mark.parametrize(("text", "term"), [(through_rows(), LOCAL), (MATMUL, PACKED)], ids=["local", "packed"])
def test_a_right_use_is_proven(text, term):
    assert proof(text, term).status == "proven"


def test_a_row_that_a_later_iteration_reads_cannot_be_local():
    assert "would go to a buffer from which" in str(proof(through_rows(read="0, %j"), LOCAL))


def test_a_copy_goes_stale():
    assert "loads an older copy" in str(proof(MATMUL.replace("%B[%k, %j]", "%C[%k, %j]"), PACKED))


def test_a_wrong_step_is_refuted_under_right_ones():
    """The layers of such a variant are proven one by one."""
    careless = (ROOT / "rules/skew.egg").read_text().replace("(>= lag slope)", "(>= lag 0)")
    options = Options(target="scalar", load=[Source(careless, "careless.egg")])
    with pytest.raises(EqloopError, match="is refuted"):
        optimize(sweep(2), options, schedule="skew(i, 4, 1); unroll(i, full)")
