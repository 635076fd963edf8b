"""What a function takes and returns, as far as calling it from outside needs."""

from dataclasses import dataclass, field

from eqloop.mlir.data_layout import check_index_width
from eqloop.mlir.ir import Module, Operation
from eqloop.mlir.source import EqloopError, Place
from eqloop.mlir.types import Shaped, shaped
from eqloop.native.elements import SLOT_BYTES, Element

_SCALARS = "integers of up to 128 bits, index, f16, bf16, f32 and f64"


@dataclass(frozen=True)
class Parameter:
    """An argument or a result."""

    name: str = field(compare=False)  # with its `%`, or such as "result 0"
    type: str = field(compare=False)
    element: Element
    memref: Shaped | None  # None for a scalar
    noalias: bool = field(default=False, compare=False)

    @property
    def returned_bytes(self) -> int:
        """The room for it as a result. A memref has two pointers, an offset, its sizes and its strides."""
        return 8 * (3 + 2 * len(self.memref.shape)) if self.memref else SLOT_BYTES


@dataclass(frozen=True)
class Signature:
    """Two signatures are equal if they are called in the same way, whatever their parameters' names."""

    function: str
    parameters: tuple[Parameter, ...]
    results: tuple[Parameter, ...]
    # False where overlap makes the result undefined: it may race in a parallel loop, or was promised away.
    may_overlap: bool = field(default=True, compare=False)


def defined_functions(module: Module) -> dict[str, Operation]:
    return {op.properties["name"]: op for op in module.walk() if op.name == "func.func" and op.known and op.regions}


def describe(module: Module, function: str | None = None) -> Signature:
    """The named function's signature. The name may be left out if the file defines only one."""
    functions = defined_functions(module)
    name = _chosen(list(functions), function, module.source.name)
    op = functions[name]
    place = module.place(op)
    if "llvm.bareptr" in op.attributes:
        raise EqloopError(f"cannot call @{name}: it uses the bare-pointer calling convention", place)
    check_index_width(op, module)
    outputs = enumerate(op.properties["outputs"])
    results = tuple(_parameter(f"result {position}", type_, name, place) for position, type_ in outputs)
    parameters = tuple(
        _parameter(value.name, type_, name, place, "llvm.noalias" in value.attributes)
        for value, type_ in zip(op.body.arguments, op.properties["inputs"], strict=False)
    )
    return Signature(name, parameters, results, _may_overlap(module, name))


def _chosen(names: list[str], wanted: str | None, file: str) -> str:
    if not names:
        raise EqloopError(f"{file} defines no func.func")
    listed = ", ".join(f"@{name}" for name in names)
    if wanted is None:
        if len(names) > 1:
            raise EqloopError(f"{file} defines several functions; name one of {listed}")
        return names[0]
    name = wanted.removeprefix("@")
    if name not in names:
        raise EqloopError(f"{file} does not define @{name}; it defines {listed}")
    return name


def _parameter(name: str, type_: str, function: str, place: Place, noalias: bool = False) -> Parameter:
    memref = shaped(type_)
    element = Element.of(memref.element if memref else type_)
    refusal = f"cannot call @{function}: {name} is {type_}"
    if element is None or (memref and memref.kind != "memref"):
        raise EqloopError(f"{refusal}, and arguments and results must be {_SCALARS}, or ranked memrefs of those", place)
    if memref and (memref.layout == "opaque" or len(memref.strides) != len(memref.shape)):
        raise EqloopError(f"{refusal}, and a layout must be the identity or strided<...> of the same rank", place)
    return Parameter(name, type_, element, memref, noalias)


def reached_functions(module: Module, function: str) -> dict[str, Operation]:
    """The function, and those that it calls directly or through others."""
    functions, names = defined_functions(module), [function]
    for caller in names:
        callees = dict.fromkeys(op.properties.get("callee", "") for op in functions[caller].walk())
        names += [callee for callee in callees if callee in functions and callee not in names]
    return {name: functions[name] for name in names}


def _may_overlap(module: Module, function: str) -> bool:
    reached = list(reached_functions(module, function).values())
    if any("llvm.noalias" in value.attributes for callee in reached[1:] for value in callee.body.arguments):
        return False
    promising = ("scf.parallel", "scf.forall", "affine.parallel", "memref.distinct_objects")
    return not any(op.name in promising for caller in reached for op in caller.walk())
