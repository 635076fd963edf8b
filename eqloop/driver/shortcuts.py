"""What only a process of eqloop's own may do to run faster."""

import gc
import sys
from importlib.util import find_spec, module_from_spec


def take_shortcuts() -> None:
    # Only egglog's bindings are used. Running the package would also build its DSL and load a code formatter,
    # which takes longer than most searches.
    if package := find_spec("egglog"):
        sys.modules.setdefault("egglog", module_from_spec(package))
    # A search builds many lasting objects and little garbage, so frequent collections only rescan them.
    gc.set_threshold(100_000)
