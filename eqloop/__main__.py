"""The process of the `eqloop` command."""

import gc
import sys

from eqloop.cli.main import main
from eqloop.cli.process import Terminated, standard_streams, unwinding_on_signals
from eqloop.driver.shortcuts import take_shortcuts


def start() -> int:
    take_shortcuts()
    try:
        with standard_streams(), unwinding_on_signals():
            status = main()
    except Terminated as terminated:
        status = terminated.status
    gc.freeze()  # nor is there any point in collecting on the way out
    return status


if __name__ == "__main__":
    sys.exit(start())
