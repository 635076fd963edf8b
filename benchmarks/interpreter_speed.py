"""Measures how many MLIR ops the interpreter executes in a second: `python -m benchmarks.interpreter_speed`."""

import time

from eqloop.check.interpreter import Array, Program
from eqloop.mlir.reader import read
from eqloop.mlir.source import Source

SIZE, ROUNDS = 64, 3
MATRIX = f"memref<{SIZE}x{SIZE}xf32>"


def matmul(outer: str, lanes: int = 1) -> str:
    value = f"vector<{lanes}xf32>" if lanes > 1 else "f32"
    kind, types = ("affine.vector_", f"{MATRIX}, {value}") if lanes > 1 else ("affine.", MATRIX)
    spread = f"%spread = vector.broadcast %x : f32 to {value}" if lanes > 1 else ""
    return f"""func.func @f(%a: {MATRIX}, %b: {MATRIX}, %c: {MATRIX}) {{
      {outer} {{ affine.for %j = 0 to {SIZE} step {lanes} {{ affine.for %k = 0 to {SIZE} {{
        %x = affine.load %a[%i, %k] : {MATRIX}
        {spread}
        %y = {kind}load %b[%k, %j] : {types}
        %z = {kind}load %c[%i, %j] : {types}
        %product = arith.mulf {"%spread" if spread else "%x"}, %y : {value}
        %sum = arith.addf %z, %product : {value}
        {kind}store %sum, %c[%i, %j] : {types}
      }} }} }}
      return
    }}"""


def integers(second: str) -> str:
    return f"""func.func @f() -> i64 {{
      %prime = arith.constant 1000003 : i64
      %r = affine.for %i = 1 to 300000 iter_args(%h = %prime) -> (i64) {{
        %wide = arith.index_cast %i : index to i64
        %scaled = arith.muli %h, %prime : i64
        %mixed = arith.{second} %scaled, %wide : i64
        %next = arith.addi %mixed, %h : i64
        affine.yield %next : i64
      }}
      return %r : i64
    }}"""


KERNELS = {
    "64-bit hash": integers("xori"),
    "64-bit hash with a division": integers("divsi"),
    "f32 matmul": matmul(f"affine.for %i = 0 to {SIZE}"),
    "f32 matmul, parallel (checked for races)": matmul(f"affine.parallel (%i) = (0) to ({SIZE})"),
    "f32 matmul, 16 lanes to an op": matmul(f"affine.for %i = 0 to {SIZE}", lanes=16),
}


def ops_per_second(text: str) -> float:
    """The best of a few rounds, in processor time, with reading and compiling included."""
    rates = []
    for _ in range(ROUNDS):
        start = time.process_time()
        program = Program(read(Source(text)))
        outcome = program.run("f", [Array(fill="random") for _ in program.function("f").parameters], steps=10**9)
        assert outcome.stop is None, outcome.message
        rates.append(outcome.steps / (time.process_time() - start))
    return max(rates)


if __name__ == "__main__":
    for name, kernel in KERNELS.items():
        print(f"{name:42} {ops_per_second(kernel) / 1e6:5.1f} million ops/s")
