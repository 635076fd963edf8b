"""Reads the e-graph back as a shared term, with a `Choice` wherever an e-class has several forms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from egglog import bindings

from eqloop.egraph import terms
from eqloop.egraph.arguments import CONSTRUCTORS
from eqloop.egraph.facts import SIGNATURES, Question
from eqloop.egraph.queries import NEGATION
from eqloop.egraph.sexpr import quoted
from eqloop.egraph.terms import Choice, Expr, Int, Range, Step, Term, Var

_DEEPEST = 160  # past this, as under a rule that never saturates, a term keeps its first form
_CONSTRUCTORS = {
    "Int": ("Num", "First", "Trips", "Stride", "Val", "Add", "Sub", "Mul", "Min", "Max", "Div", "Mod", "At"),
    "Span": ("Range",),
    "Var": (
        *("Index", "Blocks", "Tiles", "Pieces", "Strips", "Slants", "Threads", "Turns", "Fronts"),
        *("Coalesced", "Flat", "Both", "NoLoop"),
    ),
    "Args": tuple(CONSTRUCTORS.values()),
    "Stmt": (
        "Statements",
        "Slice",
        "Nothing",
        "For",
        "Seq",
        "Unrolled",
        "Jammed",
        "Vector",
        "Let",
        "Plain",
        "Apart",
        "Local",
        "Packed",
        "Relay",
        "Sending",
        "Receiving",
        "By",
    ),
    "Asked": ("Question",),
    "Stage": ("Open", "Cut", "Merged", "Placed", "Fed", "Main", "Rest", "Done", "Forked", "Serial"),
}
_BINDERS: dict[str, type[terms.Unrolled | terms.Jammed | terms.Relay]] = {
    "Unrolled": terms.Unrolled,
    "Jammed": terms.Jammed,
    "Relay": terms.Relay,
}
_Node = tuple[str, list[Any]]


class UnfinishedError(Exception):
    """The term contains itself, or a helper that the rules had not yet rewritten when the search stopped."""


def _order(step: Step) -> tuple[object, ...]:
    """The first of two equally good steps wins, and that should not hang on what a rule is called."""
    return step.loop, [(x, "") if isinstance(x, int) else (0, x) for x in step.arguments], step.rule


def _finished(term: Term) -> Term:
    """No rule is to match its loops, even if a later saturation starts from it."""
    term = terms.map_children(term, _finished)
    return replace(term, stage="Done") if isinstance(term, terms.For) else term


class Tables:
    def __init__(self, graph: bindings.EGraph) -> None:
        self._graph = graph
        self._functions = graph.freeze().functions
        self._nodes: dict[bindings.Value, list[_Node]] = defaultdict(list)
        for constructors in _CONSTRUCTORS.values():
            for name in constructors:
                for output, inputs in self._rows(name):
                    self._nodes[output].append((name, inputs))
        self._read: dict[bindings.Value, Any] = {}
        self._plain: dict[bindings.Value, Term] = {}
        self._open: set[bindings.Value] = set()

    def _rows(self, name: str) -> list[tuple[bindings.Value, list[Any]]]:
        function = self._functions[name]
        primitives = {"i64": self._graph.value_to_i64, "String": self._graph.value_to_string}
        decoders = [primitives.get(sort) for sort in function.input_sorts]
        return [
            (row.output, [decode(x) if decode else x for decode, x in zip(decoders, row.inputs, strict=True)])
            for row in function.rows
        ]

    def rows(self, relation: str) -> list[list[Any]]:
        return [inputs for _, inputs in self._rows(relation)]

    def root(self) -> Term:
        return self._statement(self.rows("Root")[0][0])

    def step(self, rule: str, loop: str, arguments: bindings.Value) -> Step:
        return Step(rule, loop, tuple(self._nodes[arguments][0][1]))

    def queues(self) -> Iterator[tuple[int, str, str, list[bindings.Value]]]:
        return ((batch, fact, key, self._graph.value_to_vec(line)) for line, (batch, fact, key) in self._rows("Queue"))

    def question(self, eclass: bindings.Value) -> Question:
        fact, _, subject, first, second, *numbers = self._nodes[eclass][0][1]
        signature = SIGNATURES[fact.removeprefix(NEGATION)]
        variables = tuple(map(self.variable, (first, second)[: signature.variables]))
        term = self._first_form(subject) if signature.needs_subject else None
        return Question(fact, term, variables, tuple(numbers[: signature.numbers]))

    def spelled(self, value: bindings.Value | int | str) -> str:
        """As egglog text. An e-class takes its first form."""
        if isinstance(value, int | str):
            return quoted(value) if isinstance(value, str) else str(value)
        kind, inputs = self._nodes[value][0]
        return f"({' '.join([kind, *map(self.spelled, inputs)])})"

    def variable(self, eclass: bindings.Value) -> Var:
        if eclass not in self._read:
            if not self._nodes[eclass]:
                raise UnfinishedError
            kind, inputs = self._nodes[eclass][0]
            ranges = tuple(map(self._range, inputs[1::2])) if kind in ("Coalesced", "Fronts") else ()
            named = inputs[::2] if ranges else inputs
            parts = () if kind == "Index" else tuple(map(self.variable, named))
            loops = tuple(inputs) if kind == "Index" else tuple(name for part in parts for name in part.loops)
            self._read[eclass] = Var(kind, loops, parts, ranges)
        found: Var = self._read[eclass]
        return found

    def integer_classes(self) -> list[list[Expr]]:
        """The members of each integer e-class that has several."""
        classes = [(eclass, nodes) for eclass, nodes in list(self._nodes.items()) if len(nodes) > 1]
        return [self._members(eclass) for eclass, nodes in classes if nodes[0][0] in _CONSTRUCTORS["Int"]]

    def _integer(self, eclass: bindings.Value) -> Expr:
        if eclass not in self._read:
            nodes = self._nodes[eclass]
            members = [nodes[0][1][0]] if nodes and nodes[0][0] == "Num" else self._members(eclass)
            if not members:
                raise UnfinishedError
            self._read[eclass] = members[0] if len(members) == 1 else min(members, key=lambda e: (len(str(e)), str(e)))
        found: Expr = self._read[eclass]
        return found

    def _members(self, eclass: bindings.Value) -> list[Expr]:
        if eclass in self._open or len(self._open) > _DEEPEST:
            return []
        self._open.add(eclass)
        members: list[Expr] = []
        for kind, inputs in self._nodes[eclass]:
            try:
                members.append(inputs[0] if kind == "Num" else Int(kind, self._operands(kind, inputs)))
            except UnfinishedError:
                continue
        self._open.remove(eclass)
        return members

    def _operands(self, kind: str, inputs: list[Any]) -> tuple[Expr | Var | str, ...]:
        if kind in ("Val", "At"):
            return self.variable(inputs[0]), *map(self._integer, inputs[1:])
        return tuple(map(self._integer, inputs) if len(inputs) == 2 else inputs)

    def _range(self, eclass: bindings.Value) -> Range:
        if not self._nodes[eclass]:
            raise UnfinishedError
        return Range(*map(self._integer, self._nodes[eclass][0][1]))

    def _statement(self, eclass: bindings.Value) -> Term:
        if eclass not in self._read:
            if eclass in self._open or len(self._open) > _DEEPEST:
                return self._first_form(eclass)
            self._open.add(eclass)
            try:
                first = self._build(self._base(eclass), choices=True)
                forms = [first, *self._rewritten(eclass, first)]
            finally:
                self._open.remove(eclass)
            self._read[eclass] = Choice(forms) if len(forms) > 1 else forms[0]
        found: Term = self._read[eclass]
        return found

    def _rewritten(self, eclass: bindings.Value, before: Term) -> list[Term]:
        steps = [(self.step(*inputs[:3]), inputs[4]) for kind, inputs in self._nodes[eclass] if kind == "By"]
        steps.sort(key=lambda pair: _order(pair[0]))
        # Two steps can give one term, as splitting 9 iterations by 2 and by 4 does. The later one names it.
        forms: list[Term] = []
        for result, step in {result: step for step, result in steps}.items():
            try:
                forms.append(terms.By(step, self._statement(result), before))
            except UnfinishedError:
                continue
        return forms

    def _base(self, eclass: bindings.Value) -> _Node:
        if not self._nodes[eclass] or self._nodes[eclass][0][0] == "By":
            raise UnfinishedError
        return self._nodes[eclass][0]

    def _first_form(self, eclass: bindings.Value) -> Term:
        if eclass not in self._plain:
            try:
                self._plain[eclass] = self._build(self._base(eclass), choices=False)
            except RecursionError:
                raise UnfinishedError from None
        return self._plain[eclass]

    def _build(self, node: _Node, choices: bool) -> Term:
        kind, inputs = node
        child = self._statement if choices else self._first_form
        match kind:
            case "Statements":
                return terms.Statements(inputs[0])
            case "Slice":
                (run, first), last = divmod(inputs[0], terms.STATEMENTS_PER_RUN), inputs[1] % terms.STATEMENTS_PER_RUN
                return terms.Statements(run, first, last)
            case "Seq" | "Nothing":
                return terms.Seq(tuple(map(child, inputs)))
            case "Plain":
                return _finished(self._first_form(inputs[0]))
            case "Local" | "Packed":
                storage = terms.Local if kind == "Local" else terms.Packed
                return storage(inputs[0], child(inputs[1]), self._first_form(inputs[1]))
            case "Sending" | "Receiving":
                end = terms.Sending if kind == "Sending" else terms.Receiving
                return end(self.variable(inputs[0]), child(inputs[1]))
            case "Apart":
                return terms.Apart(child(inputs[0]))
            case "Let":
                return terms.Let(self.variable(inputs[0]), self._integer(inputs[1]), child(inputs[2]))
            case "For":
                stage = next((name for name, _ in self._nodes[inputs[3]]), "Done")
                return terms.For(inputs[0], self.variable(inputs[1]), self._range(inputs[2]), child(inputs[4]), stage)
            case "Vector":
                return terms.Vector(self.variable(inputs[0]), self._range(inputs[1]), inputs[2], child(inputs[3]))
        return _BINDERS[kind](self.variable(inputs[0]), self._range(inputs[1]), child(inputs[2]))
