"""A file's text, places in it, and messages about those places."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

_SHOWN_COLUMNS = 160
_NEWLINE = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Source:
    text: str
    name: str = "<input>"
    first_line: int = 1  # above 1 for a later chunk of a split file

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in _NEWLINE.finditer(self.text))]

    @cached_property
    def newline(self) -> str:
        first = _NEWLINE.search(self.text)
        return first[0] if first else "\n"

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset) + self.first_line - 1

    def _before(self, offset: int) -> str:
        return self.text[self._line_starts[bisect_right(self._line_starts, offset) - 1] : offset].removeprefix("\ufeff")

    def indentation(self, offset: int) -> str:
        before = self._before(offset)
        return before[: len(before) - len(before.lstrip(" \t"))]

    def place(self, offset: int) -> Place:
        before = self._before(offset)
        after = _NEWLINE.split(self.text[offset : offset + _SHOWN_COLUMNS])[0]
        return Place(self.name, self.line(offset), len(before) + 1, before[-_SHOWN_COLUMNS:], after)


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    column: int
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The source line, and a caret under the place."""
        padding = re.sub(r"[^\t]", " ", self.before)
        return f"{self.before}{self.after}\n{padding}^"


@dataclass(frozen=True)
class Remark:
    place: Place
    message: str

    def __str__(self) -> str:
        return f"{self.place}: remark: {self.message}"


class EqloopError(Exception):
    """A fault in what the user gave, as opposed to a fault in eqloop."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        if self.place is None:
            return f"eqloop: error: {self.message}"
        return f"{self.place}: error: {self.message}\n{self.place.excerpt()}"
