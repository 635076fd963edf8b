"""The bounds and steps of generated loops."""

from __future__ import annotations

from random import Random

from eqloop.check.rules.generation.writer import LONGEST, Index, Range, Scope, Writer
from eqloop.mlir.types import integer_bits, signed

EXTREME_TYPES = ("index", "i4", "i8", "i8", "i32", "i64")
HUGE_STEPS = (str(2**59), str(2**60))
_LONG = (33, 70, 130, 257, 300, 520, 1025, 4100, 66_000, 2**24 + 1, 2**33 + 5)


def scf_range(writer: Writer, scope: Scope, any_type: bool) -> Range:
    random, profile = writer.random, writer.profile
    if profile.dense:
        end = writer.size("%m") if writer.edge is None else writer.number(writer.edge)
        return Range([writer.constant(0)], [end.name], writer.constant(1), 0, 0)
    if writer.chance(profile.extreme):
        return _extreme_scf_range(writer, random.choice(EXTREME_TYPES) if any_type else "index", any_type)
    outer = [index for index in scope.loops + scope.indices if index.is_small]
    lower = writer.number(random.choice((0, 0, 0, 1, 2, -1)))
    if outer and writer.chance(profile.triangular / 2):
        lower = _derived(writer, random.choice(outer))
    elif writer.chance(profile.run_time / 2):
        lower = writer.size("%lo")
    upper = writer.number(_length(writer))
    if outer and writer.chance(profile.triangular):
        upper = _derived(writer, random.choice(outer))
    elif writer.chance(profile.run_time):
        upper = _derived(writer, lower if writer.chance(0.15) else writer.size(random.choice(("%n", "%m"))))
    step = writer.constant(random.choice((1, 1, 1, 1, 2, 3)))
    if writer.chance(profile.run_time / 4):
        step = _at_risk(writer, writer.parameter("%s"), True) if writer.chance(0.25) else writer.parameter("%s")
    return Range([lower.name], [upper.name], step, lower.low, max(lower.low, upper.high - 1))


def _length(writer: Writer) -> int:
    if writer.chance(writer.profile.long):
        return writer.random.choice(_LONG)
    return writer.random.choice((0, 1, 2, 3, 4, 4, 5, 6, 6, 7, 8, 8, LONGEST))


def _at_risk(writer: Writer, value: str, early: bool) -> str:
    """The value itself on most inputs, and poison on the others."""
    return writer.binary("addi", value, writer.parameter("%risk"), flags="overflow<nsw>", early=early)


def _derived(writer: Writer, base: Index) -> Index:
    random, early = writer.random, base.role == "symbol" and writer.chance(0.6)
    k, flags = random.randint(1, 4), random.choice(("", "overflow<nsw>"))

    def result(op: str, other: str, low: int, high: int, flags: str = "", of: str = base.name) -> Index:
        return Index(writer.binary(op, of, other, flags=flags, early=early), low, high)

    match random.randrange(14):
        case 0 | 1:
            return result("addi", writer.constant(k), base.low + k, base.high + k, flags)
        case 2:
            return result("subi", writer.constant(k), base.low - k, base.high - k, flags)
        case 3:
            return result("minsi", writer.size("%m").name, min(base.low, -1), min(base.high, LONGEST))
        case 4:
            return result("maxsi", writer.constant(k), max(base.low, k), max(base.high, k))
        case 5:
            part = result("remui", writer.constant(3), 0, 2)
            op, by = random.choice((("muli", k), ("muli", 4), ("shli", 1), ("shli", 2)))
            return result(op, writer.constant(by), 0, 8, flags, of=part.name)
        case 6:
            divisor = writer.parameter("%s") if writer.chance(0.5) else writer.constant(k)
            return result("divsi", divisor, min(base.low, 0), max(base.high, 0))
        case 7:
            return Index(_at_risk(writer, base.name, early), base.low, base.high)
        case 8:
            narrow = writer.value(f"arith.index_cast {base.name} : index to i8", early=early)
            wrapped = writer.binary(
                "muli", narrow, writer.constant(random.choice((1, 2, 64, 96)), "i8"), "i8", "", early
            )
            cast = random.choice(("index_cast", "index_castui"))
            wide = writer.value(f"arith.{cast} {wrapped} : i8 to index", early=early)
            return result("remsi", writer.constant(LONGEST), -LONGEST, LONGEST, of=wide)
    return base


def draw_extremes(random: Random, bits: int) -> tuple[int, int, int]:
    """A first index, a step and a span, near where the type wraps as a signed or as an unsigned number."""
    half = 1 << bits - 1
    step = random.choice((1, 1, 2, 3, half // 4, half // 2 - 1, half - 1))
    span = step * random.randint(-1, 8) + random.randint(-1, 1)
    edge = random.choice((0, half))
    return random.choice((edge - span - step, edge - span // 2, edge)) + random.randint(-2, 2), step, span


def _extreme_scf_range(writer: Writer, type_: str, may_be_unsigned: bool) -> Range:
    random, bits = writer.random, integer_bits(type_) or 64
    unsigned = may_be_unsigned and writer.chance(0.4)
    first, step, span = draw_extremes(writer.random, bits)

    def part(name: str, number: int) -> str:
        return writer.parameter(f"%{name}_{type_}", type_) if is_open else writer.constant(signed(number, bits), type_)

    is_open = writer.chance(max(writer.profile.run_time, 0.3))
    lower = part("first", first)
    if is_open and writer.chance(0.3):
        flags = random.choice(("", "overflow<nsw>", "overflow<nuw>"))
        upper = writer.binary("addi", lower, writer.constant(random.randint(0, 7), type_), type_, flags, early=True)
    else:
        upper = part("end", first + span)
    if is_open and writer.chance(0.5):
        stride = writer.constant(random.choice((1, 1, 2, 3, 1 << bits - 3)), type_)
    else:
        stride = part("step", step)
    return Range([lower], [upper], stride, type=type_, unsigned=unsigned)


def affine_range(writer: Writer, scope: Scope) -> Range:
    random, profile = writer.random, writer.profile
    if profile.dense:
        operands: tuple[Index, ...] = (writer.size("%m"),) if writer.edge is None else ()
        return Range(["0"], ["%m " if operands else str(writer.edge)], "1", 0, 0, operands)
    step = str(random.choice((1, 1, 1, 1, 2, 3)))
    if writer.chance(profile.extreme):
        if writer.chance(profile.huge):
            return huge_affine_range(writer, random.choice(HUGE_STEPS))
        first, end = (Index(writer.parameter(f"%{name}_index"), role="symbol") for name in ("first", "end"))
        upper = f"{end.name} " if writer.chance(0.7) else f"{first.name} + {_length(writer)}"
        return Range([f"{first.name} "], [upper], step, operands=(first, end))
    lowers, uppers = ([_affine_bound(writer, scope, upper) for _ in range(_arity(writer))] for upper in (False, True))
    low, high = max(bound.low for bound, _ in lowers), min(bound.high for bound, _ in uppers) - 1
    operands = tuple(operand for _, used in lowers + uppers for operand in used)
    return Range([x.name for x, _ in lowers], [x.name for x, _ in uppers], step, low, max(low, high), operands)


def huge_affine_range(writer: Writer, step: str) -> Range:
    """Each index fits in 64 bits, but the distance from the first to the last need not."""
    scale = writer.constant(2**61)
    products = [writer.binary("muli", writer.size(name).name, scale, early=True) for name in ("%from", "%to")]
    ends = tuple(Index(product, role="symbol") for product in products)
    lower, upper = (f"{end.name} " for end in ends)
    beyond = writer.random.choice(("", f"+ {2**59}"))
    return Range([lower], [upper + beyond], step, operands=ends)


def _arity(writer: Writer) -> int:
    return 1 + writer.chance(max(writer.profile.run_time, writer.profile.triangular) / 3)


def _affine_bound(writer: Writer, scope: Scope, upper: bool) -> tuple[Index, list[Index]]:
    """An expression with its range, and its operands."""
    random, profile, share = writer.random, writer.profile, 1 if upper else 0.5
    outer = [index for index in scope.loops + scope.indices if index.is_small and index.role == "dimension"]
    if outer and writer.chance(profile.triangular * share):
        base = random.choice(outer)
    elif writer.chance(profile.run_time * share):
        base = writer.size(random.choice(("%n", "%m")) if upper else "%lo")
        if writer.chance(0.08):
            base = Index(_at_risk(writer, base.name, True), base.low, base.high, "symbol")
    else:
        number = _length(writer) if upper else random.choice((0, 0, 0, 1, 2, -1))
        return Index(str(number), number, number), []
    k, name, low, high = random.randint(1, 4), base.name, base.low, base.high
    shapes = [
        (f"{name} + {k}", low + k, high + k),
        (f"{name} - {k}", low - k, high - k),
        (f"{name} floordiv {k}", low // k, high // k),
        (f"({name} ceildiv 4) * {k}", -(-low // 4) * k, -(-high // 4) * k),
        (f"{name} mod {k + 1}", 0, k),
        (f"{LONGEST - 1} - {name} ", LONGEST - 1 - high, LONGEST - 1 - low),
    ]
    if writer.chance(0.05 * profile.run_time):
        divisor = Index(writer.parameter("%s"), role="symbol")
        return Index(f"{name} floordiv {divisor.name} ", min(low, 0), max(high, 0)), [base, divisor]
    return Index(*random.choice(shapes)) if writer.chance(0.5) else Index(f"{name} ", low, high), [base]
