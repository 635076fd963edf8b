"""Small pieces of code on vectors and masks. A mask may also be one i1, for all lanes alike."""

from __future__ import annotations

from collections.abc import Callable

from eqloop.analysis.linear import Linear
from eqloop.emit.arithmetic import compute
from eqloop.emit.builder import Builder
from eqloop.emit.code import Block, Branch, Extract, Gather, Name
from eqloop.mlir.types import integer_bits, shaped


def vector_type(width: int, element: str | None) -> str:
    return f"vector<{width}x{element}>"


def width_of(value: Name) -> int | None:
    """None for a scalar."""
    type_ = shaped(value.type)
    return type_.shape[0] if type_ else None


def element_type(type_: str) -> str:
    container = shaped(type_)
    return container.element if container else type_


def splat(builder: Builder, number: float, type_: str) -> Name:
    """A constant of a scalar or a vector type."""
    element = element_type(type_)
    text = (
        str(bool(number)).lower() if element == "i1" else str(int(number) if integer_bits(element) else float(number))
    )
    text = f"dense<{text}> : {type_}" if type_ != element else text if element == "i1" else f"{text} : {type_}"
    return builder.pure("one" if number else "zero", type_, f"arith.constant {text}")


def broadcast(builder: Builder, value: Name, width: int | None) -> Name:
    """The value itself, if it is a vector already or none is wanted."""
    if width is None or width_of(value) is not None:
        return value
    type_ = vector_type(width, value.type)
    return builder.pure(value.hint, type_, "vector.broadcast ", value, f" : {value.type} to {type_}")


def select(builder: Builder, mask: Name, chosen: Name, other: Name) -> Name:
    # LLVM turns a choice between whole vectors into a branch, which may be hard to predict.
    mask = broadcast(builder, mask, width_of(chosen))
    types = f"{mask.type}, {chosen.type}" if width_of(mask) else chosen.type
    return builder.pure(chosen.hint, chosen.type, "arith.select ", mask, ", ", chosen, ", ", other, f" : {types}")


def negated(builder: Builder, mask: Name) -> Name:
    return builder.binary("xori", mask, splat(builder, True, mask.type), "mask")


def both(builder: Builder, outer: Name | None, inner: Name) -> Name:
    """`inner` may be poison where `outer` is off."""
    if outer is None:
        return inner
    inner = broadcast(builder, inner, width_of(outer))
    return select(builder, outer, inner, splat(builder, False, inner.type))


def either(builder: Builder, first: Name, second: Name) -> Name:
    width = width_of(first) or width_of(second)
    return builder.binary("ori", broadcast(builder, first, width), broadcast(builder, second, width), "mask")


def any_lane(builder: Builder, mask: Name) -> Name:
    if width_of(mask) is None:
        return mask
    return builder.pure("any", "i1", "vector.reduction <or>, ", mask, f" : {mask.type} into i1")


def only_if(
    builder: Builder, mask: Name | None, emit: Callable[[], list[Name]], share: float | None = None
) -> list[Name]:
    """Runs the code only if a lane of the mask is on. Otherwise its values are zeros."""
    if mask is None:
        return emit()
    test = any_lane(builder, mask)
    with builder.nested() as block:
        names = emit()
    results = [builder.name(name.hint, name.type) for name in names]
    arms = [(block, names), (Block(block.level), [splat(builder, 0, name.type) for name in names])]
    builder.add(Branch(["scf.if ", test], "scf", arms, results, None, share, share is not None and test is mask))
    return results


def extract(builder: Builder, vector: Name, position: int) -> Name:
    """A scalar stands for all lanes."""
    if vector.elements:
        return vector.elements[position]
    if width_of(vector) is None:
        return vector
    element = builder.name(vector.hint, element_type(vector.type))
    builder.add(Extract.of(element, vector, position))
    return element


def gather(builder: Builder, elements: list[Name]) -> Name:
    """Of a type that no vector can hold, the name only stands for its elements."""
    vector = builder.name(elements[0].hint, vector_type(len(elements), elements[0].type))
    vector.elements = elements
    builder.add(Gather.of(vector, elements))
    return vector


def shuffle(builder: Builder, left: Name, right: Name, positions: list[int]) -> Name:
    type_ = vector_type(len(positions), element_type(left.type))
    return builder.pure(
        "part", type_, "vector.shuffle ", left, ", ", right, f" {positions} : {left.type}, {right.type}"
    )


def first_lanes(builder: Builder, count: Linear, width: int) -> Name:
    """A mask, without vector.create_mask, which --convert-to-llvm does not lower."""
    type_, numbers = vector_type(width, "i1"), vector_type(width, "i32")
    if count.number is not None:
        lanes = ", ".join("true" if lane < count.number else "false" for lane in range(width))
        return builder.pure("mask", type_, f"arith.constant dense<[{lanes}]> : {type_}")
    ramp = builder.pure("lanes", numbers, f"arith.constant dense<{list(range(width))}> : {numbers}")
    limit = broadcast(builder, builder.cast(compute(builder, count), "i32"), width)
    return builder.pure("mask", type_, "arith.cmpi slt, ", ramp, ", ", limit, f" : {numbers}")
