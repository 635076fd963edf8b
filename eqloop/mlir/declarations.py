"""What users say of their own ops and loop attributes, in TOML. docs/declarations.md has the format."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from eqloop.mlir.source import EqloopError, Source
from eqloop.toml import read_toml

SECTIONS = ("ops", "attributes")
_POLICIES = ("keep", "drop", "pin")
_LARGEST = 2**40


@dataclass(frozen=True)
class Declared:
    """Of one op, or of the calls of one function."""

    pure: bool = False
    elementwise: bool = False
    reads: tuple[int, ...] | None = None  # positions among its operands
    writes: tuple[int, ...] | None = None
    latency: float | None = None
    weights: Mapping[str, float] = field(default_factory=dict, hash=False)

    @property
    def is_pure(self) -> bool:
        return self.pure or self.elementwise

    @property
    def states_effects(self) -> bool:
        return self.is_pure or self.reads is not None or self.writes is not None

    def amended(self, later: Declared) -> Declared:
        latency = self.latency if later.latency is None else later.latency
        return replace(
            later if later.states_effects else self, latency=latency, weights={**self.weights, **later.weights}
        )

    @property
    def touches(self) -> list[tuple[int, bool]]:
        """Each position, and whether that operand is written."""
        return [(at, writes) for writes, listed in ((False, self.reads), (True, self.writes)) for at in listed or ()]


@dataclass(frozen=True)
class Declarations:
    ops: Mapping[str, Declared] = field(default_factory=dict, hash=False)
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)

    @staticmethod
    def of(parts: Iterable[Source | Declarations]) -> Declarations:
        """A later one adds to the earlier ones, and wins where they differ."""
        found = Declarations()
        for part in parts:
            more = (
                Declarations.from_table(read_toml(part.text, part.name), part.name)
                if isinstance(part, Source)
                else part
            )
            ops = {name: found.ops.get(name, Declared()).amended(x) for name, x in more.ops.items()}
            found = Declarations({**found.ops, **ops}, {**found.attributes, **more.attributes})
        return found

    @staticmethod
    def from_table(table: Mapping[str, Any], file: str) -> Declarations:
        for key, section in table.items():
            if key not in SECTIONS or not isinstance(section, dict):
                raise EqloopError(f"{file}: '{key}' is neither of the tables [ops] and [attributes]")
        attributes = table.get("attributes", {})
        for name, policy in attributes.items():
            if policy not in _POLICIES:
                advice = (
                    "put a name that has dots in quotes" if isinstance(policy, dict) else 'use "keep", "drop" or "pin"'
                )
                raise EqloopError(f"{file}: the attribute '{name}' has no policy; {advice}")
        ops = {name: _declared(x, f"{file}: {op_table(name)}") for name, x in table.get("ops", {}).items()}
        return Declarations(ops, attributes)

    @property
    def weight_names(self) -> list[str]:
        return list(dict.fromkeys(name for op in self.ops.values() for name in op.weights))

    def policy(self, attribute: str) -> str | None:
        return self.attributes.get(attribute.strip('"'))

    def latency(self, name: str) -> float | None:
        return self.ops[name].latency if name in self.ops else None

    def weights(self, counts: Mapping[str, float]) -> dict[str, float]:
        """Of so many ops of each name."""
        declared = [(self.ops[op].weights, count) for op, count in counts.items() if op in self.ops]
        return {name: sum(count * own.get(name, 0) for own, count in declared) for name in self.weight_names}


def op_table(name: str) -> str:
    """The heading under which the op is declared."""
    return f"[ops.{json.dumps(name, ensure_ascii=False)}]"


def _declared(table: object, where: str) -> Declared:
    keys = [one.name for one in fields(Declared)]
    if not isinstance(table, dict):
        raise EqloopError(f"{where} must be a table, with some of the keys {', '.join(keys)}")
    for key, value in table.items():
        if key not in keys:
            advice = (
                "put a name that has dots in quotes" if isinstance(value, dict) else f"the keys are {', '.join(keys)}"
            )
            raise EqloopError(f"{where}: '{key}' is not a key; {advice}")
        if wanted := _wanted(key, value):
            raise EqloopError(f"{where}: '{key}' must be {wanted}")
    values: dict[str, Any] = {key: tuple(x) if isinstance(x, list) else x for key, x in table.items()}
    declared = Declared(**values)
    if declared.is_pure and (declared.touches or table.get("pure") is False):
        raise EqloopError(f"{where}: an op that is pure or elementwise touches no memory")
    return declared


def _wanted(key: str, value: object) -> str | None:
    """What the value should be, if it is not."""
    if key in ("pure", "elementwise"):
        return None if isinstance(value, bool) else "true or false"
    if key in ("reads", "writes"):
        is_list = isinstance(value, list) and all(type(x) is int and x >= 0 for x in value)
        return None if is_list else "a list of operand positions from 0, such as [0, 2]"
    if key == "latency":
        return None if _is_amount(value) else "a number of cycles, 0 or more"
    is_table = isinstance(value, dict) and all(re.fullmatch(r"[\w-]+", x) and _is_amount(n) for x, n in value.items())
    return None if is_table else "a table of plain names and numbers from 0, such as { area = 12 }"


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < _LARGEST
