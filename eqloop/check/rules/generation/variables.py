"""Local variables in allocas, as C front ends write them."""

from __future__ import annotations

from eqloop.check.rules.generation.accesses import mix
from eqloop.check.rules.generation.writer import Buffer, Scope, Writer

_TOO_LONG_TO_UNROLL = 33


def declare_variable(writer: Writer, scope: Scope) -> None:
    size = writer.random.choice((None, None, None, None, 1, 2, 3, _TOO_LONG_TO_UNROLL))
    type_ = f"memref<{'' if size is None else f'{size}x'}{writer.element}>"
    variable = Buffer(writer.value(f"memref.alloca() : {type_}", "local"), type_, int(size is not None), size or 1)
    scope.variables = [*scope.variables, variable]
    is_set = writer.chance(0.7)
    value = writer.recent(scope.values) if is_set else writer.value(f"llvm.mlir.undef : {writer.element}", "unset")
    for position in range(min(variable.size, 3)):
        writer.line(_access(writer, f"store {value}, ", variable, position))


def _access(writer: Writer, kind: str, variable: Buffer, position: int | None = None) -> str:
    position = writer.random.randrange(min(variable.size, 3)) if position is None else position
    if writer.chance(writer.profile.affine):
        return f"affine.{kind}{variable.name}[{position if variable.rank else ''}] : {variable.type}"
    return f"memref.{kind}{variable.name}[{writer.constant(position) if variable.rank else ''}] : {variable.type}"


def read_variable(writer: Writer, scope: Scope) -> None:
    if scope.variables:
        scope.values.append(writer.value(_access(writer, "load ", writer.random.choice(scope.variables)), "held"))


def set_variable(writer: Writer, scope: Scope) -> None:
    if scope.variables:
        writer.line(_access(writer, f"store {scope.values[-1]}, ", writer.random.choice(scope.variables)))


def pass_through_variable(writer: Writer, scope: Scope) -> None:
    """A temporary, or with a load ahead of the store, a sum."""
    if not scope.variables:
        return
    variable, value = writer.random.choice(scope.variables), scope.values[-1]
    position = writer.random.randrange(min(variable.size, 3))
    if writer.chance(0.4):
        value = mix(writer, scope, writer.value(_access(writer, "load ", variable, position), "held"), value)
    writer.line(_access(writer, f"store {value}, ", variable, position))
    scope.values.append(writer.value(_access(writer, "load ", variable, position), "held"))


def sweep_variable(writer: Writer, scope: Scope) -> None:
    """A loop over a local array. A bound that is known only at run time keeps it from being unrolled."""
    for variable in [x for x in scope.variables if x.rank][-1:]:
        index, value = writer.fresh("e"), scope.values[-1]
        end = f"min affine_map<()[n] -> (n, {variable.size})>()[{writer.size('%n').name}]"
        with writer.region(f"affine.for {index} = 0 to {end if writer.chance(0.2) else variable.size} {{"):
            where = f"{variable.name}[{index}] : {variable.type}"
            old = writer.value(f"affine.load {where}") if writer.chance(0.3) else writer.from_index(index)
            writer.line(f"affine.store {mix(writer, scope.inner(), old, value)}, {where}")
        read_variable(writer, scope)
