"""Writes integer expressions as affine ones.

An affine expression has no min or max, and an op that takes one of loop indices gives neither a dimension nor
a symbol. So a min or max either spreads over the several results of a bound, or is decided by an `affine.if`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from eqloop.analysis.linear import Atom, Compound, Linear, combine, never_exceeds
from eqloop.emit.arithmetic import compute, names_of
from eqloop.emit.builder import Builder
from eqloop.emit.code import Name, Text, commas
from eqloop.mlir.source import EqloopError
from eqloop.mlir.types import signed

_SIGNED = {"udiv": "div", "urem": "mod"}


class UndecidedError(Exception):
    """The code can be written once it is known which operand of this min or max wins."""

    def __init__(self, atom: Compound) -> None:
        self.atom = atom


def _follows_dimension(expression: Linear) -> bool:
    return any(name.is_dimension for name in names_of(expression))


def _extremes(expression: Linear) -> Iterator[Compound]:
    for atom in expression.atoms():
        if isinstance(atom, Compound) and atom.kind in ("min", "max") and any(map(_follows_dimension, atom.operands)):
            yield atom


def is_affine(expression: Linear) -> bool:
    return not any(_extremes(expression)) and all(name.type == "index" for name in names_of(expression))


def require_decided(expression: Linear) -> None:
    for atom in _extremes(expression):
        raise UndecidedError(atom)


def bound_results(expression: Linear, kind: str, floors: Sequence[Linear] = ()) -> list[Linear]:
    """Expressions whose `kind`, min or max, is this one. An upper bound may go below its loop's `floors`."""
    extremes = list(_extremes(expression))
    if not extremes:
        return [expression]
    atom = extremes[-1]
    signs = _signs(expression, atom)
    # Only the winning operand is sure to make a dividend natural.
    general = expression.substitute(lambda part: None if part == atom else _without_assumptions(part, atom))
    spread = [general.substitute({atom: operand}.get) for operand in atom.operands]  # type: ignore[arg-type]
    if signs in ({1}, {-1}) and all(map(_dividends_fit, spread)):
        if (atom.kind == kind) != (signs == {1}):
            spread = [part for part in spread if not any(never_exceeds(part, floor) for floor in floors)] or spread[:1]
        # A result that loses is still computed, and would win if it wrapped.
        if ((atom.kind == kind) == (signs == {1}) or len(spread) == 1) and all(map(_fits, spread)):
            try:
                return list(dict.fromkeys(result for part in spread for result in bound_results(part, kind, floors)))
            except UndecidedError as undecided:
                # To decide one that only the spreading has made would settle nothing.
                if undecided.atom in extremes:
                    raise
    raise UndecidedError(extremes[0])


def _without_assumptions(part: Atom, spread: Compound) -> Linear | None:
    if not isinstance(part, Compound) or part.kind not in _SIGNED or spread not in part.operands[0].atoms():
        return None
    operands = [operand.substitute(lambda inner: _without_assumptions(inner, spread)) for operand in part.operands]
    return combine(_SIGNED[part.kind], operands)


def _signs(expression: Linear, target: Compound) -> set[int]:
    """Which ways the expression moves as the target grows; 0 stands for no steady way."""
    found: set[int] = set()
    for atom, k in expression.terms.items():
        sign = 1 if k > 0 else -1
        if atom == target:
            found.add(sign)
        elif isinstance(atom, Compound):
            steady = atom.kind in ("min", "max") or (atom.kind.endswith("div") and not atom.operands[1].terms)
            found |= {sign * inner * steady for operand in atom.operands for inner in _signs(operand, target)}
    return found


def _fits(expression: Linear) -> bool:
    """Intervals lose that `a + (b - a) floordiv k * k` lies near b, so each quotient is also tried without rounding."""
    if expression.fits():
        return True
    rest, slack = Linear(expression.constant), 0
    for atom, k in expression.terms.items():
        divisor = atom.operands[1].number if isinstance(atom, Compound) and atom.kind.endswith("div") else None
        if isinstance(atom, Compound) and divisor and k > 0 and k % divisor == 0:
            rest, slack = rest + atom.operands[0] * (k // divisor), slack + k - k // divisor
        else:
            rest += Linear(0, {atom: k})
    return rest.fits() and (rest - slack).fits()


def _dividends_fit(expression: Linear) -> bool:
    dividends = [x.operands[0] for x in expression.atoms() if isinstance(x, Compound) and x.kind in ("div", "mod")]
    return all(dividend.fits() for dividend in dividends)


def at_least(left: Linear, right: Linear) -> Linear:
    """An expression that is not negative exactly when `left >= right`, and that cannot overflow."""
    if (left - right).fits():
        return left - right
    two = Linear(2)
    halves = combine("div", [left, two]) - combine("div", [right, two])
    return halves + combine("div", [combine("mod", [left, two]) - combine("mod", [right, two]), two])


def _without_cancelling_products(builder: Builder, expression: Linear) -> Linear:
    """MLIR lowers a product with `nsw`, and in `5 * end - 5 * first` each can overflow though the whole does not."""
    products = [Linear(0, {atom: k}) for atom, k in expression.terms.items() if abs(k) > 1]
    risky = [product for product in products if not product.fits() and not _follows_dimension(product)]
    if len(risky) < 2:
        return expression
    total = sum(risky, Linear())
    return expression - total + Linear(0, {compute(builder, total): 1})


def _factor_of_a_distance(expression: Linear) -> int | None:
    """The 3 of `3 * index - 3 * first`, where only the distance is sure to be small enough to multiply."""
    risky = [(k, atom) for atom, k in expression.terms.items() if abs(k) > 1 and not Linear(0, {atom: k}).fits()]
    moving = {-k for k, atom in risky if _follows_dimension(Linear(0, {atom: 1}))}
    return next((abs(k) for k, atom in risky if k in moving and not _follows_dimension(Linear(0, {atom: 1}))), None)


def _spell(builder: Builder, expression: Linear, operand: Callable[[Name], Text]) -> Text:
    text: Text = []
    if factor := _factor_of_a_distance(expression):
        distance = Linear(0, {atom: k // factor for atom, k in expression.terms.items() if k % factor == 0})
        text, expression = ["(", *_spell(builder, distance, operand), f") * {factor}"], expression - distance * factor
    for atom, k in _without_cancelling_products(builder, expression).terms.items():
        text += [(" - " if text else "-") if k < 0 else " + " * bool(text), *_spell_atom(builder, atom, operand)]
        text += [f" * {abs(k)}"] * (abs(k) != 1)
    number = signed(expression.constant, 64)
    if number == -(2**63):
        return [*text, " - " if text else "-", f"{2**63 - 1} - 1"]
    if not text:
        return [str(number)]
    return text + [f" {'-' if number < 0 else '+'} {abs(number)}"] * bool(number)


def _spell_atom(builder: Builder, atom: Atom, operand: Callable[[Name], Text]) -> Text:
    whole = Linear(0, {atom: 1})
    if not isinstance(atom, Compound):
        return operand(compute(builder, whole))
    if not _follows_dimension(whole):
        by_constant = atom.kind[-3:] in ("div", "mod", "rem") and not atom.operands[1].terms
        if not (by_constant and atom.operands[0].fits()):
            return operand(compute(builder, whole))
    require_decided(whole)
    left, right = atom.operands
    if _follows_dimension(right) and (atom.kind != "mul" or _follows_dimension(left)):
        raise EqloopError("a product or quotient of two loop indices is not affine")
    if right.terms and not _follows_dimension(right):
        right = Linear(0, {compute(builder, right): 1})
    word = "*" if atom.kind == "mul" else "floordiv" if atom.kind.endswith("div") else "mod"
    sides = [_spell(builder, side, operand) for side in (left, right)]
    first, second = (
        x if side.atom or not side.terms else ["(", *x, ")"] for x, side in zip(sides, (left, right), strict=True)
    )
    return ["(", *first, f" {word} ", *second, ")"]


def inline(builder: Builder, expression: Linear) -> Text:
    """As in the subscripts of affine.load."""

    def operand(name: Name) -> Text:
        # MLIR cannot read two results of one op, such as %r#0 and %r#1, in one list of subscripts.
        if name.member is not None or (name.outside is not None and name.outside.number is not None):
            name = builder.pure(name.hint, "index", "affine.apply ", *applied(builder, [Linear(0, {name: 1})]))
        return [name] if name.is_dimension else ["symbol(", name, ")"]

    return _spell(builder, expression, operand)


def applied(builder: Builder, results: Sequence[Linear], template: str = "affine_map<{} -> ({})>") -> Text:
    """A map or a set, with its operands."""
    dimensions: list[Name] = []
    symbols: list[Name] = []

    def operand(name: Name) -> Text:
        group, letter = (dimensions, "d") if name.is_dimension else (symbols, "s")
        group += [name] * (name not in group)
        return [f"{letter}{group.index(name)}"]

    body = ", ".join("".join(map(str, _spell(builder, result, operand))) for result in results)
    inputs = f"({', '.join(f'd{at}' for at in range(len(dimensions)))})"
    inputs += f"[{', '.join(f's{at}' for at in range(len(symbols)))}]" * bool(symbols)
    return [
        template.format(inputs, body),
        "(",
        *commas(dimensions),
        ")",
        *(["[", *commas(symbols), "]"] * bool(symbols)),
    ]


def index_value(builder: Builder, expression: Linear, affine: bool, hint: str = "t") -> Name:
    """In an affine loop it stays a valid dimension or symbol."""
    # Where a sum of names is placed depends on the names alone, and copies ask for the same ones many times.
    if all(isinstance(atom, Name) for atom in expression.terms):
        if (expression, affine) not in builder.sums:
            builder.sums[expression, affine] = _index_value(builder, expression, affine, hint)
        return builder.sums[expression, affine]
    return _index_value(builder, expression, affine, hint)


def _index_value(builder: Builder, expression: Linear, affine: bool, hint: str) -> Name:
    if not affine or not expression.terms or isinstance(expression.atom, Name) or not is_affine(expression):
        return compute(builder, expression, "index", hint)
    divides = any(isinstance(x, Compound) and x.kind != "mul" and x.operands[1].terms for x in expression.atoms())
    here = divides and not any(name.depth for name in names_of(expression))
    return builder.pure(hint, "index", "affine.apply ", *applied(builder, [expression]), here=here)
