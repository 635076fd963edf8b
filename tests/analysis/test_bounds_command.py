from tests.commands import failure, output, saved
from tests.rules.applying import kernel

NEST = kernel(
    """%r:2 = affine.for %i = 0 to 10 step 4 iter_args(%a = %n, %t = %T) -> (index, tensor<?xf32>) {
  affine.for %j = 0 to affine_map<(i) -> (i * 2)>(%i) { }
  affine.for %k = 5 to 5 { }
  %u = tensor.insert %x into %t[%i] : tensor<?xf32>
  affine.yield %a, %u : index, tensor<?xf32>
}""",
    T="tensor<?xf32>",
)
EXPECTED = """\
in.mlir:2:8: affine.for %i
  trip count of %i: 3
  range of %i: [0, 8], a multiple of 4
  %a and %r#0: equal to the initial value %n
  dimension 0 of %t and %r#1: equal to that of the initial value %T
in.mlir:3:3: affine.for %j
  trip count of %j: unknown, at most 16, a multiple of 8
  range of %j: [0, 15]
in.mlir:4:3: affine.for %k
  trip count of %k: 0
"""


def test_each_loop_is_listed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert output("bounds", saved(tmp_path, NEST).name) == EXPECTED


def test_a_file_that_is_cut_short_is_a_located_error(tmp_path):
    assert "in.mlir:" in failure("bounds", saved(tmp_path, NEST[:-12]))
