"""MLIR text to a shared library."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, mkstemp
from threading import Event

from eqloop.native import heap
from eqloop.native.child import ENTRY, PREFIX
from eqloop.native.elements import SLOT_BYTES
from eqloop.native.signature import Parameter, Signature
from eqloop.native.tools import find_tools, run_tool

# No --canonicalize: what is built should be the program as it was written.
_TO_SCF = (
    "--expand-strided-metadata",
    "--affine-expand-index-ops",
    "--convert-vector-to-scf",
    "--lower-affine",
    "--convert-math-to-funcs",
    "--arith-expand",
)
# OpenMP's lowering wraps each body in an alloca_scope, which has to go before the loops inside become branches.
_FROM_OPENMP = ("--canonicalize", "--convert-to-llvm=filter-dialects=memref")
_TO_LLVM = (
    "--convert-scf-to-cf",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)
_COMPILING = ("-O3", "-march=native", "-ffp-contract=off", "-fPIC", "-ffunction-sections", "-w")


def build(
    text: str,
    signature: Signature,
    folder: Path,
    *,
    flags: Sequence[str] = (),
    threads: int = 1,
    limit: float = 120,
    cancel: Event | None = None,
) -> Path:
    """A new library in `folder` through which the function can be called. `flags` go to clang.

    With several `threads`, its parallel loops run on OpenMP.
    Raises BuildError if a tool refuses the text, `limit` seconds pass, or `cancel` is set.
    """
    tools, deadline = find_tools(), time.monotonic() + limit

    def step(*command: str, given: str = "") -> str:
        return run_tool(command, given, limit=deadline - time.monotonic(), cancel=cancel)

    openmp = (f"--convert-scf-to-openmp=num-threads={threads}", *_FROM_OPENMP) if threads > 1 else ()
    lowered = step(tools.mlir_opt, *_TO_SCF, *openmp, *_TO_LLVM, given=text)
    llvm = step(tools.mlir_translate, "--mlir-to-llvmir", given=lowered) + _entry(signature)
    with TemporaryDirectory(dir=folder.resolve()) as scratch:
        compiled, exports, linked = (os.path.join(scratch, name) for name in ("code.o", "exports", "code.so"))
        # Asked to link as well, clang would compile in a process of its own, which a time limit could not end.
        step(tools.clang, *_COMPILING, *flags, "-c", "-x", "ir", "-", "-o", compiled, given=llvm)
        # With so few exports, only what the function reaches has to resolve, and no name clashes with libc's.
        Path(exports).write_text(f"{{ global: {PREFIX}*; local: *; }};")
        options = ["-Xlinker", f"--version-script={exports}", "-Wl,--gc-sections,--no-undefined,--as-needed", "-lm"]
        if "alloc(" in llvm:
            tracker = os.path.join(scratch, "heap.o")
            step(tools.clang, "-O1", "-fPIC", "-c", "-x", "c", "-", "-o", tracker, given=heap.SOURCE)
            options += [tracker, heap.LINKER_OPTION]
        if "__kmpc_" in llvm:
            options += [str(tools.openmp), "-Xlinker", f"-rpath={tools.openmp.parent}"]
        if runtime := tools.runtime:
            options += map(str, sorted(runtime.parent.glob("libmlir_float16_utils.*"))[:1])  # it rounds to bf16
            options += [str(runtime), "-Xlinker", f"-rpath={runtime.parent}"]
        step(tools.clang, "-shared", compiled, *options, "-o", linked)
        handle, library = mkstemp(suffix=".so", dir=folder.resolve())
        os.close(handle)
        return Path(linked).replace(library)


def _entry(signature: Signature) -> str:
    """LLVM IR that calls the function with arguments from one array of slots, and fills another with its results.

    Every function is then called in the same way, even with types that ctypes cannot pass.
    """
    types = [type_ for parameter in signature.parameters for type_ in _lowered_types(parameter)]
    lines = [f"define void @{ENTRY}(ptr %arguments, ptr %results) {{"]
    for slot, type_ in enumerate(types):
        lines.append(f"%from{slot} = getelementptr i8, ptr %arguments, i64 {slot * SLOT_BYTES}")
        lines.append(f"%argument{slot} = load {type_}, ptr %from{slot}, align 1")
    operands = ", ".join(f"{type_} %argument{slot}" for slot, type_ in enumerate(types))
    results = [_returned_type(result) for result in signature.results]
    returned = f"{{ {', '.join(results)} }}" if len(results) > 1 else "".join(results) or "void"
    # Not inlined, so that the function is compiled as it would be on its own.
    call = f'call {returned} @"{signature.function}"({operands}) noinline'
    lines.append(f"%returned = {call}" if results else call)
    for slot, type_ in enumerate(results):
        value = "%returned"
        if len(results) > 1:
            value = f"%result{slot}"
            lines.append(f"{value} = extractvalue {returned} %returned, {slot}")
        start = sum(result.returned_bytes for result in signature.results[:slot])
        lines.append(f"%to{slot} = getelementptr i8, ptr %results, i64 {start}")
        lines.append(f"store {type_} {value}, ptr %to{slot}, align 1")
    return "\n".join(["", *lines, "ret void", "}", ""])


def _returned_type(result: Parameter) -> str:
    if result.memref is None:
        return result.element.llvm
    rank = len(result.memref.shape)
    fields = _lowered_types(result)[:3] + ([f"[{rank} x i64]"] * 2 if rank else [])
    return f"{{ {', '.join(fields)} }}"


def _lowered_types(parameter: Parameter) -> list[str]:
    if parameter.memref is None:
        return [parameter.element.llvm]
    space = parameter.memref.memory_space.partition(":")[0].strip()
    pointer = f"ptr addrspace({space})" if space.isdigit() else "ptr"
    return [pointer, pointer, *["i64"] * (1 + 2 * len(parameter.memref.shape))]
