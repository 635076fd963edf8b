import pytest

from eqloop.cli.main import main

TEXT = """func.func @main() -> f32 {
  %x = arith.constant 0.1 : f32
  vector.print %x : f32
  "x.op"(%x) : (f32) -> ()
  return %x : f32
}
func.func @move(%from: memref<?xi8>, %to: memref<2x2xi8>, %i: index) -> i8 {
  vector.print %i : index
  %v = memref.load %from[%i] : memref<?xi8>
  affine.store %v, %to[1, 0] : memref<2x2xi8>
  %r = arith.addi %v, %v overflow<nsw> : i8
  return %r : i8
}"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mlir").write_text(TEXT)
    return lambda *words: (main(["run", "a.mlir", *words]), *capsys.readouterr())


def test_prints_output_and_results_and_tells_of_unknown_ops(run):
    assert run() == (0, "0.1\n0.1\n", "a.mlir:4:3: remark: 'x.op' is unknown; its effect is made up\n")
    assert "x.op(0.1000" in run("--trace")[2]


def test_arguments_and_final_memory(run):
    status, out, _ = run("--function", "move", "--arg", "[5, -6]", "--arg", "[[1,2],[3,4]]", "--arg", "1", "--memory")
    assert (status, out) == (0, "1\n-12\n%from = ( 5, -6 )\n%to = ( ( 1, 2 ), ( -6, 4 ) )\n")


def test_arguments_can_share_memory(run):
    _, out, _ = run("--function=move", "--memory", "--arg", "shape=4:buffer=0", "buffer=0:start=1", "0")
    assert "%from = ( 1, 2, 3, 1 )" in out


def test_undefined_behaviour_is_located_and_follows_the_output(run):
    status, out, err = run("--function=move", "--arg", "[5]", "fill=zeros", "1")
    assert (status, out) == (1, "1\n")
    assert err.startswith("a.mlir:9:8: error: undefined behaviour: index [1] is outside the shape 1\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--function=nope", "it has @main, @move"),
        ("--steps=2", "raise --steps"),
        ("--function=move", "takes 3 arguments"),
        ("--function=move --arg [100] fill=zeros 0", "result 0 is poison (a.mlir:11:8"),
        ("--function=move --arg [300] fill=zeros 0", "300 does not fit i8"),
        ("--function=move --arg [1] fill=zeros x", "'x' is not a value of type index"),
        ("--function=move --arg 1 fill=zeros 0", "expected a list"),
        ("--function=move --arg fill=zeros fill=zeros 0", "expected a shape"),
        ("--function=move --arg [1] shape=3x2 0", "the type says 2x2"),
        ("--function=move --arg [1] strides=1x2 0", "not those of the type"),
        ("--function=move --arg [1] [[1,2],[3]] 0", "not a rectangular list"),
        ("--function=move --arg [1]] fill=zeros 0", "not a rectangular list"),
        ("--function=move --arg [1] colour=red 0", "the options are"),
        ("--function=move --arg shape=99999999999 fill=zeros 0", "over the limit"),
    ],
)
def test_errors(run, words, message):
    status, _, err = run(*words.split())
    assert status == 1
    assert message in err
