"""A whole generated function, and arguments for it."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

from eqloop.check.interpreter import Argument, Array
from eqloop.check.rules.generation.kernels import Kernel
from eqloop.check.rules.generation.loops import Typed, write_loop, write_sibling
from eqloop.check.rules.generation.profiles import Profile
from eqloop.check.rules.generation.ranges import draw_extremes
from eqloop.check.rules.generation.statements import strided, subview
from eqloop.check.rules.generation.variables import declare_variable, read_variable
from eqloop.check.rules.generation.writer import LONGEST, SIZES, Buffer, Scope, Writer
from eqloop.mlir.types import Shaped, integer_bits, shaped, signed

FUNCTION = "nest"
_SIZE_BY_RANK = {1: 40, 2: 15, 3: 13}
_FLAT_SIZE = {2: 256, 3: 3600}
_NO_ALIAS = " {llvm.noalias}"


@dataclass(frozen=True)
class Sample:
    text: str
    parameters: dict[str, str]
    dense: bool

    def draw_arguments(self, random: Random, overlap: bool = True) -> tuple[Argument, ...]:
        scalars = _draw_scalars(random, self.parameters)
        if self.dense:
            scalars["%m"] = min(scalars["%m"], 5)
        shared = overlap and random.random() < 0.3
        arguments: list[Argument] = []
        for position, (name, type_) in enumerate(self.parameters.items()):
            if container := shaped(type_.removesuffix(_NO_ALIAS)):
                size = max(scalars["%m"], 1) if self.dense else _SIZE_BY_RANK[len(container.shape)]
                may_share = shared and container.kind == "memref" and not type_.endswith(_NO_ALIAS)
                arguments.append(_draw_array(random, container, size, position, may_share))
            else:
                arguments.append(scalars.get(name, random.randint(-9, 9)))
        return tuple(arguments)


def _draw_scalars(random: Random, parameters: dict[str, str]) -> dict[str, int]:
    scalars = {name: random.randint(*bounds) for name, bounds in SIZES.items()}
    scalars |= {"%s": random.randint(1, 3), "%risk": 0}
    for name in ("%n", "%m"):
        scalars[name] = max(scalars[name], random.randint(-1, LONGEST))
    if random.random() < 0.2:
        # Only an empty loop keeps these from being undefined, which finds out code that was moved ahead of one.
        scalars |= {random.choice(("%n", "%m")): 0, "%s": random.randint(-1, 1), "%risk": random.choice((0, 2**63 - 1))}
    # A subscript that wraps in 32 bits can still land inside its array.
    scalars["%pitch_i32"] = signed(2**31 + random.randint(0, 8), 32) if random.random() < 0.1 else scalars["%pitch"]
    for type_ in dict.fromkeys(parameters.values()):
        if bits := integer_bits(type_):
            first, step, span = draw_extremes(random, bits)
            numbers = {"first": first, "end": first + span, "step": step}
            scalars |= {f"%{name}_{type_}": signed(number, bits) for name, number in numbers.items()}
    return scalars


def _draw_array(random: Random, type_: Shaped, size: int, position: int, shared: bool) -> Array:
    shape = tuple(size + (random.random() < 0.15) if fixed is None else fixed for fixed in type_.shape)
    strides = offset = None
    if type_.layout == "strided":
        reach, spacing = random.choice((1, 1, 1, 2, -1)), []
        for length in reversed(shape):
            spacing.append(reach)
            # A stride of 0 or 1 gives an element several subscripts.
            reach = random.choice((reach * length,) * 4 + (reach * length + 1, random.randint(0, 1)))
        strides, offset = tuple(spacing if random.random() < 0.2 else reversed(spacing)), random.randint(0, 3)
    start = random.choice((0, 1, 2, shape[-1], shape[-1] + 1, shape[-1] ** len(shape) - 1)) if shared else 0
    return Array(shape, "random", position, 0 if shared else None, start, strides, offset)


def _buffer(writer: Writer, name: str, rank: int) -> Buffer:
    profile, size = writer.profile, _SIZE_BY_RANK[rank]
    sizes = ["?" if writer.chance(profile.run_time) else str(size) for _ in range(rank)]
    if profile.dense:
        size = writer.edge or 1
        sizes = ["?" if writer.edge is None else str(size + writer.chance(0.08)) for _ in range(rank)]
    if rank > 1 and writer.chance(profile.flat):
        narrow = writer.chance(0.5)
        pitch = writer.parameter("%pitch_i32", "i32") if narrow else writer.parameter("%pitch")
        if writer.chance(0.3):  # as Fortran passes it
            kind = writer.parameters[pitch]
            cell = writer.value(f"memref.alloca() : memref<{kind}>", "cell", early=True)
            writer.prelude.append(f"  memref.store {pitch}, {cell}[] : memref<{kind}>")
            pitch = writer.value(f"memref.load {cell}[] : memref<{kind}>", f"{pitch[1:]}_", early=True)
        type_ = writer.parameters[writer.parameter(name, f"memref<{_FLAT_SIZE[rank]}x{writer.element}>")]
        return Buffer(name, type_, rank, size, pitch)
    unusual = writer.chance(profile.layouts / (6 if profile.dense else 1))
    type_ = f"memref<{'x'.join([*sizes, writer.element])}>"
    if unusual and writer.chance(0.5):
        type_ = strided(writer.element, sizes)
    writer.parameter(name, type_ + _NO_ALIAS * writer.chance(0.15))
    buffer = Buffer(name, type_, rank, size)
    if unusual and not profile.dense and writer.chance(0.4):
        return subview(writer, buffer, writer.constant(writer.random.randint(0, 1)), early=True)
    return buffer


def generate(random: Random, profile: Profile) -> Sample:
    """One function, with one nest or with a few that follow each other."""
    writer = Writer(random, profile)
    if profile.kernel:
        getattr(Kernel(writer, [_buffer(writer, name, 2) for name in ("%A", "%B", "%C")]), profile.kernel)()
    return _function(writer, [] if profile.kernel else _nests(writer))


def _nests(writer: Writer) -> list[Typed]:
    """Gives what the function returns."""
    random, profile, full = writer.random, writer.profile, min(writer.profile.depth, 3)
    ranks = [full if profile.dense or writer.chance(0.6) else random.randint(1, full) for _ in range(3)]
    buffers = [_buffer(writer, name, rank) for name, rank in zip(("%A", "%B", "%C"), ranks, strict=True)]
    if not profile.dense and not buffers[0].pitch and writer.chance(profile.layouts / 3):
        buffers[-1] = subview(writer, buffers[0], writer.constant(1), early=True)
    scope = Scope(buffers, [writer.parameter("%seed", profile.element)])
    for _ in range(random.randint(1, 2) if profile.variables else 0):
        declare_variable(writer, scope)
    results = write_loop(writer, scope)
    for _ in range(2):
        if not results and writer.chance(profile.siblings / profile.depth):
            results = write_sibling(writer, scope)
    if scope.variables and writer.chance(0.5):
        read_variable(writer, scope)
        results.append(Typed(scope.values[-1], writer.element))
    return results


def _function(writer: Writer, results: list[Typed]) -> Sample:
    types = ", ".join(result.type for result in results)
    writer.line("return" + f" {', '.join(result.name for result in results)} : {types}" * bool(results))
    parameters = ", ".join(f"{name}: {type_}" for name, type_ in writer.parameters.items())
    lines = [
        f"func.func @{FUNCTION}({parameters}){f' -> ({types})' * bool(results)} {{",
        *writer.prelude,
        *writer.lines,
    ]
    return Sample("\n".join([*lines, "}", *writer.functions, ""]), writer.parameters, writer.profile.dense)
