"""What a user could get without eqloop: Polly, and mlir-opt's loop passes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.suite import Kernel
from eqloop import native
from eqloop.mlir.reader import read
from eqloop.mlir.source import Source

POLLY, MLIR_OPT = "Polly", "mlir-opt"
_POLLY_OPTIONS = [(), ("-polly-vectorizer=stripmine",), ("-polly-vectorizer=stripmine", "-polly-ignore-aliasing")]
_PASSES = [
    "affine-loop-coalescing",
    "affine-loop-fusion",
    "affine-loop-unroll{unroll-factor=4}",
    "affine-loop-unroll-jam{unroll-jam-factor=4}",
    "affine-loop-unroll-jam{unroll-jam-factor=8}",
    "affine-loop-tile{tile-size=32}",
    "affine-loop-tile{tile-size=64}",
    "affine-loop-tile{tile-size=32},affine-loop-unroll-jam",
    "affine-super-vectorize{virtual-vector-size=8}",
    "affine-super-vectorize{virtual-vector-size=16}",
    "scf-parallel-loop-tiling{parallel-loop-tile-sizes=8,8}",
    "scf-parallel-loop-tiling{parallel-loop-tile-sizes=32,32}",
    "test-parallel-loop-unrolling{unroll-factors=8}",
    "test-parallel-loop-unrolling{unroll-factors=2,4}",
    "test-loop-unrolling{unroll-factor=4}",
]
_CLEANUP = "func.func(canonicalize,affine-scalrep,cse,loop-invariant-code-motion)"
_JAM_FACTORS = (4, 8)
_HANDLE = "!transform.any_op"


@dataclass(frozen=True)
class Configuration:
    peer: str
    label: str
    text: str
    flags: tuple[str, ...] = ()


def configurations(kernel: Kernel, folder: Path) -> Iterator[Configuration]:
    """Those that apply, without repeats. Some passes check no legality, so the caller must check the results."""
    promised = without_overlap(kernel.source.text)
    yield Configuration(MLIR_OPT, "no passes", promised)
    for options in _POLLY_OPTIONS:
        words = ("-polly", *options)
        yield Configuration(POLLY, " ".join(words), promised, tuple(f for word in words for f in ("-mllvm", word)))
    seen = set()
    for label, pipeline in _pipelines(kernel, folder):
        command = [native.find_tools().mlir_opt, f"--pass-pipeline=builtin.module({pipeline})"]
        try:
            text = native.run_tool(command, kernel.source.text)
        except native.BuildError:
            continue
        if text not in seen:
            seen.add(text)
            yield Configuration(MLIR_OPT, label, without_overlap(text))


def _pipelines(kernel: Kernel, folder: Path) -> Iterator[tuple[str, str]]:
    yield "cleanup only", _CLEANUP
    for passes in _PASSES:
        yield passes, f"func.func({passes}),{_CLEANUP}"
    # No pass jams scf loops or a chosen inner loop, but a transform script can.
    loops = sum(op.name in ("affine.for", "scf.for") for op in read(kernel.source).walk())
    for position in range(loops):
        for factor in _JAM_FACTORS:
            script = folder / f"jam-{position}-by-{factor}.mlir"
            script.write_text(_jam_script(loops, position, factor))
            loading = f'transform-preload-library{{transform-library-paths="{script}"}}'
            yield f"jam loop {position} by {factor}", f"{loading},transform-interpreter,{_CLEANUP}"


def _jam_script(loops: int, position: int, factor: int) -> str:
    """Loops are counted in post-order, so the innermost is 0."""
    return f"""
    module attributes {{transform.with_named_sequence}} {{
      transform.named_sequence @__transform_main(%file: {_HANDLE}) {{
        %loops = transform.structured.match ops{{["scf.for", "affine.for"]}} in %file : ({_HANDLE}) -> {_HANDLE}
        %each:{loops} = transform.split_handle %loops : ({_HANDLE}) -> ({", ".join([_HANDLE] * loops)})
        transform.loop.unroll_and_jam %each#{position} {{factor = {factor}}} : {_HANDLE}
        transform.yield
      }}
    }}"""


def without_overlap(text: str) -> str:
    """The kernel with a promise that its memrefs are distinct, which spares the peers any check."""
    function = native.defined_functions(read(Source(text)))["kernel"]
    memrefs = [value for value in function.body.arguments if (value.type or "").startswith("memref")]
    if len(memrefs) < 2:
        return text
    names, given = ", ".join(v.name for v in memrefs), {v: f"%given.{v.name[1:]}" for v in memrefs}
    types = ", ".join(value.type or "" for value in memrefs)
    start = function.body.operations[0].start
    edits = [(start, start, f"{names} = memref.distinct_objects {', '.join(given.values())} : {types}\n")]
    edits += [(m.start, m.end, given[m.value]) for m in function.mentions if m.defines and m.value in given]
    for begin, end, replacement in sorted(edits, reverse=True):
        text = text[:begin] + replacement + text[end:]
    return text
