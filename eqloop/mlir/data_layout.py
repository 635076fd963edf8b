"""What the data layout around an op says of `index` and of the sizes of elements."""

from __future__ import annotations

import re
from dataclasses import dataclass

from eqloop.mlir.ir import Module, Operation
from eqloop.mlir.tokens import Item, leaves

_KEYS = ("dlti.dl_spec", "llvm.data_layout")
_SCALAR = r"(?:i|b?f)(\d{1,8})"
# As in `index = 32 : i64`, `#dlti.dl_entry<index, 32>` and `i16 = dense<32>`. LLVM's own string has `-i16:32`.
_INDEX = re.compile(r"[<,] index [=,] (\S+)")
_ALIGNMENT = re.compile(rf"[<,] {_SCALAR} [=,] dense ?< ?(\d{{1,8}})|[-\"]{_SCALAR}:(\d{{1,8}})")


@dataclass(frozen=True)
class DataLayout:
    index_bits: str = "64"  # as it is written
    padded_bits: frozenset[int] = frozenset()  # the widths of the scalars that are aligned to more than their size

    def within(self, op: Operation, module: Module) -> DataLayout:
        """The layout inside the op's regions."""
        regions = {region.group for region in op.regions}
        own = [item for item in op.items if item not in regions]
        if not any(token.text.strip('"') in _KEYS for token in leaves(own)):
            return self
        text = " ".join(_words(own, module.aliases, set()))
        index = _INDEX.search(text)
        alignments = [(int(x[1] or x[3]), int(x[2] or x[4])) for x in _ALIGNMENT.finditer(text)]
        padded = {bits for bits, alignment in alignments if alignment > max(bits, 8)}
        return DataLayout(index[1] if index else self.index_bits, self.padded_bits | padded)


def _words(items: list[Item], aliases: dict[str, list[Item]], seen: set[str]) -> list[str]:
    words = []
    for token in leaves(items):
        if token.text in aliases and token.text not in seen:
            seen.add(token.text)
            words += _words(aliases[token.text], aliases, seen)
        else:
            words.append(token.text)
    return words
