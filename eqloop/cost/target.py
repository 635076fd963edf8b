"""Descriptions of machines: the built-in ones, this one, and users' own in TOML."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

from eqloop.mlir.source import EqloopError
from eqloop.toml import read_toml

BUILT_IN_TARGETS = ("avx512", "avx512-amd", "avx2", "neon", "scalar", "portable")
_LARGEST = 2**40
_MAY_BE_ZERO = (
    "vector_bits",
    "llvm_vector_bits",
    "port_contention",
    "gather_cycles",
    "masked_store_stall",
    "forward_latency",
    "line_crossing_turns",
    "scattered_store_slowdown",
    "scattered_update_turns",
    "memory_overlap",
    "loop_entry_cycles",
    "line_cycles",
    "restart_cycles",
    "exposed",
)


@dataclass(frozen=True)
class Cache:
    bytes: int
    line_cycles: float  # to fetch a line that has left this cache, as part of a stream
    restart_cycles: float  # to start a stream
    exposed: float  # the share of `line_cycles` that the core waits for, when a line is fetched again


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


def load_target(name: str) -> Target:
    """`native`, a built-in name, or the path of a TOML file."""
    table = {"portable": False} | _table(_native() if name == "native" else name)
    caches = table.get("caches")
    if not isinstance(caches, list) or not all(isinstance(entry, dict) for entry in caches):
        raise EqloopError(f"{name}: 'caches' must be a list of tables; `base = \"avx2\"` fills in what is missing")
    table["caches"] = tuple(Cache(**_checked(Cache, entry, name)) for entry in caches)
    target = Target(**_checked(Target, table, name))
    if target.vector_bits & (target.vector_bits - 1) or target.vector_bits > 4096:
        raise EqloopError(f"{name}: 'vector_bits' must be 0 or a power of two up to 4096")
    return target


@cache
def _native() -> str:
    # Only for this target, since loading it takes time.
    from archspec.cpu import detect  # type: ignore[import-untyped]

    host = detect.host()
    if "avx512f" in host:
        # A virtual machine that hides a feature of its core matches only a generic one, which has no vendor.
        return "avx512-amd" if detect.detected_info().vendor == "AuthenticAMD" else "avx512"
    return "avx2" if "avx2" in host else "neon" if host.family.name == "aarch64" else "scalar"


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
    expected = {field.name: field.type for field in fields(kind)}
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
