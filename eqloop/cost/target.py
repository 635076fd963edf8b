"""Descriptions of machines: the built-in ones, this one, and users' own in TOML."""

from __future__ import annotations

import json
from dataclasses import MISSING, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from eqloop.cost import host
from eqloop.mlir.declarations import SECTIONS, Declarations
from eqloop.mlir.source import EqloopError
from eqloop.toml import read_toml

BUILT_IN_TARGETS = ("avx512", "avx512-amd", "avx512-zen4", "avx2", "neon", "scalar", "portable", "hardware")
_LARGEST = 2**40
_MAY_BE_ZERO = (
    "vector_bits",
    "llvm_vector_bits",
    "port_contention",
    "gather_cycles",
    "masked_store_cycles",
    "masked_store_stall",
    "forward_latency",
    "line_crossing_turns",
    "scattered_store_slowdown",
    "scattered_update_turns",
    "page_cycles",
    "fork_cycles",
    "transfer_cycles",
    "memory_overlap",
    "loop_entry_cycles",
    "line_cycles",
    "restart_cycles",
)
_OF_VERSION_0_1 = "exposed"  # its files have this key, and the model has no use for it


@dataclass(frozen=True)
class Cache:
    bytes: int
    line_cycles: float  # to fetch a line that has left this cache, as part of a stream
    restart_cycles: float  # to start a stream
    ways: int = 8


@dataclass(frozen=True)
class Target:
    vector_bits: int
    llvm_vector_bits: int
    registers: int
    has_masks: bool
    issue_width: float
    arithmetic_ports: float
    narrow_gain: float
    load_ports: float
    store_ports: float
    shuffle_ports: float
    window: int
    add_latency: float
    multiply_latency: float
    divide_latency: float
    divide_cycles: float
    loop_entry_cycles: float
    port_contention: float
    gather_cycles: float
    masked_store_stall: float
    forward_latency: float
    line_crossing_turns: float
    scattered_store_slowdown: float
    scattered_update_turns: float
    memory_overlap: float
    line_bytes: int
    caches: tuple[Cache, ...]
    portable: bool = False
    multiply_ports: float = 2
    masked_store_cycles: float = 0
    page_cycles: float = 4000
    fork_cycles: float = 6000
    transfer_cycles: float = 10
    memory_threads: float = 4
    hardware: bool = False
    declarations: Declarations = field(default_factory=Declarations)


def load_target(name: str) -> Target:
    """`native`, a built-in name, or the path of a TOML file."""
    if name == "native":
        return _native()
    table = _table(name)
    declarations = Declarations.from_table({key: table.pop(key) for key in SECTIONS if key in table}, name)
    if not table and (declarations.ops or declarations.attributes):
        raise EqloopError(f'{name} only declares ops; pass it with --declare, or add a line such as `base = "avx2"`')
    caches = table.get("caches")
    if not isinstance(caches, list) or not all(isinstance(entry, dict) for entry in caches):
        raise EqloopError(f"{name}: 'caches' must be a list of tables; `base = \"avx2\"` fills in what is missing")
    table["caches"] = tuple(Cache(**_checked(Cache, entry, name)) for entry in caches)
    target = Target(**_checked(Target, table, name), declarations=declarations)
    if target.vector_bits & (target.vector_bits - 1) or target.vector_bits > 4096:
        raise EqloopError(f"{name}: 'vector_bits' must be 0 or a power of two up to 4096")
    return target


def weight_of(target: Target, key: str) -> float:
    """A cache's key is spelled as in `caches.0.line_cycles`."""
    *level, name = key.split(".")
    return float(getattr(target.caches[int(level[1])] if level else target, name))


def with_weight(target: Target, key: str, value: float) -> Target:
    *level, name = key.split(".")
    change: dict[str, Any] = {name: value}
    if not level:
        return replace(target, **change)
    caches = (replace(cache, **change) if at == int(level[1]) else cache for at, cache in enumerate(target.caches))
    return replace(target, caches=tuple(caches))


def target_text(target: Target) -> str:
    """As TOML. JSON spells numbers and booleans in the same way."""

    def entries(table: Cache | Target) -> list[str]:
        return [
            f"{key} = {json.dumps(value)}"
            for key, value in vars(table).items()
            if key not in ("caches", "declarations")
        ]

    caches = [f"  {{ {', '.join(entries(cache))} }}," for cache in target.caches]
    return "\n".join([*entries(target), "caches = [", *caches, "]", ""])


def _native() -> Target:
    target = load_target(host.nearest_built_in())
    caches = list(target.caches)
    for at, (size, ways) in enumerate(host.cache_geometry()[: len(caches)]):
        # The last level is reported for the whole package, of which one core reaches only a part.
        size = min(size, caches[at].bytes) if at == len(caches) - 1 else size
        caches[at] = (
            replace(caches[at], bytes=size, ways=ways if ways > 0 else caches[at].ways) if size > 0 else caches[at]
        )
    return replace(target, caches=tuple(caches))


def _table(name: str) -> dict[str, Any]:
    path = Path(__file__).with_name("targets") / f"{name}.toml" if name in BUILT_IN_TARGETS else Path(name)
    try:
        table = read_toml(path.read_text(encoding="utf-8"), name)
    except FileNotFoundError:
        raise EqloopError(f"'{name}' is neither a TOML file nor one of native, {', '.join(BUILT_IN_TARGETS)}") from None
    except OSError as error:
        raise EqloopError(f"cannot read {name}: {error.strerror}") from None
    except ValueError as error:
        raise EqloopError(f"{name}: {error}") from None
    base = table.pop("base", None)
    if base is not None and base not in BUILT_IN_TARGETS:
        raise EqloopError(f"{name}: 'base' must be one of {', '.join(BUILT_IN_TARGETS)}")
    return table if base is None else _table(base) | table


def _checked(kind: type[Cache | Target], table: dict[str, Any], name: str) -> dict[str, Any]:
    expected = {one.name: one.type for one in fields(kind) if one.name != "declarations"}
    defaults = {one.name: one.default for one in fields(kind) if one.default is not MISSING}
    table = defaults | {key: value for key, value in table.items() if key != _OF_VERSION_0_1}
    for key in sorted(table.keys() ^ expected.keys(), key=lambda key: (key in expected, key)):
        problem = "is missing" if key in expected else f"is not a key; the keys are {', '.join(expected)}"
        raise EqloopError(f"{name}: '{key}' {problem}")
    for key, value in table.items():
        if expected[key] == "bool" and not isinstance(value, bool):
            raise EqloopError(f"{name}: '{key}' must be true or false")
        is_number = type(value) is int or (type(value) is float and expected[key] == "float")
        in_range = is_number and (0.001 <= value < _LARGEST or (value == 0 and key in _MAY_BE_ZERO))
        if expected[key] in ("int", "float") and not in_range:
            raise EqloopError(f"{name}: '{key}' must be a positive {'integer' if expected[key] == 'int' else 'number'}")
    return table
