"""Reads the TOML of schedule files and target files."""

import tomllib
from typing import Any

from eqloop.mlir.source import EqloopError

_TOO_LARGE = "does not fit in 64 bits"


def read_toml(text: str, where: str) -> dict[str, Any]:
    """`where` starts the message of an error."""
    try:
        table = tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise EqloopError(f"{where}: {error}") from None
    except ValueError:  # Python refuses to convert thousands of digits
        raise EqloopError(f"{where}: an integer {_TOO_LARGE}") from None
    except RecursionError:
        raise EqloopError(f"{where}: its arrays or tables are nested too deeply") from None
    pending = list(table.items())
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(key, element) for element in value]
        elif isinstance(value, int) and not -(2**63) <= value < 2**63:
            raise EqloopError(f"{where}: '{key}' {_TOO_LARGE}")
    return table
