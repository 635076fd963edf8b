"""The benchmark kernels.

A kernel is a file with a function @kernel. A `// shapes: 3x4 4` line gives the shape of every memref argument
in order, if any is dynamic, and a `// scalars: 7 0.5` line gives the other arguments.
The cost model's weights are fitted on `kernels/fit`, so that `kernels/held-out` can judge them.
`kernels/front-end` has loops as compilers write them, and `kernels/programs` has solvers, sweeps and a network.
"""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from eqloop import native
from eqloop.cli.files import read_source
from eqloop.mlir.reader import read
from eqloop.mlir.source import EqloopError, Source

KERNELS = Path(__file__).parent / "kernels"


@dataclass(frozen=True, eq=False)
class Kernel:
    path: Path
    source: Source
    signature: native.Signature
    shapes: dict[str, tuple[int, ...]]
    scalars: dict[str, int | float]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def group(self) -> str:
        return self.path.parent.name

    def arguments(self, overlap: int | None = None) -> native.Arguments:
        return native.make_arguments(self.signature, self.shapes, self.scalars, overlap=overlap)


def load_kernels(wanted: Sequence[str] = ()) -> list[Kernel]:
    """Each word is a file, a folder, a kernel's name or a group's name. No words means every kernel."""
    own = sorted(KERNELS.glob("*/*.mlir"))
    paths = [] if wanted else own
    for word in wanted:
        found = [path for path in own if word in (path.stem, path.parent.name)]
        found = found or ([Path(word)] if Path(word).is_file() else sorted(Path(word).rglob("*.mlir")))
        if not found:
            names = ", ".join(sorted({name for path in own for name in (path.stem, path.parent.name)}))
            raise EqloopError(f"{word} is not a file, a folder of .mlir files, or one of {names}")
        paths += found
    return [load_kernel(path) for path in dict.fromkeys(paths)]


def load_kernel(path: Path) -> Kernel:
    module = read(read_source(str(path)))
    signature = native.describe(module, "kernel")
    shapes, scalars = native.commented_shapes(module, signature), native.commented_scalars(module, signature)
    return Kernel(path, module.source, signature, shapes, scalars)


def exit_status(run: Callable[[Namespace], None], options: Namespace) -> int:
    try:
        run(options)
    except EqloopError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
