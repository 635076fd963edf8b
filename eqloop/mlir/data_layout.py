"""Where a module's data layout departs from that of the 64-bit machines on which eqloop runs code."""

from __future__ import annotations

import re
from dataclasses import dataclass

from eqloop.mlir.boundaries import is_region
from eqloop.mlir.ir import Module, Operation
from eqloop.mlir.source import EqloopError
from eqloop.mlir.tokens import spelling

_ALIAS_DEPTH = 3


@dataclass(frozen=True)
class DataLayout:
    """From `dlti.dl_spec` and `llvm.data_layout`. Two are equal if they give a function the same meaning."""

    index_bits: int = 64
    big_endian: bool = False
    alignments: tuple[tuple[str, int, int], ...] = ()  # "i" or "f", the width, and the alignment, in bits

    @staticmethod
    def around(op: Operation, module: Module) -> DataLayout:
        text = " ".join(_attributes(scope, module) for scope in reversed([op, *op.ancestors()]))
        widths = re.findall(r"[<,]index[=,](\d{1,9})", text)
        entries = re.findall(r"[<,]b?([if])(\d{1,9})[=,]dense<\[?(\d{1,9})", text)
        for string in re.findall(r'llvm\.data_layout"?="([^"]*)"', text):
            entries += re.findall(r"\b([if])(\d{1,9}):(\d{1,9})", string)
        alignments = {(kind, int(bits)): int(alignment) for kind, bits, alignment in entries}
        return DataLayout(
            int(widths[-1]) if widths else 64,
            bool(re.search(r'dlti\.endianness"[=,]"big"|llvm\.data_layout"?="E', text)),
            tuple(sorted((*key, alignment) for key, alignment in alignments.items())),
        )

    def keeps_size(self, kind: str, bits: int, size: int) -> bool:
        """Whether an integer ("i") or a float ("f") of that width still takes `size` bytes in an array."""
        entries = {width: alignment for other, width, alignment in self.alignments if other == kind}
        if kind == "i" and entries and bits not in entries:
            # LLVM aligns it as the next wider integer that has an entry, or else as the widest.
            entries = {8: 8, 16: 16, 32: 32, 64: 64} | entries
            entries[bits] = entries[min((width for width in entries if width >= bits), default=max(entries))]
        return bits not in entries or bits + -bits % max(entries[bits], 8) == 8 * size


def check_index_width(function: Operation, module: Module) -> None:
    if (bits := DataLayout.around(function, module).index_bits) != 64:
        message = f"the data layout gives `index` {bits} bits here, and eqloop can only run code in which it has 64"
        raise EqloopError(message, module.place(function))


def _attributes(op: Operation, module: Module) -> str:
    """The op's text outside its regions, without spaces and with aliases spelled out, if it names a data layout."""
    text = " ".join(f"{key}={value}" for key, value in op.attributes.items())
    if not op.known:
        text = spelling(item for item in op.items if not is_region(item))
    if "dl_spec" not in text and "data_layout" not in text:
        return ""
    for _ in range(_ALIAS_DEPTH):
        text = re.sub(r"#[\w$.]+", lambda name: spelling(module.aliases.get(name[0], [])) or name[0], text)
    return text.replace(" ", "")
