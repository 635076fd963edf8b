"""How scalars of each MLIR type are laid out in memory."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

SLOT_BYTES = 16  # the room for one argument or result of a call; the widest scalar fits
_FLOATS = {"f16": (16, "half"), "bf16": (16, "bfloat"), "f32": (32, "float"), "f64": (64, "double")}
_WIDE = np.dtype([("low", "<u8"), ("high", "<i8")])


@dataclass(frozen=True)
class Element:
    name: str
    bits: int
    llvm: str

    @staticmethod
    def of(type_: str) -> Element | None:
        if type_ in _FLOATS:
            return Element(type_, *_FLOATS[type_])
        match = re.fullmatch(r"[su]?i([1-9]\d{0,2})", "i64" if type_ == "index" else type_)
        return Element(type_, int(match[1]), f"i{match[1]}") if match and int(match[1]) <= 8 * SLOT_BYTES else None

    @property
    def is_float(self) -> bool:
        return self.name in _FLOATS

    @property
    def size(self) -> int:
        """Bytes from one element to the next: LLVM pads an integer to a power of two."""
        return 1 << ((self.bits - 1) // 8).bit_length()

    @property
    def dtype(self) -> np.dtype[Any]:
        """numpy has no bf16 or i128, so those are held as their bits."""
        if self.name == "bf16":
            return np.dtype(np.uint16)
        return _WIDE if self.bits > 64 else np.dtype(f"{'f' if self.is_float else 'i'}{self.size}")

    def encode(self, values: ArrayLike) -> NDArray[Any]:
        """Numbers in this type's storage. Integers must fit in 64 bits."""
        numbers = np.asarray(values)
        with np.errstate(over="ignore"):
            if self.name == "bf16":
                bits = numbers.astype(np.float32).view(np.uint32)
                rounded = (bits + np.uint32(0x7FFF) + (bits >> 16 & 1)) >> 16
                return np.where(np.isnan(numbers), 0x7FC0, rounded).astype(np.uint16)
            if self.bits > 64:
                wide = np.empty(numbers.shape, _WIDE)
                wide["low"], wide["high"] = numbers, numbers >> 63
                return wide
            if not self.is_float and self.bits < 8 * self.size:
                numbers = numbers.astype(np.int64) & ((1 << self.bits) - 1)
            return numbers.astype(self.dtype)

    def floats(self, stored: NDArray[Any]) -> NDArray[Any]:
        return (stored.astype(np.uint32) << 16).view(np.float32) if self.name == "bf16" else stored

    def pack(self, value: int | float) -> bytes:
        if self.is_float:
            return self.encode([float(value)]).tobytes()
        return (int(value) % (1 << self.bits)).to_bytes(self.size, "little")

    def unpack(self, data: bytes) -> int | float:
        """Integers are read as signed, except for i1 and the unsigned types."""
        if self.is_float:
            return float(self.floats(np.frombuffer(data, self.dtype, 1))[0])
        value = int.from_bytes(data[: self.size], "little") % (1 << self.bits)
        is_negative = value >> (self.bits - 1) and self.bits > 1 and not self.name.startswith("u")
        return value - (1 << self.bits) if is_negative else value
