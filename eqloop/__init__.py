"""An equality-saturation optimizer for MLIR loop nests. docs/api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eqloop.api import autotune, calibrate, explain, explore, optimize, parse
    from eqloop.check.equivalence import verify
    from eqloop.check.rules.checker import check_rules
    from eqloop.driver.modes import Modes
    from eqloop.driver.schedule_file import ScheduleFile
    from eqloop.mlir.source import EqloopError, Source
    from eqloop.search.options import Options
    from eqloop.search.variant import Variant
    from eqloop.search.variants import Variants

__all__ = [
    "EqloopError",
    "Modes",
    "Options",
    "ScheduleFile",
    "Source",
    "Variant",
    "Variants",
    "autotune",
    "calibrate",
    "check_rules",
    "explain",
    "explore",
    "optimize",
    "parse",
    "verify",
]

_HOMES = {
    "EqloopError": "mlir.source",
    "Source": "mlir.source",
    "Modes": "driver.modes",
    "Options": "search.options",
    "ScheduleFile": "driver.schedule_file",
    "Variant": "search.variant",
    "Variants": "search.variants",
    "check_rules": "check.rules.checker",
    "verify": "check.equivalence",
}


def __getattr__(name: str) -> object:
    # Loading egglog and hypothesis takes time that `eqloop --help` should not pay.
    if name not in __all__:
        raise AttributeError(f"module 'eqloop' has no attribute '{name}'")
    return getattr(import_module(f"eqloop.{_HOMES.get(name, 'api')}"), name)
