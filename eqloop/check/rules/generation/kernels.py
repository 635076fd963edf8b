"""Programs of the shapes that numerical code has: sweeps in a time loop, solvers, layers and workspaces.

Their subscripts are drawn freely, so a rule that is made for such a shape is right on some of them and wrong on others.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeAlias

from eqloop.check.rules.generation.accesses import Element, element_at, load, mix
from eqloop.check.rules.generation.writer import LONGEST, Buffer, Index, Scope, Writer, applied

_End: TypeAlias = tuple[Index | None, int]  # an index or a size, if any, plus a constant
_ZERO: _End = (None, 0)
SIZE = 15  # of each axis


class Kernel:
    def __init__(self, writer: Writer, buffers: list[Buffer]) -> None:
        self._writer, self._random, self._buffers = writer, writer.random, buffers
        self._is_affine = writer.profile.affine == 1
        self._is_parallel = writer.chance(writer.profile.parallel)
        self._scope = Scope(buffers, [writer.parameter("%seed", writer.element)])
        self._ends = [self._length(name) for name in ("%n", "%m", "%n")]

    def _length(self, name: str) -> _End:
        is_open = self._writer.chance(self._writer.profile.run_time)
        return (self._writer.size(name), 0) if is_open else (None, self._random.choice((1, 3, 4, 5, 7, 8, LONGEST)))

    def _bound(self, end: _End) -> str:
        (index, offset), writer = end, self._writer
        if index is None:
            return str(offset) if self._is_affine else writer.constant(offset)
        if self._is_affine:
            return applied([f"{index.name} + {offset}"], [index])
        return writer.binary("addi", index.name, writer.constant(offset)) if offset else index.name

    def _header(self, first: _End, end: _End, step: int = 1) -> tuple[Index, str]:
        index = Index(self._writer.fresh("i"), role="dimension" if self._is_affine else "plain")
        stride = step if self._is_affine else self._writer.constant(step)
        range_ = f"{index.name} = {self._bound(first)} to {self._bound(end)} step {stride}"
        return index, f"{'affine' if self._is_affine else 'scf'}.for {range_}"

    @contextmanager
    def _block(self, opening: str) -> Iterator[None]:
        outer, self._scope = self._scope, self._scope.inner()
        with self._writer.region(opening):
            yield
        self._scope = outer

    @contextmanager
    def _loop(self, first: _End, end: _End) -> Iterator[Index]:
        index, header = self._header(first, end, 2 if self._writer.chance(0.04) else 1)
        with self._block(f"{header} {{"):
            yield index

    @contextmanager
    def _independent(self, ends: Sequence[_End]) -> Iterator[list[Index]]:
        """Loops from 0, perhaps in one of a single iteration."""
        writer = self._writer
        ends = [(None, 1), *ends] if (is_wrapped := writer.chance(0.15)) else ends
        with ExitStack() as stack:
            if self._is_parallel and ends and not self._is_affine:
                indices = [Index(writer.fresh("p")) for _ in ends]
                columns = ([x.name for x in indices], *([writer.constant(x)] * len(ends) for x in (0, 1)))
                names, zeros, ones, limits = map(", ".join, (*columns, list(map(self._bound, ends))))
                stack.enter_context(self._block(f"scf.parallel ({names}) = ({zeros}) to ({limits}) step ({ones}) {{"))
            else:
                indices = [stack.enter_context(self._loop(_ZERO, end)) for end in ends]
            yield indices[1:] if is_wrapped else indices

    def _at(self, buffer: Buffer, *places: _End) -> Element:
        return element_at(self._writer, buffer, [*[_ZERO] * buffer.rank, *places][-buffer.rank :])

    def _combined(self, sources: Sequence[Element], total: str | None = None) -> str:
        for source in sources:
            load(self._writer, self._scope, source)
            term = self._scope.values[-1]
            total = term if total is None else mix(self._writer, self._scope, total, term)
        return total or self._writer.recent(self._scope.values)

    def _assign(self, target: Element, sources: Sequence[Element], total: str | None = None) -> None:
        self._writer.line(f"{target.dialect}.store {self._combined(sources, total)}, {target.text}")

    def sweeps(self) -> None:
        rank, count = self._random.choice((1, 2, 2)), self._random.choice((1, 1, 2, 2, 3))
        with self._loop(_ZERO, self._ends[1]):
            for _ in range(count):
                self._sweep(rank - (1 if count > 1 and self._writer.chance(0.2) else 0), rank)

    def _sweep(self, depth: int, rank: int) -> None:
        random, chance = self._random, self._writer.chance
        with ExitStack() as stack:
            ranges = [((None, random.choice((0, 0, 1, 2))), random.choice(self._ends[::2])) for _ in range(depth)]
            indices = [*[None] * (rank - depth), *(stack.enter_context(self._loop(*x)) for x in ranges)]

            def near(buffer: Buffer) -> Element:
                return self._at(buffer, *((None if chance(0.04) else x, random.choice((0, 1, 1, 2))) for x in indices))

            written = random.choice(self._buffers[:2])
            self._assign(near(written), [near(random.choice(self._buffers[:2])) for _ in range(random.randint(1, 3))])

    def triangle(self) -> None:
        with self._loop(_ZERO, self._ends[0]) as row:
            self._solve([row], self._random.choice((1, 2, 2)))

    def _range(self, outer: list[Index]) -> tuple[_End, _End]:
        edge: _End = (self._random.choice([*outer, outer[-1]]), self._random.choice((0, 0, 1)))
        if not self._writer.chance(self._writer.profile.triangular):
            return _ZERO, self._random.choice(self._ends)
        return (_ZERO, edge) if self._writer.chance(0.6) else (edge, self._ends[0])

    def _among(self, indices: list[Index], buffer: Buffer | None = None) -> Element:
        is_in_place = self._writer.chance(self._writer.profile.in_place)
        buffer = buffer or (self._buffers[0] if is_in_place else self._random.choice(self._buffers[1:]))
        return self._at(buffer, *((x, 0) for x in self._random.sample(indices, min(len(indices), 2))))

    def _solve(self, outer: list[Index], depth: int) -> None:
        writer, chance = self._writer, self._writer.chance
        result = self._at(self._buffers[0], *((x, 0) for x in outer[-2:]))
        if chance(writer.profile.imperfect / 2):
            self._assign(result, [self._among(outer)])
        if depth == 1 and chance(writer.profile.carried):
            self._sum(outer, result)
            return
        for _ in range(2 if chance(writer.profile.siblings) else 1):
            with self._loop(*self._range(outer)) as index:
                indices = [*outer, index]
                if depth > 1:
                    self._solve(indices, depth - 1)
                    continue
                target = result if chance(0.6) else self._at(self._buffers[0], *((x, 0) for x in indices[-2:]))
                self._assign(target, [target, self._among(indices), self._among(indices)])
        if chance(writer.profile.imperfect):
            self._assign(result, [result, self._among(outer)])

    def _sum(self, outer: list[Index], result: Element) -> None:
        writer, initial = self._writer, self._combined([result])
        (index, header), total, held = self._header(*self._range(outer)), writer.fresh("r"), writer.fresh("acc")
        with self._block(f"{total} = {header} iter_args({held} = {initial}) -> ({writer.element}) {{"):
            terms = [self._among([*outer, index]) for _ in range(2)]
            writer.line(f"{header.partition('.')[0]}.yield {self._combined(terms, held)} : {writer.element}")
        self._assign(result, [self._among(outer)], total)

    def workspace(self) -> None:
        """Each iteration fills some of an argument, and then uses some of it."""
        random, (space, source, output) = self._random, self._buffers

        def part(row: Index) -> tuple[_End, _End]:
            return (
                (_ZERO, self._ends[1])
                if self._writer.chance(0.75)
                else random.choice([self._range([row]), ((None, 1), self._ends[1])])
            )

        with self._loop(_ZERO, self._ends[0]) as row:
            for target, read in ((space, source), *[(space, space)] * random.randint(0, 1), (output, space)):
                with self._loop(*part(row)) as column:
                    places = {space.name: [(column, 0)]}
                    at = [self._at(x, *places.get(x.name, [(row, 0), (column, 0)])) for x in (target, read)]
                    self._assign(at[0], at[1:])

    def layers(self) -> None:
        """Each fills a temporary from the last, and the last fills an argument. They may share their outer loop."""
        writer, (source, other, output) = self._writer, self._buffers
        temporaries = [self._temporary() for _ in range(self._random.randint(1, 3))]
        with ExitStack() as stack:
            shared = stack.enter_context(self._independent(self._ends[:1])) if writer.chance(0.4) else []
            earlier = [source]
            for target in (*temporaries, output):
                self._random.choice(self._kinds(shared, target, earlier[-1]))(shared, target, earlier, other)
                earlier.append(target)
        for temporary in temporaries:
            writer.line(f"memref.dealloc {temporary.name} : {temporary.type}")

    def _temporary(self) -> Buffer:
        writer = self._writer
        rank, is_open = self._random.choice((2, 2, 2, 1)), writer.chance(writer.profile.run_time / 2)
        type_ = f"memref<{('?x' if is_open else f'{SIZE}x') * rank}{writer.element}>"
        sizes = ", ".join([writer.constant(SIZE)] * rank if is_open else [])
        return Buffer(writer.value(f"memref.alloc({sizes}) : {type_}", "T"), type_, rank, SIZE)

    def _kinds(self, shared: list[Index], target: Buffer, last: Buffer) -> list[Callable[..., None]]:
        if target.rank == 1:
            return [self._product]
        is_copied = not shared and last.type == target.type and "?" not in last.type
        return [self._map, self._map, self._product, *([self._copy] * 2 if is_copied else [])]

    def _operand(self, buffer: Buffer, row: Index, column: Index) -> Element:
        """Now and then from another row, so that a temporary has to stay whole."""
        other: _End = (row, 0) if self._is_parallel or self._writer.chance(0.9) else _ZERO
        return self._at(buffer, other, (column, 0)) if buffer.rank > 1 else self._at(buffer, other)

    def _map(self, shared: list[Index], target: Buffer, earlier: list[Buffer], other: Buffer) -> None:
        with self._independent(self._ends[len(shared) : 2]) as own:
            row, column = *shared, *own
            sources = [earlier[-1], self._random.choice([*earlier, other])]
            self._assign(self._at(target, (row, 0), (column, 0)), [self._operand(x, row, column) for x in sources])

    def _product(self, shared: list[Index], target: Buffer, earlier: list[Buffer], other: Buffer) -> None:
        ends = self._ends[len(shared) : target.rank]
        with self._independent(ends) as own:
            self._assign(self._at(target, *((x, 0) for x in (*shared, *own))), [])
        with self._independent(ends) as own, self._loop(_ZERO, self._ends[1]) as term:
            kept = [*shared, *own]
            total, weights = self._at(target, *((x, 0) for x in kept)), self._random.sample([term, kept[-1]], 2)
            factors = self._operand(earlier[-1], kept[0], term), self._at(other, *((x, 0) for x in weights))
            self._assign(total, [total, *factors])

    def _copy(self, shared: list[Index], target: Buffer, earlier: list[Buffer], other: Buffer) -> None:
        self._writer.line(f"memref.copy {earlier[-1].name}, {target.name} : {earlier[-1].type} to {target.type}")
