"""The rule files: their commands for egglog, and each named rule with its side conditions."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from eqloop.mlir.source import EqloopError, Place, Source
from eqloop.search.sexpr import Form, quoted, read_forms

FIRST_FOUR = ("unroll", "cleanup-split", "parallel-unroll", "coalesce")
BUILT_IN = (*FIRST_FOUR, "unroll-and-jam", "interchange", "fission", "tile", "vectorize", "flatten")
_FOUNDATION = ("language", "arithmetic", "facts", "offers")
_STATEMENTS = ("For", "Unrolled", "Jammed", "Vector", "Let", "Seq", "Statements")
# The other commands run the e-graph, print, or touch files, and eqloop does those itself.
_FORBIDDEN = re.compile(r"run.*|include|input|output|push|pop|print-.*|extract|check|fail|query-extract|prove.*")
_REMOVING = ("delete", "subsume")
_NOTE = re.compile(r"[\s)]*;\s*(else|prunes|needs):([^\r\n]*)")


@dataclass(frozen=True)
class Premise:
    """One fact of a rule's query."""

    form: Form
    role: str  # "pattern", which binds variables; "condition"; or "prunes", a condition that only saves work
    message: str  # what to say when it fails; {loop} is the step's loop, and {0} and {1} are its arguments


@dataclass(frozen=True)
class Rule:
    name: str  # `unroll`, or `unroll/empty` for a further clause of it
    premises: tuple[Premise, ...]
    actions: tuple[str, ...]
    place: Place
    makes_steps: bool  # False for a rule about integers

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]

    @property
    def conditions(self) -> list[Premise]:
        return [premise for premise in self.premises if premise.role == "condition"]

    @property
    def text(self) -> str:
        query = " ".join(str(premise.form) for premise in self.premises)
        return f"(rule ({query}) ({' '.join(self.actions)}) :name {quoted(self.name)})"


@dataclass(frozen=True)
class Command:
    text: str
    place: Place


@dataclass(frozen=True)
class Rulebook:
    commands: tuple[Command | Rule, ...]

    @property
    def rules(self) -> list[Rule]:
        return [command for command in self.commands if isinstance(command, Rule)]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(rule.family for rule in self.rules))

    @property
    def users_rules(self) -> list[str]:
        return [name for name in self.names if name not in BUILT_IN]

    @cached_property
    def loaded(self) -> list[Command | Rule]:
        """What came from users' files."""
        built_in = {command.place for command in built_in_rules().commands}
        return [command for command in self.commands if command.place not in built_in]

    def blame(self, message: str) -> Place | None:
        """For an error that egglog raises while it runs: the user's rule that it quotes, or else the first one."""
        rules = [command for command in self.loaded if command.text.startswith("(rule ")] or self.loaded
        quotes = [*re.findall(r"\(.*\)", message), quoted(message.rpartition("Panic: ")[2])]
        suspects = [rule for rule in rules if any(quote in rule.text for quote in quotes)] or rules
        return suspects[0].place if suspects else None

    def with_files(self, sources: Iterable[Source]) -> Rulebook:
        commands = list(self.commands)
        for command in (command for source in sources for command in _read(source, Path(source.name).stem)):
            if isinstance(command, Rule):
                if command.family in BUILT_IN or any(command.name == x.name for x in commands if isinstance(x, Rule)):
                    raise EqloopError(f"there is already a rule named '{command.name}'", command.place)
            elif command.text.startswith("(rule ") and (twin := _twin(command, commands)):
                # egglog 13 would panic, and print a backtrace.
                raise EqloopError(f"this rule repeats the one at {twin.place}", command.place)
            commands.append(command)
        return Rulebook(tuple(commands))

    def only(self, names: Iterable[str]) -> Rulebook:
        """Leaves out the other users' rules. Built-in rules stay, since they fire only where they are offered."""
        kept = {*names, *BUILT_IN}
        return Rulebook(tuple(x for x in self.commands if not isinstance(x, Rule) or x.family in kept))

    def alone(self, rule: Rule) -> Rulebook:
        """Leaves out the other users' rules, and the other clauses of this one that make steps."""
        rivals = [other for other in self.rules if other.family == rule.family and other is not rule]
        dropped = {other.name for other in rivals if other.makes_steps}
        kept = self.only([rule.family]).commands
        return Rulebook(tuple(x for x in kept if not isinstance(x, Rule) or x.name not in dropped))

    def without(self, rule: Rule, premise: Premise) -> Rulebook:
        """A mutant, for testing the checker."""
        mutant = replace(rule, premises=tuple(other for other in rule.premises if other is not premise))
        return Rulebook(tuple(mutant if command is rule else command for command in self.commands))


def _twin(command: Command, others: list[Command | Rule]) -> Command | None:
    return next((other for other in others if isinstance(other, Command) and other.text == command.text), None)


@cache
def built_in_rules() -> Rulebook:
    package = Path(__file__).parents[1]
    # A wheel carries the rules inside the package, and a checkout beside it.
    folder = package / "rules" if (package / "rules").is_dir() else package.parent / "rules"
    paths = [folder / f"{name}.egg" for name in _FOUNDATION + BUILT_IN]
    sources = [Source(path.read_text(encoding="utf-8"), f"rules/{path.name}") for path in paths]
    return Rulebook(tuple(command for source in sources for command in _read(source, None)))


def _read(source: Source, default_name: str | None) -> tuple[Command | Rule, ...]:
    commands: list[Command | Rule] = []
    for form in read_forms(source):
        place = source.place(form.start)
        _check_command(form, source)
        if form.head not in ("rule", "rewrite", "birewrite"):
            commands.append(Command(str(form), place))
            continue
        options = _options(form, place)
        for premises, actions in _clauses(form, options.get(":when")):
            name = str(options[":name"]).strip('"') if ":name" in options else None
            if name is None and default_name is not None and any(action.head == "union" for action in actions):
                name = re.sub(r"[^\w-]", "-", default_name)
            if name is None:
                commands.append(Command(f"(rule {Form(None, premises)} {Form(None, actions)})", place))
                continue
            if not re.fullmatch(r"[\w-]+(/[\w-]+)?", name):
                raise EqloopError("a rule's name has only letters, digits, '-' and '_'", place)
            if ":name" not in options or form.head == "birewrite":
                earlier = sum(isinstance(other, Rule) and other.family == name for other in commands)
                name += f"/{earlier + 1}" if earlier else ""
            commands.append(_rule(name, premises, actions, source, place))
    return tuple(commands)


def _check_command(form: Form, source: Source) -> None:
    if form.head is None or _FORBIDDEN.fullmatch(form.head):
        raise EqloopError("a rule file holds only declarations, facts and rules", source.place(form.start))
    for part in form.walk():
        if part.head in _REMOVING:
            raise EqloopError(f"a rule may only add terms, and not {part.head} them", source.place(part.start))
        if re.search(r"[\ud800-\udfff]", part.atom or ""):
            raise EqloopError("this is not valid UTF-8", source.place(part.start))


def _options(form: Form, place: Place) -> dict[str | None, Form]:
    options = {key.atom: value for key, value in zip(form.items[3::2], form.items[4::2], strict=False)}
    if form.head == "rule":
        usage, allowed, lists = "(FACTS) (ACTIONS)", [":name", ":ruleset"], form.items[1:3]
    else:
        usage, allowed, lists = "FROM TO", [":name", ":when", ":ruleset"], (options.get(":when", form),)
    if len(form.items) != 3 + 2 * len(options) or not set(options) <= set(allowed) or any(x.atom for x in lists):
        raise EqloopError(f"expected ({form.head} {usage}), with at most {', '.join(allowed)}", place)
    return options


def _clauses(form: Form, when: Form | None) -> list[tuple[tuple[Form, ...], tuple[Form, ...]]]:
    left, right = form.items[1:3]
    if form.head == "rule":
        return [(left.items, right.items)]
    matched = Form("rewritten-term")
    return [
        (
            (Form(None, (Form("="), matched, pattern)), *(when.items if when else ())),
            (Form(None, (Form("union"), matched, result)),),
        )
        for pattern, result in [(left, right), (right, left)][: 1 + (form.head == "birewrite")]
    ]


def _rule(name: str, facts: tuple[Form, ...], actions: tuple[Form, ...], source: Source, place: Place) -> Rule:
    premises: list[Premise] = []
    bound: set[str] = set()
    for fact in facts:
        variables = {atom for atom in fact.atoms() if re.fullmatch(r"[^\W\d][\w-]*", atom)}
        note = _NOTE.match(source.text, fact.end) if fact.end else None
        role = "prunes" if note and note[1] == "prunes" else "condition"
        if not variables <= bound or fact.head == "Offered":
            role = "pattern"
        premises.append(Premise(fact, role, note[2].strip() if note else f"{fact} does not hold"))
        bound |= variables
    patterns = {str(fact.items[1]): fact.items[2] for fact in facts if fact.head == "=" and len(fact.items) == 3}
    labelled = [_labelled(action, name.partition("/")[0], patterns) for action in actions]
    return Rule(name, tuple(premises), tuple(labelled), place, any("(By " in action for action in labelled))


def _labelled(action: Form, rule: str, patterns: dict[str, Form]) -> str:
    """Wraps the new form of a statement in `By`, where the rule's author has not, so that schedules can name it."""
    if action.head != "union" or len(action.items) != 3 or any(side.head == "By" for side in action.items):
        return str(action)
    for old, new in (action.items[1:], action.items[:0:-1]):
        pattern = patterns.get(str(old))
        if pattern is not None and pattern.head in _STATEMENTS:
            loop = pattern.items[1] if pattern.head == "For" and len(pattern.items) > 1 else '""'
            return f"(union {old} (By {quoted(rule)} {loop} (Alone) {old} {new}))"
    return str(action)
