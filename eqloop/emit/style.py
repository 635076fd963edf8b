"""How the user wants the output written. A schedule file keeps this, so that a replay gives the same bytes."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    assume_no_alias: bool = False
    annotate: bool = False  # marks each unrolled copy of an op with its number
    literal: bool = False  # copies stay whole, as mlir-opt leaves them, and no value is kept in a register
    portable: bool = False  # no vectors, views or run-time checks
