"""The loops of generated programs, with what they carry."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from eqloop.check.rules.generation.accesses import load, mix, store
from eqloop.check.rules.generation.branches import write_if
from eqloop.check.rules.generation.ranges import HUGE_STEPS, affine_range, huge_affine_range, scf_range
from eqloop.check.rules.generation.statements import write_dimension, write_run
from eqloop.check.rules.generation.sums import combined, record, whole
from eqloop.check.rules.generation.writer import UNBOUNDED, Header, Index, Range, Scope, Writer, applied, inlined

_INDEX_NAMES = "ijkl"


class Typed(NamedTuple):
    name: str
    type: str


def write_loop(
    writer: Writer, scope: Scope, threaded: Sequence[Typed] = (), header: Header | None = None
) -> list[Typed]:
    """Gives its results, which also come into scope. It starts from the `threaded` values, if there are any."""
    profile = writer.profile
    header = header or _header(
        writer, scope, writer.chance(profile.affine), not threaded and writer.chance(profile.parallel)
    )
    scope.latest = header
    results = _parallel(writer, scope, header) if header.parallel else _sequential(writer, scope, header, threaded)
    if not threaded:
        _admit(writer, scope, results)
    return results


def write_sibling(writer: Writer, scope: Scope) -> list[Typed]:
    """A loop like the last one: mostly of the same kind, and often over the same range."""
    latest = scope.latest
    if scope.owned is None and writer.chance(0.7):
        # It then writes another buffer, and may read what the last one wrote.
        scope = replace(scope, buffers=[*scope.buffers[1:], scope.buffers[0]])
    if latest is None or writer.chance(0.15):
        return write_loop(writer, scope)
    if writer.chance(0.3 if latest.parallel else 0.1):
        first = latest.ranges[0]
        latest = Header(latest.affine, not latest.parallel and first.type == "index" and not first.unsigned, [first])
    elif latest.ranges[0].step in HUGE_STEPS:
        latest = replace(latest, ranges=[huge_affine_range(writer, latest.ranges[0].step), *latest.ranges[1:]])
    elif writer.chance(0.25):
        latest = _header(writer, scope, latest.affine, latest.parallel)
    elif writer.chance(0.4):
        latest = replace(latest, ranges=[_varied(writer, latest, range_) for range_ in latest.ranges])
    return write_loop(writer, scope, (), latest)


def _varied(writer: Writer, header: Header, range_: Range) -> Range:
    """With another step or another end."""
    if range_.type != "index" or range_.high == UNBOUNDED or writer.profile.dense:
        return range_
    if writer.chance(0.5) or not (header.affine and all(x.lstrip("-").isdigit() for x in range_.lower + range_.upper)):
        return replace(range_, step="2" if header.affine else writer.constant(2))
    # As many iterations as a step of 1 gave.
    end = 2 * int(range_.upper[0]) - int(range_.lower[0])
    return replace(range_, upper=[str(end)], step="2", high=max(end, range_.high))


def _header(writer: Writer, scope: Scope, affine: bool, parallel: bool) -> Header:
    rank = writer.random.randint(1, min(3, writer.profile.depth - len(scope.loops))) if parallel else 1
    ranges = [affine_range(writer, scope) if affine else scf_range(writer, scope, not parallel) for _ in range(rank)]
    return Header(affine, parallel, ranges)


def _admit(writer: Writer, scope: Scope, values: Sequence[Typed]) -> None:
    scope.values += [value.name for value in values if value.type == writer.element]
    scope.indices += [Index(value.name) for value in values if value.type == "index"]


def _index_name(writer: Writer, position: int) -> str:
    # Sibling loops share a name, as they do in printed MLIR.
    return f"%{_INDEX_NAMES[position]}" if writer.chance(0.5) else writer.fresh(_INDEX_NAMES[position])


def _enter(writer: Writer, scope: Scope, name: str, range_: Range, affine: bool) -> None:
    if range_.type != "index":
        name = writer.value(f"arith.index_cast{'ui' * writer.chance(0.5)} {name} : {range_.type} to index")
    scope.loops.append(Index(name, range_.low, range_.high, "dimension" if affine else "plain"))


def _head(writer: Writer, types: list[str]) -> tuple[str, list[Typed]]:
    name = writer.fresh("r")
    if len(types) < 2:
        return f"{name} = " * len(types), [Typed(name, type_) for type_ in types]
    return f"{name}:{len(types)} = ", [Typed(f"{name}#{at}", type_) for at, type_ in enumerate(types)]


def _body(writer: Writer, scope: Scope, carries: bool) -> None:
    profile = writer.profile
    if not profile.dense and writer.chance(max(profile.scrambled, profile.triangular) / 2):
        write_dimension(writer, scope)
    if len(scope.loops) >= profile.depth:
        if writer.chance(profile.stores):
            write_run(writer, _apart(writer, scope))
        write_run(writer, scope, stores=not carries or writer.chance(0.5))
        return
    if writer.chance(profile.imperfect):
        write_run(writer, _apart(writer, scope))
    for _ in range(1 + writer.chance(profile.imperfect / 4)):
        if writer.chance(max(profile.opaque / 4, profile.branches / 2)):
            if writer.chance(0.5):
                load(writer, scope)
            write_if(writer, scope, lambda inner: _arm(writer, inner))
        else:
            results = write_loop(writer, scope)
            results += write_sibling(writer, scope) if writer.chance(profile.siblings) else []
            if results and not carries:
                store(writer, scope)
    if writer.chance(profile.imperfect):
        write_run(writer, _apart(writer, scope))


def _arm(writer: Writer, scope: Scope) -> None:
    if writer.chance(writer.profile.imperfect):
        write_run(writer, scope, stores=writer.chance(0.5))
    if write_loop(writer, scope) and writer.chance(0.5):
        store(writer, scope)


def _apart(writer: Writer, scope: Scope) -> Scope:
    """Often a scope of its own, since a value that crosses from one run to another rules fission out."""
    return scope.inner() if writer.chance(0.6) else scope


def _initial(writer: Writer, scope: Scope) -> Typed:
    if writer.chance(0.2):
        return Typed(writer.random.choice([writer.size("%n"), *scope.loops]).name, "index")
    if writer.chance(writer.profile.opaque / 2):
        return Typed(writer.parameter("%T", f"tensor<?x{writer.element}>"), f"tensor<?x{writer.element}>")
    return Typed(writer.recent(scope.values), writer.element)


def _sequential(writer: Writer, scope: Scope, header: Header, threaded: Sequence[Typed]) -> list[Typed]:
    affine, (range_,) = header.affine, header.ranges
    count = writer.random.choice((1, 1, 2, 3)) * writer.chance(writer.profile.carried)
    initial = list(threaded) or [_initial(writer, scope) for _ in range(count)]
    if not threaded and writer.chance(writer.profile.handed_on):
        initial.insert(writer.random.randint(0, count), Typed(scope.buffers[0].name, scope.buffers[0].type))
    arguments = [Typed(writer.fresh("acc"), value.type) for value in initial]
    head, results = _head(writer, [value.type for value in initial])
    index, inner = _index_name(writer, len(scope.loops)), scope.inner()
    opening, label, closing = _for_text(writer, index, range_, affine, initial, arguments)
    with writer.region(head + opening, closing):
        if label:
            writer.line(label)
        _enter(writer, inner, index, range_, affine)
        names = {value.name: argument.name for value, argument in zip(initial, arguments, strict=True)}
        inner.buffers = [replace(buffer, name=names.get(buffer.name, buffer.name)) for buffer in inner.buffers]
        if arguments and len(inner.loops) < writer.profile.depth and not writer.chance(writer.profile.imperfect):
            order = writer.random.sample(range(len(arguments)), len(arguments))
            given = write_loop(writer, inner, [arguments[at] for at in order])
            yielded = [given[order.index(at)].name for at in range(len(arguments))]
        elif (
            arguments
            and {x.type for x in arguments} <= {writer.element, "index"}
            and writer.chance(writer.profile.sums)
        ):
            _body(writer, inner, True)
            yielded = _accumulated(writer, inner, arguments, initial)
        else:
            _admit(writer, inner, arguments)
            _body(writer, inner, bool(arguments))
            yielded = [_next(writer, inner, *pair, arguments) for pair in zip(arguments, initial, strict=True)]
        if yielded or label:
            types = f" {', '.join(yielded)} : {', '.join(value.type for value in arguments)}" * bool(yielded)
            writer.line(f"{'affine' if affine else 'scf'}.yield{types}")
    return results


def _for_text(
    writer: Writer, index: str, range_: Range, affine: bool, initial: list[Typed], arguments: list[Typed]
) -> tuple[str, str, str]:
    """The opening, the block's label if the form is generic, and the closing."""
    types = ", ".join(value.type for value in initial)
    pairs = ", ".join(f"{argument.name} = {value.name}" for argument, value in zip(arguments, initial, strict=True))
    carried = f" iter_args({pairs}) -> ({types})" * bool(initial)
    closing = "}" + ' loc("nest.py":1:2)' * writer.chance(0.05)
    if affine:
        lower, upper = _mapped_bound(range_, "max"), _mapped_bound(range_, "min")
        return f"affine.for {index} = {lower} to {upper} step {range_.step}{carried} {{", "", closing
    bounds = [range_.lower[0], range_.upper[0], range_.step]
    if not writer.chance(writer.profile.generic):
        header = "{} = {} to {} step {}".format(index, *bounds) + carried
        return (
            f"scf.for {'unsigned ' * range_.unsigned}{header}{f' : {range_.type}' * (range_.type != 'index')} {{",
            "",
            closing,
        )
    operands = [*(Typed(bound, range_.type) for bound in bounds), *initial]
    label = ", ".join(f"{name}: {type_}" for name, type_ in [(index, range_.type), *arguments])
    opening = f'"scf.for"({", ".join(x.name for x in operands)}){" <{unsignedCmp}>" * range_.unsigned} ({{'
    return opening, f"^bb0({label}):", f"}}) : ({', '.join(x.type for x in operands)}) -> ({types})"


def _mapped_bound(range_: Range, side: str) -> str:
    first, *others = results = range_.lower if side == "max" else range_.upper
    symbols = [f"{operand.name} " for operand in range_.operands if operand.role == "symbol"]
    if not others and (first in symbols or first.lstrip("-").isdigit()):
        return first.strip()
    return f"{side} " * bool(others) + applied(results, range_.operands)


def _accumulated(writer: Writer, scope: Scope, arguments: list[Typed], initial: list[Typed]) -> list[str]:
    if arguments[0].type == writer.element and writer.chance(0.4):
        return record(writer, scope, [x.name for x in arguments], [x.type for x in arguments])
    return [
        combined(writer, scope, x.name, start.name == "%seed")
        if x.type == writer.element
        else writer.binary("addi", x.name, scope.loops[-1].name)
        for x, start in zip(arguments, initial, strict=True)
    ]


def _next(writer: Writer, scope: Scope, argument: Typed, initial: Typed, arguments: list[Typed]) -> str:
    """What a carried value becomes."""
    random = writer.random
    if writer.chance(0.25):
        return random.choice([initial.name, *(other.name for other in arguments if other.type == argument.type)])
    if argument.type == writer.element:
        return mix(writer, scope, argument.name, writer.recent(scope.values))
    if argument.type.startswith("memref"):
        return argument.name
    if argument.type == "index":
        index = scope.loops[-1].name
        total = writer.binary("addi", argument.name, index)
        return random.choice((index, total, writer.binary("subi", total, random.choice(scope.loops).name)))
    target = argument.name if writer.chance(0.7) else writer.parameter("%U", argument.type)
    return writer.value(f"tensor.insert {scope.values[-1]} into {target}[{writer.constant(0)}] : {argument.type}")


def _parallel(writer: Writer, scope: Scope, header: Header) -> list[Typed]:
    random, affine, ranges = writer.random, header.affine, header.ranges
    names = [_index_name(writer, len(scope.loops) + at) for at in range(len(ranges))]
    kinds = ["addf", "mulf", "maximumf", "reassoc"] if writer.is_float else ["addi", "muli", "andi", "maxsi", "minui"]
    kinds = kinds[:3] if affine else kinds
    reductions = random.choices(kinds, k=random.randint(1, 2) * writer.chance(writer.profile.carried))
    head, results = _head(writer, [writer.element] * len(reductions))
    if affine:
        lower, upper = (", ".join(_inline_bound(x, side) for x in ranges) for side in ("max", "min"))
        listed = ", ".join(f'"{kind}"' for kind in reductions)
        ending = f" reduce ({listed})"
    else:
        lower, upper = ", ".join(x.lower[0] for x in ranges), ", ".join(x.upper[0] for x in ranges)
        starts = [writer.constant(1, writer.element) if x == "reassoc" else scope.values[-1] for x in reductions]
        ending = f" init ({', '.join(starts)})"
    types = ", ".join(result.type for result in results)
    text = f"({', '.join(names)}) = ({lower}) to ({upper}) step ({', '.join(x.step for x in ranges)})"
    text += f"{ending} -> ({types})" * bool(reductions)
    inner = replace(scope.inner(), variables=[])
    with writer.region(f"{head}{'affine' if affine else 'scf'}.parallel {text} {{"):
        for name, range_ in zip(names, ranges, strict=True):
            _enter(writer, inner, name, range_, affine)
            _own_an_axis(writer, inner)
        _body(writer, inner, bool(reductions))
        # Whole numbers add up to the same bits in any order, so a sum that may be regrouped can still be compared.
        terms = ", ".join(whole(writer, inner) if x == "reassoc" else writer.recent(inner.values) for x in reductions)
        if reductions and affine:
            writer.line(f"affine.yield {terms} : {types}")
        elif reductions:
            writer.line(f"scf.reduce({terms} : {types}) " + ", ".join(_reducer(writer, kind) for kind in reductions))
    return results


def _inline_bound(range_: Range, side: str) -> str:
    results = [inlined(result, range_.operands) for result in (range_.lower if side == "max" else range_.upper)]
    return f"{side}({', '.join(results)})" if len(results) > 1 else results[0]


def _own_an_axis(writer: Writer, scope: Scope) -> None:
    """Gives the latest loop an axis of the written buffer to itself, so that its iterations do not race."""
    owned, rank = scope.owned or {}, scope.buffers[0].rank
    free = [axis for axis in range(rank) if axis not in owned]
    aligned = len(scope.loops) - 1 + rank - writer.profile.depth
    scope.owned = owned | {aligned if aligned in free else free[0]: scope.loops[-1]} if free else owned
    scope.writable &= bool(free)


def _reducer(writer: Writer, kind: str) -> str:
    type_ = writer.element
    op = "addf" if kind == "reassoc" else kind
    combined = f"%c = arith.{op} %a, %b{' fastmath<reassoc>' * (kind == 'reassoc')} : {type_}"
    margin = "\n" + writer.lines[-1][: len(writer.lines[-1]) - len(writer.lines[-1].lstrip())]
    return margin.join(
        ["{", f"^bb0(%a: {type_}, %b: {type_}):", f"  {combined}", f"  scf.reduce.return %c : {type_}", "}"]
    )
