"""The spelling of loops' names in schedules, such as `i*j@2:rest`. The rule files put the marks there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple


class LoopName(NamedTuple):
    """The source loops that a loop stands for, each with the marks of the part of it that is meant."""

    parts: tuple[tuple[str, str], ...]

    @staticmethod
    def parse(text: str) -> LoopName:
        return LoopName(tuple(re.findall(r"([^*@:]+)([^*]*)", text)))

    @staticmethod
    def joining(names: Iterable[int | str]) -> LoopName:
        return LoopName(tuple(part for name in names for part in LoopName.parse(str(name)).parts))

    @property
    def sources(self) -> list[str]:
        return [source for source, _ in self.parts]

    def renamed(self, names: Mapping[str, str]) -> LoopName:
        """A mark after `@` is a loop too, unless it is a run's number."""

        def mark(found: re.Match[str]) -> str:
            return names.get(found[0], found[0])

        return LoopName(
            tuple((names.get(x, x), re.sub(r"(?<=@)[^\d@:][^@:]*", mark, marks)) for x, marks in self.parts)
        )

    def __str__(self) -> str:
        return "*".join(source + marks for source, marks in self.parts)
