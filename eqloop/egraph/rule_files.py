"""Reads a rule file, and locates its mistakes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from eqloop.egraph.arguments import CONSTRUCTORS, KINDS
from eqloop.egraph.facts import SIGNATURES
from eqloop.egraph.rules import STAGES, STATEMENTS, Declaration, Premise, Rule, Trial
from eqloop.egraph.sexpr import Form, listed, quoted, read_forms
from eqloop.mlir.source import EqloopError, Source

# The other commands run the e-graph, print, or touch files, and eqloop does those itself.
_FORBIDDEN = re.compile(r"run.*|include|input|output|push|pop|print-.*|extract|check|fail|query-extract|prove.*")
_REMOVING = ("delete", "subsume")
_DECLARING = ("constructor", "relation", "function", "datatype", "sort", "let")
_OF_A_STEP = (":name", ":ruleset", ":arguments", ":try")
_NOTE = re.compile(r"[\s)]*;\s*(else|prunes|needs):([^\r\n]*)")


def declared_names(form: Form) -> Iterator[str]:
    if form.head in _DECLARING and len(form.items) > 1:
        yield str(form.items[1])
    for sort in form.items[1:] if form.head == "datatype*" else ():
        yield from declared_names(listed("datatype", *sort.items))
    if form.head == "datatype":
        yield from filter(None, (variant.head for variant in form.items[2:]))


class RuleReader:
    """A name that an earlier file has taken is changed, so that a new built-in name breaks no user's file."""

    def __init__(self, taken: set[str]) -> None:
        self._taken = taken | set(SIGNATURES)
        self._renamed = {"Fused": "Coalesced"}
        self._own: set[str] = set()

    def read(self, source: Source, default_name: str | None) -> list[Declaration | Rule]:
        self._source, commands = source, list[Declaration | Rule]()
        forms = read_forms(source)
        for name in dict.fromkeys(name for form in forms for name in declared_names(form)):
            self._renamed[name] = name
            while self._renamed[name] in self._taken:
                self._renamed[name] += "'"
            self._taken.add(self._renamed[name])
            self._own.add(self._renamed[name])
        for form in (form.renamed(self._renamed) for form in forms):
            self._check_command(form)
            if form.head in ("rule", "rewrite", "birewrite"):
                commands += self._rules(form, default_name, [x.name for x in commands if isinstance(x, Rule)])
            else:
                self._check_action(form)
                commands.append(Declaration(form, source.place(form.start)))
        return commands

    def _error(self, message: str, form: Form) -> EqloopError:
        return EqloopError(message, self._source.place(form.start))

    def _check_command(self, form: Form) -> None:
        if form.head is None or _FORBIDDEN.fullmatch(form.head):
            raise self._error("a rule file holds only declarations, facts and rules", form)
        for part in form.walk():
            if part.head in _REMOVING:
                raise self._error(f"a rule may only add terms, and not {part.head} them", part)
            if re.search(r"[\ud800-\udfff]", part.atom or ""):
                raise self._error("this is not valid UTF-8", part)
            if part.head in SIGNATURES:
                signature = SIGNATURES[part.head]
                most = signature.variables + signature.numbers + signature.results
                if not most - (signature.numbers > 1) <= len(part.items) - 1 <= most:
                    raise self._error(f"{part.head} takes {most} argument{'' if most == 1 else 's'}", part)

    def _check_action(self, action: Form) -> None:
        if action.head in SIGNATURES:
            advice = f"eqloop answers {action.head} for every loop, also for those that rules make, so delete this"
            raise self._error(f"a fact cannot be added: {advice}", action)

    def _rules(self, form: Form, default_name: str | None, earlier: list[str]) -> Iterator[Rule]:
        options = self._options(form)
        for facts, actions in _clauses(form, options.get(":when", [listed()])[0]):
            for action in actions:
                self._check_action(action)
            name = str(options[":name"][0]).strip('"') if ":name" in options else ""
            if not name and default_name is not None and self._rewrites(facts, actions):
                name = re.sub(r"[^\w-]", "-", default_name)
            if (name or ":name" in options) and not re.fullmatch(r"[\w-]+(/[\w-]+)?", name):
                raise self._error("a rule's name has only letters, digits, '-' and '_'", form)
            if name and (":name" not in options or form.head == "birewrite"):
                count = sum(other.partition("/")[0] == name for other in earlier)
                name += f"/{count + 1}" if count else ""
            earlier.append(name)
            rule = Rule(name, tuple(self._premises(facts)), actions, self._source.place(form.start))
            yield self._with_step(_labelled(rule) if name else rule, form, options)

    def _rewrites(self, facts: tuple[Form, ...], actions: tuple[Form, ...]) -> bool:
        """False for a helper, which only works out what a constructor of the user's own stands for."""
        own = {str(x.items[1]) for x in facts if x.head == "=" and len(x.items) == 3 and x.items[2].head in self._own}
        return any(x.head == "union" and own.isdisjoint(map(str, x.items[1:])) for x in actions)

    def _options(self, form: Form) -> dict[str | None, list[Form]]:
        options: dict[str | None, list[Form]] = {}
        for key, value in zip(form.items[3::2], form.items[4::2], strict=False):
            options.setdefault(key.atom, []).append(value)
        allowed: tuple[str, ...]
        if form.head == "rule":
            usage, allowed, lists = "(FACTS) (ACTIONS)", _OF_A_STEP, [*form.items[1:3]]
        else:
            usage, allowed, lists = "FROM TO", (":name", ":when", ":ruleset"), options.get(":when", [])
        lists += [*options.get(":arguments", ()), *options.get(":try", ())]
        repeats = any(len(values) > 1 for key, values in options.items() if key != ":try")
        is_odd = len(form.items) < 3 or len(form.items) % 2 == 0
        if is_odd or repeats or not set(options) <= set(allowed) or any(x.atom for x in lists):
            raise self._error(f"expected ({form.head} {usage}), with at most {', '.join(allowed)}", form)
        return options

    def _premises(self, facts: tuple[Form, ...]) -> Iterator[Premise]:
        bound: set[str] = set()
        for fact in facts:
            note = _NOTE.match(self._source.text, fact.end) if fact.end else None
            if fact.head == "Scope" and len(fact.items) == 4:
                # Every fact is of the matched loop, so the scope is the variable itself.
                fact = listed("=", fact.items[3], fact.items[1])
            role = "prunes" if note and note[1] == "prunes" else "condition"
            if not fact.variables() <= bound or fact.head == "Offered":
                role = "pattern"
            yield Premise(fact, role, note[2].strip() if note else f"{fact} does not hold")
            bound |= fact.variables()

    def _with_step(self, rule: Rule, form: Form, options: dict[str | None, list[Form]]) -> Rule:
        declared, tries = options.get(":arguments", []), options.get(":try", [])
        if not declared and not tries:
            return rule
        if not rule.name or rule.offer is None or len(rule.offer.items) != 4:
            raise self._error('a rule with :arguments or :try needs a :name, and (Offered "NAME" loop ARGUMENTS)', form)
        for arguments in declared:
            words = [str(word) for word in arguments.items]
            kinds = words[:-1] if words[-2:] == ["INNER", "..."] else words
            if unknown := next((word for word in kinds if word not in KINDS), None):
                raise self._error(f"{unknown} is no kind of argument; the kinds are {', '.join(KINDS)}", arguments)
            expected = CONSTRUCTORS.get(tuple(KINDS[kind].is_loop for kind in kinds))
            if rule.offer.items[3].head != expected:
                advice = f"it should ask for ({expected} ...)" if expected else "no step takes such arguments"
                raise self._error(f"these arguments do not fit the rule's Offered; {advice}", arguments)
            rule = replace(rule, arguments=tuple(kinds), chains=kinds != words)
        for trial in tries:
            if (trial.head or "").strip('"') not in STAGES:
                raise self._error(f"a :try begins with its stage, one of {', '.join(map(quoted, STAGES))}", trial)
        return replace(rule, trials=tuple(Trial(str(x.items[0]).strip('"'), x.items[1:]) for x in tries))


def _clauses(form: Form, when: Form) -> list[tuple[tuple[Form, ...], tuple[Form, ...]]]:
    left, right = form.items[1:3]
    if form.head == "rule":
        return [(left.items, right.items)]
    matched = Form("rewritten-term")
    sides = [(left, right), (right, left)] if form.head == "birewrite" else [(left, right)]
    return [((listed("=", matched, old), *when.items), (listed("union", matched, new),)) for old, new in sides]


def _labelled(rule: Rule) -> Rule:
    """Wraps the new form of a statement in `By`, where the rule's author has not, so that schedules can name it."""

    def labelled(action: Form) -> Form:
        if action.head != "union" or len(action.items) != 3 or any(side.head == "By" for side in action.items):
            return action
        for old, new in (action.items[1:], action.items[:0:-1]):
            pattern = rule.patterns.get(str(old))
            if pattern is not None and pattern.head in STATEMENTS:
                loop = pattern.items[1] if pattern.head == "For" and len(pattern.items) > 1 else '""'
                step = rule.offer.items[2:] if rule.offer else (loop, listed("Alone"))
                return listed("union", old, listed("By", quoted(rule.family), *step, old, new))
        return action

    return replace(rule, actions=tuple(map(labelled, rule.actions)))
