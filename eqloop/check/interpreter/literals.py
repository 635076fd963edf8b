"""Constants, from their spelling."""

import math
import re
import zlib
from typing import Any

from eqloop.check.interpreter import floats, integers
from eqloop.check.interpreter.elementwise import from_pattern
from eqloop.check.interpreter.fills import filled
from eqloop.check.interpreter.sizes import byte_size
from eqloop.check.interpreter.values import FLOATS, Opaque, Unsupported, width
from eqloop.mlir.types import complex_part

MOST_CELLS = 2**26


def scalar(text: str, type_: str) -> Any:
    bits, text = width(type_), text.replace(" ", "")
    if (part := complex_part(type_)) and (pair := re.fullmatch(r"\((.*),(.*)\)", text)):
        return scalar(pair[1], part), scalar(pair[2], part)
    if not bits and type_ not in FLOATS:
        return Opaque(zlib.crc32(text.encode("utf-8", "surrogateescape")))
    try:
        if not bits:
            return floats.from_bits(int(text, 16), type_) if text[:2] == "0x" else floats.rounding(type_)(float(text))
        number = int(text == "true") if text in ("true", "false") else int(text, 16 if "0x" in text else 10)
    except ValueError:
        raise Unsupported(f"'{text}' is not a value of type {type_}") from None
    if not -(1 << bits - 1) <= number < 1 << bits:
        raise Unsupported(f"{text} does not fit {type_}")
    return integers.wrap(number, bits)


def elements(text: str, type_: str, shape: tuple[int, ...]) -> list[Any]:
    """The row-major elements of `dense<...>`."""
    count, match = math.prod(shape), re.fullmatch(r"dense ?< ?(.*?) ?>", text, re.DOTALL)
    if count > MOST_CELLS:
        raise Unsupported(f"a constant may have at most {MOST_CELLS} elements")
    if text.startswith("dense_resource"):  # the data is somewhere else, so it is made up
        return filled(type_, count, "small", zlib.crc32(ascii(text).encode()))
    if match is None:
        raise Unsupported("expected dense<...>")
    if raw := re.fullmatch(r'"0x((?:[0-9a-fA-F]{2})*)"', match[1]):
        found = _from_bytes(bytes.fromhex(raw[1]), type_, count)
    else:
        found = [scalar(word, type_) for word in re.findall(r"\([^()]*\)|[^\[\], ][^\[\],]*", match[1])]
    if len(found) not in (1, count):
        raise Unsupported(f"expected {count} elements, not {len(found)}")
    return found if len(found) == count else found * count


def _from_bytes(data: bytes, type_: str, count: int) -> list[Any]:
    if type_ == "i1" and len(data) != count:
        return [-(byte >> bit & 1) for byte in data for bit in range(8)][: count if len(data) * 8 >= count else 1]
    if part := complex_part(type_):
        parts = _from_bytes(data, part, 2 * count)
        return list(zip(parts[::2], parts[1::2], strict=False))
    if not width(type_) and type_ not in FLOATS:
        return [Opaque(zlib.crc32(data) + position) for position in range(count)]
    size = ((width(type_) or 0) + 7) // 8 or byte_size(type_)
    return [from_pattern(int.from_bytes(data[at : at + size], "little"), type_) for at in range(0, len(data), size)]
