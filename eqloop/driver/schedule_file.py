"""Saved schedules: the choices for a whole file, as TOML."""

from __future__ import annotations

import json
from dataclasses import MISSING, dataclass, fields
from typing import Any

from eqloop.emit.style import Style
from eqloop.mlir.source import EqloopError, Source
from eqloop.toml import read_toml

VERSION = 2  # version 1 lacks `loops` and `digest`


@dataclass(frozen=True)
class Entry:
    function: str
    number: int  # of the nest within its function
    loop: str  # the outermost one
    schedule: str
    chunk: int = 1  # of a file split at `// -----`
    round: int = 1  # a later round works on what the one before it wrote
    nests: int = 1  # that are taken as one region, from this one on
    loops: str = ""  # their names as they are nested, by which the steps follow a renaming
    digest: str = ""  # of the first nest's ops, by which it is found when it has moved


@dataclass(frozen=True)
class ScheduleFile:
    entries: tuple[Entry, ...]
    style: Style

    def dumps(self) -> str:
        lines = ["# An eqloop schedule. Replay it with `eqloop opt --schedule-file`.", f"version = {VERSION}"]
        lines += _assignments(self.style)
        for entry in self.entries:
            lines += ["", "[[nest]]", *_assignments(entry)]
        return "\n".join(lines) + "\n"

    @staticmethod
    def loads(source: Source) -> ScheduleFile:
        table = read_toml(source.text, f"{source.name} is not a schedule file")
        version, nests = table.pop("version", None), table.pop("nest", [])
        if type(version) is not int:
            raise EqloopError(f"{source.name} is not a schedule file: it has no 'version' that is an integer")
        if not 1 <= version <= VERSION:
            raise EqloopError(
                f"{source.name} has format version {version}, and this eqloop reads versions 1 to {VERSION}"
            )
        if not isinstance(nests, list) or not all(isinstance(nest, dict) for nest in nests):
            raise EqloopError(f"{source.name}: each nest is a [[nest]] table")
        entries = (Entry(**_checked(Entry, x, f"{source.name}: nest {at}")) for at, x in enumerate(nests, 1))
        return ScheduleFile(tuple(entries), Style(**_checked(Style, table, source.name)))


def _assignments(record: Entry | Style) -> list[str]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    defaults = {field.name: field.default for field in fields(record)}
    return [f"{key} = {_toml(value)}" for key, value in values.items() if value != defaults[key]]


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _checked(kind: type[Entry | Style], table: dict[str, Any], where: str) -> dict[str, Any]:
    expected = {field.name: field for field in fields(kind)}
    for key, value in table.items():
        if key not in expected:
            raise EqloopError(f"{where}: '{key}' is not a key; the keys are {', '.join(expected)}")
        if type(value).__name__ != expected[key].type or (type(value) is int and value < 1):
            wanted = {"str": "a string", "int": "a positive integer", "bool": "true or false"}[str(expected[key].type)]
            raise EqloopError(f"{where}: '{key}' must be {wanted}")
    for key, field in expected.items():
        if field.default is MISSING and key not in table:
            raise EqloopError(f"{where}: '{key}' is missing")
    return table
