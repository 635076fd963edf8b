from eqloop import Options, explain, optimize, verify
from tests.commands import MATMUL


def test_a_search_that_reaches_the_node_limit_keeps_its_best_and_says_so():
    text = MATMUL.read_text().replace("to 128", "to 8").replace("to 96", "to 6").replace("to 192", "to 32")
    done = optimize(text, Options(target="avx512", node_limit=150))
    assert any("node limit" in remark.message for remark in done.remarks)
    assert verify(text, done.text).equivalent


def test_the_inner_loops_of_a_very_deep_nest_are_still_optimized():
    depth = 16
    loops = "".join(f"affine.for %i{level} = 0 to %n {{\n" for level in range(depth))
    body = f"""%a = affine.load %A[%i{depth - 2}] : memref<?xf32>
        %b = affine.load %B[%i{depth - 1}] : memref<?xf32>
        %c = arith.addf %a, %b : f32
        affine.store %c, %B[%i{depth - 1}] : memref<?xf32>"""
    text = f"func.func @f(%A: memref<?xf32>, %B: memref<?xf32>, %n: index) {{\n{loops}{body}{'}' * depth}\nreturn\n}}"
    (explanation,) = explain(text, Options(target="avx512"))
    assert f"vectorize(i{depth - 1}," in explanation.chosen.schedule
