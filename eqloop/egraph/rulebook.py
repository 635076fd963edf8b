"""The built-in rule files, with any that the user has loaded."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from eqloop.egraph.rule_files import RuleReader, declared_names
from eqloop.egraph.rules import STAGES, Declaration, Premise, Rule
from eqloop.egraph.sexpr import quoted
from eqloop.egraph.terms import Step
from eqloop.mlir.source import EqloopError, Place, Source

_FOUNDATION = ("language", "questions", "arithmetic", "structure")  # every other file is a transformation


@dataclass(frozen=True, eq=False)
class Rulebook:
    built_in: tuple[Declaration | Rule, ...]
    loaded: tuple[Declaration | Rule, ...] = ()

    @property
    def commands(self) -> tuple[Declaration | Rule, ...]:
        return (*self.built_in, *self.loaded)

    @cached_property
    def rules(self) -> list[Rule]:
        """Those with names."""
        return [command for command in self.commands if isinstance(command, Rule) and command.name]

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(rule.family for rule in self.rules))

    @cached_property
    def stages(self) -> dict[str, list[str]]:
        """Those in which each rule is tried, in order. One that waits for no offer fires in the last."""
        found = {(rule.family, trial.stage) for rule in self.rules for trial in rule.trials}
        found |= {(rule.family, "last") for rule in self.rules if rule.offer is None}
        return {name: [stage for stage in STAGES if (name, stage) in found] for name in self.names}

    @cached_property
    def loaded_names(self) -> set[str]:
        return {command.family for command in self.loaded if isinstance(command, Rule) and command.name}

    def stage_of(self, step: Step) -> str | None:
        """The first in which its rule is tried, which says what kind of step it is."""
        return next(iter(self.stages.get(step.rule, ())), None)

    def owners(self, rule: Rule) -> frozenset[str]:
        """The rules whose steps it helps to take. Empty if it may be any, as a user's rule can call on every helper."""
        named = (other.family for other in self.rules if other.place.file == rule.place.file)
        return frozenset() if self.loaded else frozenset(named)

    def clauses(self, name: str) -> list[Rule]:
        return [rule for rule in self.rules if rule.family == name]

    def require(self, names: Iterable[str]) -> None:
        if unknown := next((name for name in names if name not in self.names), None):
            raise EqloopError(f"no rule is named '{unknown}'; the rules are {', '.join(self.names)}")

    def blame(self, message: str) -> Place | None:
        """For an error that egglog raises while it runs: the user's rule that it quotes, or else the first one."""
        rules = [command for command in self.loaded if isinstance(command, Rule)]
        quotes = [*re.findall(r"\(.*\)", message), quoted(message.rpartition("Panic: ")[2])]
        quoting = [rule for rule in rules if any(quote in str(action) for quote in quotes for action in rule.actions)]
        return next((command.place for command in (*quoting, *rules, *self.loaded)), None)

    def with_files(self, sources: Iterable[Source]) -> Rulebook:
        """A loaded rule takes the place of a built-in one of its name."""
        reader = RuleReader(
            {x for one in self.commands if isinstance(one, Declaration) for x in declared_names(one.form)}
        )
        loaded, names = list(self.loaded), set()
        for command in (command for source in sources for command in reader.read(source, Path(source.name).stem)):
            if isinstance(command, Rule) and command.name:
                if command.name in names:
                    raise EqloopError(f"there is already a rule named '{command.name}'", command.place)
                names.add(command.name)
            loaded.append(command)
        replaced = {name.partition("/")[0] for name in names}
        kept = (x for x in self.built_in if not isinstance(x, Rule) or x.family not in replaced)
        return Rulebook(tuple(kept), tuple(loaded)) if loaded else self

    def alone(self, rule: Rule) -> Rulebook:
        """Leaves out the other clauses of this rule that make steps."""
        return self._replacing({x.name: None for x in self.clauses(rule.family) if x is not rule and x.makes_steps})

    def without(self, rule: Rule, premise: Premise) -> Rulebook:
        """A mutant, for testing the checker."""
        return self._replacing({rule.name: replace(rule, premises=tuple(x for x in rule.premises if x is not premise))})

    def _replacing(self, new: dict[str, Rule | None]) -> Rulebook:
        parts = (
            [new.get(x.name, x) if isinstance(x, Rule) else x for x in part] for part in (self.built_in, self.loaded)
        )
        return Rulebook(*(tuple(filter(None, part)) for part in parts)) if new else self


@cache
def built_in_rules() -> Rulebook:
    package = Path(__file__).parents[1]
    # A wheel carries the rules inside the package, and a checkout beside it.
    folder = package / "rules" if (package / "rules").is_dir() else package.parent / "rules"
    names = [*_FOUNDATION, *sorted(path.stem for path in folder.glob("*.egg") if path.stem not in _FOUNDATION)]
    sources = [Source((folder / f"{name}.egg").read_text(encoding="utf-8"), f"rules/{name}.egg") for name in names]
    reader = RuleReader(set())
    return Rulebook(tuple(command for source in sources for command in reader.read(source, None)))


@cache
def rulebook_with(sources: tuple[Source, ...]) -> Rulebook:
    """One object for the same files, so that its e-graph is set up once."""
    return built_in_rules().with_files(sources)
