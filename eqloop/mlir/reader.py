"""Builds operations from balanced tokens, and ties every `%name` to its definition."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, field

from eqloop.mlir import forms
from eqloop.mlir.boundaries import BlockText, OpText, names_and_regions, split_blocks
from eqloop.mlir.declarations import Declarations
from eqloop.mlir.declaring import declare
from eqloop.mlir.forms.cursor import Argument, Cursor, Form, Mismatch, Unsupported
from eqloop.mlir.ir import Block, Mention, Module, Operation, Region, Value
from eqloop.mlir.source import EqloopError, Source
from eqloop.mlir.tokens import Item, leaves, spelling, tokenize
from eqloop.mlir.validate import validate

MAX_CHARACTERS = 256 * 2**20
_MAX_RESULTS = 100_000
_ISOLATED = ("func.func", "builtin.module")

# Reading and rewriting recurse on regions and expressions. At their limits that takes more than Python's 1,000 frames.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 4_000))


def read(source: Source, declarations: Declarations | None = None) -> Module:
    if source.text.startswith("ML\udcefR"):
        raise EqloopError(f"{source.name} is MLIR bytecode; turn it into text with `mlir-opt FILE -o FILE.mlir`")
    if "\0" in source.text[:4]:
        raise EqloopError(f"{source.name} is not UTF-8 text; if it is UTF-16, save it again as UTF-8")
    if len(source.text) > MAX_CHARACTERS:
        raise EqloopError(f"{source.name} is larger than the limit of {MAX_CHARACTERS >> 20} MiB")
    module = _Reader(source).module()
    validate(module)
    if declarations is not None:
        declare(module, declarations)
    return module


@dataclass(slots=True)
class _Scope:
    parent: _Scope | None
    values: dict[str, list[Value]] = field(default_factory=dict)
    # Uses ahead of their definition, as in a later block: (name, op, position among its operands).
    awaited: list[tuple[Item, Operation, int]] = field(default_factory=list)
    later: set[str] = field(default_factory=set)  # what the blocks of a branching region define

    def find(self, base: str) -> list[Value] | None:
        scope: _Scope | None = self
        while scope is not None and base not in scope.values:
            scope = scope.parent
        return None if scope is None else scope.values[base]

    def knows(self, base: str) -> bool:
        return base in self.values or base in self.later or (self.parent is not None and self.parent.knows(base))


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.aliases: dict[str, list[Item]] = {}
        self.names: set[str] = set()

    def _error(self, message: str, item: Item) -> EqloopError:
        return EqloopError(message, self.source.place(item.start))

    def module(self) -> Module:
        texts = split_blocks(tokenize(self.source))
        for block in texts:
            for text in block.operations:
                if text.items[0].kind == "ALIAS":
                    self._alias(text.items)
            block.operations = [text for text in block.operations if text.items[0].kind not in ("ALIAS", "RESOURCES")]
        blocks = self._blocks(texts, None, _Scope(None), 0)
        return Module(self.source, [op for block in blocks for op in block.operations], self.names, self.aliases)

    def _alias(self, items: list[Item]) -> None:
        if len(items) < 3 or items[1].text != "=":
            raise self._error("expected '=' and a value after this alias", items[0])
        target, earlier = items[2:], self.aliases.get(items[0].text)
        if earlier is not None and spelling(earlier) != spelling(target):
            hint = "if `// -----` divides this file, pass --split-input-file"
            raise self._error(f"{items[0].text} is already defined as something else; {hint}", items[0])
        # An alias of an alias is followed here, so that no lookup can cycle.
        if len(target) > 1 or target[0].kind != "ALIAS":
            self.aliases[items[0].text] = target
        elif target[0].text in self.aliases:
            self.aliases[items[0].text] = self.aliases[target[0].text]

    def _blocks(self, texts: list[BlockText], owner: Operation | None, scope: _Scope, start: int) -> list[Block]:
        if len(texts) > 1:
            heads = [item for text in texts for op in text.operations for item in op.head]
            scope.later = {item.text for item in heads if item.kind == "VALUE"}
        blocks = []
        for text in texts:
            block = Block(owner, text.label.text if text.label else None)
            blocks.append(block)
            if text.arguments is not None and owner is not None:
                self._define_arguments(self._block_arguments(text.arguments), block, owner, scope)
            for op_text in text.operations:
                block.operations.append(self._operation(op_text, block, scope, start))
                start = block.operations[-1].end
        for item, op, position in scope.awaited:
            if item.text.partition("#")[0] in scope.values:
                op.operands[position] = self._use(item, op, scope)
            elif scope.parent is not None:
                scope.parent.awaited.append((item, op, position))
            else:
                raise self._error(f"use of undefined value {item.text}", item)
        return blocks

    def _block_arguments(self, group: Item) -> list[Argument]:
        try:
            return Cursor([group], group.end, Form(""), self.aliases).each("(", Cursor.argument)
        except Mismatch:
            return [Argument(item, None) for item in leaves([group]) if item.kind == "VALUE"]

    def _define(self, item: Item, values: list[Value], op: Operation, scope: _Scope) -> None:
        if item.text in scope.values:
            raise self._error(f"redefinition of {item.text}", item)
        scope.values[item.text] = values
        self.names.add(item.text)
        op.mentions.append(Mention(item.start, item.end, values[0], op, defines=True))

    def _define_arguments(self, arguments: list[Argument], block: Block, op: Operation, scope: _Scope) -> None:
        for argument in arguments:
            value = Value(argument.name.text, op, argument.type, block=block, attributes=argument.attributes)
            block.arguments.append(value)
            self._define(argument.name, [value], op, scope)

    def _use(self, item: Item, op: Operation, scope: _Scope) -> Value:
        base, _, number = item.text.partition("#")
        group = scope.find(base)
        if group is None:
            scope.awaited.append((item, op, len(op.operands)))
            return Value(base)
        if len(number) > 9 or int(number or 0) >= len(group):
            raise self._error(f"{base} has only {len(group)} result{'s' * (len(group) > 1)}", item)
        value = group[int(number or 0)]
        mention = Mention(item.start, item.end, value, op, defines=False)
        op.mentions.append(mention)
        value.uses.append(mention)
        return value

    def _operation(self, text: OpText, block: Block, scope: _Scope, gap_start: int) -> Operation:
        name = text.items[0]
        if name.kind not in ("WORD", "STRING"):
            raise self._error("expected the name of an operation", name)
        start, spelled = (text.head or text.items)[0].start, name.text.strip('"')
        comments = re.findall(r"//[^\r\n]*", self.source.text[gap_start:start])
        op = Operation(spelled, start, text.items[-1].end, block, text.items, comments)
        canonical = forms.UNPREFIXED.get(spelled, spelled)
        cursor = Cursor(text.items[1:], op.end, Form(canonical), self.aliases)
        try:
            form = forms.decode(canonical, name.kind == "STRING", cursor)
        except Mismatch as mismatch:
            form, op.mismatch = None, (mismatch.offset, mismatch.message)
            op.garbled = not isinstance(mismatch, Unsupported)
        if form is None:
            self._fill_unknown(op, scope)
        else:
            self._fill_known(op, form, scope)
        self._define_results(text.head, op, form, scope)
        return op

    def _fill_known(self, op: Operation, form: Form, scope: _Scope) -> None:
        op.name, op.known, op.properties, op.location = form.name, True, form.properties, form.location
        op.attributes = {key: spelling(items) for key, items in form.entries.items()}
        for position, item in enumerate(form.operands):
            value = self._use(item, op, scope)
            op.operands.append(value)
            value.type = value.type or form.operand_types.get(position)
        op.properties["operand_types"] = form.operand_types
        for group, arguments in form.regions:
            inner = _Scope(None if op.name in _ISOLATED else scope)
            entry = Block(op)
            self._define_arguments(arguments, entry, op, inner)
            region = self._region(group, op, inner)
            for value in entry.arguments:
                value.block = region.blocks[0]
            region.blocks[0].arguments[:0] = entry.arguments
        if op.regions:
            for value, attributes in zip(op.body.arguments, op.properties.get("argument_attributes", []), strict=False):
                value.attributes = attributes

    def _fill_unknown(self, op: Operation, scope: _Scope) -> None:
        parts = list(names_and_regions(op.items))
        # A name that is not in scope is the op's own, if it has a region or a signature to define it for.
        declares = any(item.kind in ("{", "SYMBOL") for item in (*parts, *op.items)) or op.mismatch is not None
        own, header = _Scope(scope), Block(op)
        for item in parts:
            if item.kind != "VALUE":
                self._region(item, op, _Scope(own))
            elif declares and op.items[0].kind == "WORD" and not own.knows(item.text.partition("#")[0]):
                self._define_arguments([Argument(item, None)], header, op, own)
            else:
                op.operands.append(self._use(item, op, own))
        scope.awaited += own.awaited

    def _region(self, group: Item, op: Operation, scope: _Scope) -> Region:
        op.regions.append(Region(group, self._blocks(split_blocks(group.inner), op, scope, group.start)))
        return op.regions[-1]

    def _define_results(self, head: list[Item], op: Operation, form: Form | None, scope: _Scope) -> None:
        for position, item in enumerate(head):
            if item.kind != "VALUE":
                continue
            count = int(head[position + 2].text[:9]) if head[position + 1].text == ":" else 1
            if not 0 < count <= _MAX_RESULTS:
                raise self._error(f"expected between 1 and {_MAX_RESULTS} results", item)
            values = [Value(item.text, op, number=number if count > 1 else None) for number in range(count)]
            op.results += values
            self._define(item, values, op, scope)
        if form is None:
            return
        if not head:
            op.results = [Value("", op) for _ in form.result_types]
        if len(op.results) != len(form.result_types):
            raise self._error(f"'{op.name}' has {len(form.result_types)} results, not {len(op.results)}", head[0])
        for value, type_ in zip(op.results, form.result_types, strict=True):
            value.type = type_
