"""Prints a transformer encoder as a tensor compiler lowers it: linalg ops, bufferized and made into loops."""

import argparse
import sys
from collections.abc import Sequence

from eqloop.native.tools import find_tools, run_tool

Tensor = tuple[str, tuple[int, ...]]
_PIPELINE = (
    "--one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map",
    "--buffer-deallocation-pipeline",
    "--canonicalize",
    "--cse",
)


def _type(shape: Sequence[int], kind: str = "tensor") -> str:
    return f"{kind}<{''.join(f'{size}x' for size in shape)}f32>"


def _map(rank: int, results: Sequence[int | None]) -> str:
    dimensions = ", ".join(f"d{axis}" for axis in range(rank))
    return f"affine_map<({dimensions}) -> ({', '.join('0' if x is None else f'd{x}' for x in results)})>"


class _Graph:
    def __init__(self) -> None:
        self.parameters: list[str] = []
        self.lines: list[str] = []

    def emit(self, text: str, shape: Sequence[int] = ()) -> Tensor:
        self.lines.append(f"%t{len(self.lines)} = {text}")
        return f"%t{len(self.lines) - 1}", tuple(shape)

    def argument(self, *shape: int) -> Tensor:
        name = f"%a{len(self.parameters)}"
        self.parameters.append(f"{name}: {_type(shape, 'memref')}")
        return self.emit(f"bufferization.to_tensor {name} restrict : {_type(shape, 'memref')} to {_type(shape)}", shape)

    def constant(self, number: float) -> str:
        return self.emit(f"arith.constant {number:.6e} : f32")[0]

    def empty(self, shape: Sequence[int]) -> Tensor:
        return self.emit(f"tensor.empty() : {_type(shape)}", shape)

    def filled(self, shape: Sequence[int], number: float) -> Tensor:
        type_, operands = _type(shape), f"ins({self.constant(number)} : f32) outs({self.empty(shape)[0]}"
        return self.emit(f"linalg.fill {operands} : {type_}) -> {type_}", shape)

    def generic(self, inputs: Sequence[Tensor], output: Tensor, maps: Sequence[str], body: str, sums: bool) -> Tensor:
        kinds = ['"parallel"'] * (len(output[1]) - 1) + ['"reduction"' if sums else '"parallel"']
        names, types = ", ".join(x for x, _ in inputs), ", ".join(_type(x) for _, x in inputs)
        arguments = ", ".join(f"%{name}: f32" for name in [*"xy"[: len(inputs)], "old"])
        traits = f"indexing_maps = [{', '.join(maps)}], iterator_types = [{', '.join(kinds)}]"
        operands = f"ins({names} : {types}) outs({output[0]} : {_type(output[1])})"
        region = f"^bb0({arguments}):\n%r = {body} : f32\nlinalg.yield %r : f32"
        return self.emit(f"linalg.generic {{{traits}}} {operands} {{\n{region}\n}} -> {_type(output[1])}", output[1])

    def each(self, body: str, *inputs: Tensor) -> Tensor:
        """The later inputs are broadcast to the shape of the first."""
        shape = inputs[0][1]
        axes = [[None if n < shape[at] else at for at, n in enumerate(x, len(shape) - len(x))] for _, x in inputs]
        return self.generic(inputs, self.empty(shape), [_map(len(shape), x) for x in (*axes, axes[0])], body, False)

    def along_rows(self, op: str, start: float, source: Tensor) -> Tensor:
        rank = len(source[1])
        maps = [_map(rank, range(rank)), _map(rank, [*range(rank - 1), None])]
        return self.generic([source], self.filled((*source[1][:-1], 1), start), maps, f"{op} %x, %old", True)

    def transposed(self, source: Tensor, *order: int) -> Tensor:
        shape = [source[1][axis] for axis in order]
        operands = f"ins({source[0]} : {_type(source[1])}) outs({self.empty(shape)[0]} : {_type(shape)})"
        return self.emit(f"linalg.transpose {operands} permutation = {list(order)}", shape)

    def product(self, left: Tensor, right: Tensor) -> Tensor:
        shape, op = (*left[1][:-1], right[1][-1]), "batch_matmul" if len(left[1]) == 3 else "matmul"
        inputs = f"ins({left[0]}, {right[0]} : {_type(left[1])}, {_type(right[1])})"
        return self.emit(
            f"linalg.{op} {inputs} outs({self.filled(shape, 0)[0]} : {_type(shape)}) -> {_type(shape)}", shape
        )

    def dense(self, source: Tensor, width: int) -> Tensor:
        return self.each(
            "arith.addf %x, %y", self.product(source, self.argument(source[1][1], width)), self.argument(width)
        )

    def normalized(self, source: Tensor) -> Tensor:
        width = source[1][-1]

        def mean(terms: Tensor) -> Tensor:
            return self.each(f"arith.divf %x, {self.constant(width)}", self.along_rows("arith.addf", 0, terms))

        centred = self.each("arith.subf %x, %y", source, mean(source))
        variance = self.each(f"arith.addf %x, {self.constant(1e-5)}", mean(self.each("arith.mulf %x, %x", centred)))
        scaled = self.each("arith.mulf %x, %y", centred, self.each("math.rsqrt %x", variance))
        return self.each(
            "arith.addf %x, %y", self.each("arith.mulf %x, %y", scaled, self.argument(width)), self.argument(width)
        )

    def softmax(self, source: Tensor) -> Tensor:
        powers = self.each(
            "math.exp %x", self.each("arith.subf %x, %y", source, self.along_rows("arith.maximumf", -3e38, source))
        )
        return self.each("arith.divf %x, %y", powers, self.along_rows("arith.addf", 0, powers))

    def attention(self, source: Tensor, heads: int) -> Tensor:
        tokens, width = source[1]
        split, groups = (tokens, heads, width // heads), "[[0], [1, 2]]"

        def by_heads(*order: int) -> Tensor:
            types = f"{_type(source[1])} into {_type(split)}"
            text = f"tensor.expand_shape {self.dense(source, width)[0]} {groups} output_shape {list(split)} : {types}"
            return self.transposed(self.emit(text, split), *order)

        scores = self.product(by_heads(1, 0, 2), by_heads(1, 2, 0))
        weights = self.softmax(self.each(f"arith.mulf %x, {self.constant(split[2] ** -0.5)}", scores))
        mixed = self.transposed(self.product(weights, by_heads(1, 0, 2)), 1, 0, 2)
        text = f"tensor.collapse_shape {mixed[0]} {groups} : {_type(split)} into {_type(source[1])}"
        return self.dense(self.emit(text, source[1]), width)

    def activated(self, source: Tensor) -> Tensor:
        """x / (1 + |x|), scaled into a gate for x."""
        divisor = self.each(f"arith.addf %x, {self.constant(1)}", self.each("math.absf %x", source))
        gate = self.each(f"arith.addf %x, {self.constant(1)}", self.each("arith.divf %x, %y", source, divisor))
        return self.each("arith.mulf %x, %y", self.each(f"arith.mulf %x, {self.constant(0.5)}", source), gate)


def encoder(layers: int, tokens: int, width: int, heads: int, loops: str = "loops") -> str:
    graph = _Graph()
    state = graph.argument(tokens, width)
    for _ in range(layers):
        state = graph.normalized(graph.each("arith.addf %x, %y", graph.attention(state, heads), state))
        hidden = graph.activated(graph.dense(state, 4 * width))
        state = graph.normalized(graph.each("arith.addf %x, %y", graph.dense(hidden, width), state))
    types = f"({_type(state[1])}, {_type(state[1], 'memref')}) -> ()"
    end = f"bufferization.materialize_in_destination {state[0]} in writable %out : {types}"
    parameters = ", ".join([*graph.parameters, f"%out: {_type(state[1], 'memref')}"])
    text = "\n".join([f"func.func @kernel({parameters}) {{", *graph.lines, end, "return", "}"])
    return run_tool(
        [find_tools().mlir_opt, "--cse", *_PIPELINE, f"--convert-linalg-to-{loops}", "--canonicalize"], text
    )


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.encoder", description=__doc__)
    for name, default in (("layers", 6), ("tokens", 128), ("width", 384), ("heads", 12)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--loops", choices=("loops", "affine-loops", "parallel-loops"), default="loops")
    print(encoder(**vars(parser.parse_args(argv))).rstrip())
    return 0


if __name__ == "__main__":
    sys.exit(main())
