"""Steps through one op's items, and collects what they mean."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from eqloop.mlir.tokens import Item, spelling

T = TypeVar("T")
_LONGEST_INLINED_ALIAS = 400
_KINDS = {"VALUE": "a value such as %x", "SYMBOL": "a symbol such as @f", "WORD": "a name"}


class Mismatch(Exception):
    def __init__(self, offset: int, message: str) -> None:
        super().__init__(message)
        self.offset = offset
        self.message = message


class Unsupported(Mismatch):
    """The text may well be valid, but it is beyond what eqloop decodes."""


@dataclass(slots=True)
class Argument:
    name: Item
    type: str | None
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Form:
    name: str
    operands: list[Item] = field(default_factory=list)
    operand_types: dict[int, str] = field(default_factory=dict)  # by position, where the op spells them
    result_types: list[str | None] = field(default_factory=list)
    regions: list[tuple[Item, list[Argument]]] = field(default_factory=list)
    properties: dict[str, Any] = field(default_factory=dict)
    entries: dict[str, list[Item]] = field(default_factory=dict)  # dictionary entries not yet decoded
    location: str = ""


class Cursor:
    def __init__(self, items: list[Item], end: int, form: Form, aliases: dict[str, list[Item]]) -> None:
        self.items = items
        self.position = 0
        self.end = end
        self.form = form
        self.aliases = aliases

    def over(self, items: list[Item]) -> Cursor:
        return Cursor(items, items[-1].end if items else self.end, self.form, self.aliases)

    @property
    def done(self) -> bool:
        return self.position >= len(self.items)

    @property
    def text(self) -> str:
        return "" if self.done else self.items[self.position].text

    @property
    def kind(self) -> str:
        return "" if self.done else self.items[self.position].kind

    def fail(self, expected: str, kind: type[Mismatch] = Mismatch) -> NoReturn:
        raise kind(self.end if self.done else self.items[self.position].start, f"expected {expected}")

    def accept(self, text: str) -> bool:
        found = self.text == text
        self.position += found
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            self.fail(f"'{text}'")

    def expect_end(self) -> None:
        if not self.done:
            self.fail(f"nothing more, but found '{self.text[:40]}'")

    def take(self, kind: str) -> Item:
        if self.kind != kind:
            self.fail(_KINDS.get(kind, f"a {kind.lower()}" if kind.isalpha() else f"'{kind}'"))
        self.position += 1
        return self.items[self.position - 1]

    def inside(self, bracket: str) -> Cursor:
        return self.over(self.take(bracket).inner)

    def separated(self, read: Callable[[Cursor], T]) -> list[T]:
        found = [read(self)]
        while self.accept(","):
            found.append(read(self))
        return found

    def each(self, bracket: str, read: Callable[[Cursor], T]) -> list[T]:
        """A bracketed list with commas, which may be empty."""
        inner = self.inside(bracket)
        found = [] if inner.done else inner.separated(read)
        inner.expect_end()
        return found

    def value(self) -> Item:
        return self.take("VALUE")

    def operand(self) -> None:
        self.form.operands.append(self.value())

    def operand_list(self) -> None:
        if self.kind == "VALUE":
            self.separated(Cursor.operand)

    def integer(self) -> int:
        sign = -1 if self.accept("-") else 1
        if not re.fullmatch(r"\d{1,400}|0x\w{1,400}", self.text):
            # Where MLIR reads an attribute, an alias or a truth value will do.
            is_attribute = self.kind == "ALIAS" or self.text in ("true", "false") or len(self.text) > 400
            self.fail("an integer", Unsupported if is_attribute else Mismatch)
        text = self.take("NUMBER").text
        return sign * int(text, 16 if text.startswith("0x") else 10)

    def angled(self) -> list[Item]:
        """The items of `<...>`, with the brackets, if they come next."""
        first, depth = self.position, 0
        while depth or (self.position == first and self.text == "<"):
            if self.done:
                self.fail("'>'")
            depth += (self.text == "<") - (self.text == ">")
            self.position += 1
        return self.items[first : self.position]

    def type(self) -> str:
        if self.kind == "(":
            inputs = spelling([self.take("(")])
            self.expect("->")
            return f"{inputs} -> {spelling([self.take('(')]) if self.kind == '(' else self.type()}"
        if self.kind != "WORD" and not self.text.startswith("!"):
            self.fail("a type")
        text = spelling([self.take(self.kind), *self.angled()])
        return re.sub(r"![\w$.]+(?![\w$.<])", self._aliased_type, text) if "!" in text else text

    def _aliased_type(self, name: re.Match[str]) -> str:
        items = self.aliases.get(name[0])
        return spelling(items) if items and items[-1].end - items[0].start < _LONGEST_INLINED_ALIAS else name[0]

    def result_types(self) -> list[str]:
        """One type, or a list in parentheses."""
        return self.each("(", Cursor.type) if self.kind == "(" else [self.type()]

    def arrow_results(self) -> None:
        if self.accept("->"):
            self.form.result_types += self.result_types()

    def function_type(self) -> tuple[list[str], list[str]]:
        if self.kind == "ALIAS":
            self.fail("a function type written in place", Unsupported)
        inputs = self.each("(", Cursor.type)
        self.expect("->")
        return inputs, self.result_types()

    def dictionary(self) -> dict[str, list[Item]]:
        return dict(self.each("{", Cursor._entry))

    def _entry(self) -> tuple[str, list[Item]]:
        key = self.take("STRING" if self.kind == "STRING" else "WORD").text
        first = self.position + self.accept("=")
        while not self.done and self.text != ",":
            if not self.angled():
                self.position += 1
        return key[1:-1] if re.fullmatch(r'"[A-Za-z_][\w.$]*"', key) else key, self.items[first : self.position]

    def attributes(self) -> None:
        if self.kind == "{":
            self.form.entries |= self.dictionary()

    def colon(self) -> None:
        """The optional dictionary, and the colon ahead of the types."""
        self.attributes()
        if self.kind == "WORD":  # ops gain keywords from one version of MLIR to the next
            self.fail(f"':', but found '{self.text[:40]}'", Unsupported)
        self.expect(":")

    def entry(self, key: str) -> Cursor:
        """Takes a dictionary entry for decoding, looking through an alias."""
        if key not in self.form.entries:
            self.fail(f"the attribute '{key}'")
        items = self.form.entries.pop(key)
        return self.over(self.aliases.get(items[0].text, items) if len(items) == 1 else items)

    def rest(self) -> str:
        text, self.position = spelling(self.items[self.position :]), len(self.items)
        return text

    def argument(self) -> Argument:
        """`%name: type {attributes} loc(...)`"""
        name = self.value()
        self.expect(":")
        argument = Argument(name, self.type())
        if self.kind == "{":
            argument.attributes = {key: spelling(items) for key, items in self.dictionary().items()}
        self.location()
        return argument

    def index(self) -> Argument:
        """An induction variable."""
        argument = Argument(self.value(), "index")
        self.location()
        return argument

    def region(self, arguments: list[Argument] | None = None) -> None:
        self.form.regions.append((self.take("{"), arguments or []))

    def location(self) -> str:
        return f"loc{spelling([self.take('(')])}" if self.accept("loc") else ""

    def finish(self) -> None:
        self.form.location = self.location()
        self.expect_end()
