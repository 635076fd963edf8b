"""Makes built code tell which blocks it has entered."""

from collections.abc import Sequence

from eqloop.mlir.ir import Module, Region
from eqloop.native.child import PROBES
from eqloop.native.signature import defined_functions


def with_probes(module: Module, function: str, regions: Sequence[Region]) -> str:
    """The file's text, in which each of the regions sets a flag. `Result.entered` then has the flags in this order."""
    # A flag goes from 1 to 2, so that the child can read them all as a string that ends in 0.
    type_, initial = f"memref<{len(regions) + 1}xi8>", [1] * len(regions) + [0]
    insertions = [(defined_functions(module)[function].start, f"memref.global @{PROBES} : {type_} = dense<{initial}>")]
    for number, region in enumerate(regions):
        name, operations = f"%{PROBES}_{number}", region.blocks[0].operations
        lines = [
            f"{name}_flags = memref.get_global @{PROBES} : {type_}",
            f"{name}_at = arith.constant {number} : index",
            f"{name}_set = arith.constant 2 : i8",
            f"memref.store {name}_set, {name}_flags[{name}_at] : {type_}",
        ]
        insertions.append((operations[0].start if operations else region.group.end - 1, "\n".join(lines)))
    text = module.source.text
    for position, inserted in sorted(insertions, reverse=True):
        text = f"{text[:position]}\n{inserted}\n{text[position:]}"
    return text
