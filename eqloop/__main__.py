"""The process of the `eqloop` command, with the shortcuts that only a process of its own may take."""

import gc
import sys
from importlib.util import find_spec, module_from_spec

from eqloop.cli.main import main
from eqloop.cli.process import Terminated, standard_streams, unwinding_on_signals


def start() -> int:
    # Only egglog's bindings are used. Running the package would also build its DSL and load a code formatter,
    # which takes longer than most searches.
    if package := find_spec("egglog"):
        sys.modules.setdefault("egglog", module_from_spec(package))
    # A search builds many lasting objects and little garbage, so frequent collections only rescan them.
    gc.set_threshold(100_000)
    try:
        with standard_streams(), unwinding_on_signals():
            status = main()
    except Terminated as terminated:
        status = terminated.status
    gc.freeze()  # nor is there any point in collecting on the way out
    return status


if __name__ == "__main__":
    sys.exit(start())
