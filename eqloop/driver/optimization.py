"""A whole run of `opt` over a file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

from eqloop.driver.application import Application
from eqloop.driver.chunks import split_chunks
from eqloop.driver.decisions import Progress, decide_all
from eqloop.driver.matching import entry_for, match_entries, renamed
from eqloop.driver.modes import Modes, Planner
from eqloop.driver.replay import fitting_forms
from eqloop.driver.schedule_file import Entry, ScheduleFile
from eqloop.driver.sites import Site, Sites
from eqloop.emit.style import Style
from eqloop.mlir.declaring import declared_name
from eqloop.mlir.ir import Module
from eqloop.mlir.source import EqloopError, Remark, Source
from eqloop.proof.prover import Proof
from eqloop.search.options import Options
from eqloop.search.ranking import Decision
from eqloop.search.schedule import ORIGINAL, format_schedule, parse_schedule
from eqloop.search.variant import CostFunction

_Round: TypeAlias = Callable[[Sites], dict[Site, Decision]]


@dataclass(frozen=True)
class Request:
    """At most one of `modes`, `schedule` and `replay` is given. With none, eqloop chooses."""

    options: Options
    modes: Modes | None = None
    schedule: str | None = None
    replay: ScheduleFile | None = None
    nest: str | None = None
    cost: CostFunction | None = None
    jobs: int = 1
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if sum(way is not None for way in (self.modes, self.schedule, self.replay)) > 1:
            raise EqloopError("a fixed mode, a schedule and a schedule file exclude each other")
        if self.jobs < 1:
            raise EqloopError(f"the number of jobs must be at least 1, not {self.jobs}")

    @property
    def style(self) -> Style:
        if self.replay is not None:
            return self.replay.style
        style = self.options.style
        return style if self.modes is None else replace(style, annotate=self.modes.annotate, literal=True)


@dataclass
class Optimized:
    text: str
    schedules: ScheduleFile
    remarks: list[Remark] = field(default_factory=list)  # on what was left alone, and why
    choices: list[Remark] = field(default_factory=list)  # on what was done to each nest
    errors: list[EqloopError] = field(default_factory=list)  # of the chunks of a split file, which stay as they were


def optimize_file(module: Module | Source, request: Request, marker: str | None = None) -> Optimized:
    """With a marker, each chunk of the file is taken by itself."""
    result = Optimized("", ScheduleFile((), request.style))
    source = module if isinstance(module, Source) else module.source
    chunks: Sequence[Module | Source]
    chunks, separators = split_chunks(source, marker) if marker else ([module], [""])
    if request.replay is not None and (last := max((x.chunk for x in request.replay.entries), default=1)) > len(chunks):
        raise EqloopError(f"the schedule is for chunk {last} of a split file, and the input has {len(chunks)}")
    texts, entries, modules = [], [], []
    for number, chunk in enumerate(chunks, 1):
        try:
            modules.append(request.options.read(chunk))
            if not marker:
                request.options.hints.check(modules)
            text, chunk_entries = _optimize_chunk(modules[-1], number, request, result)
        except EqloopError as error:
            if not marker or not isinstance(chunk, Source):
                raise
            result.errors.append(error)
            text, chunk_entries = chunk.text, []
        texts.append(text + separators[number - 1])
        entries += chunk_entries
    if marker and not result.errors:
        request.options.hints.check(modules)
    result.text, result.schedules = "".join(texts), ScheduleFile(tuple(entries), request.style)
    return result


def _optimize_chunk(module: Module, chunk: int, request: Request, result: Optimized) -> tuple[str, list[Entry]]:
    source, entries = module.source, []
    sites = Sites.of(module, request.style)
    remarks = [*sites.remarks, *_idle_limits(sites, request.options)]
    for number, decide in enumerate(_rounds(request, chunk), 1):
        if sites.module.source is not source:
            sites = Sites.of(request.options.read(source), request.style)
        is_scheduled = request.schedule is not None or request.replay is not None
        sites = fitting_forms(sites, decide, request.options.rulebook) if decide and is_scheduled else sites
        application = Application(sites, request.options, request.style, strict=is_scheduled)
        decisions = decide(sites) if decide is not None else _by_search(request, sites, application)
        done = application.of(decisions)
        # Later rounds see other lines than the user's file has, so only the first one's places mean anything.
        remarks += done.remarks if sites.module is module else []
        for site, decision in decisions.items():
            schedule = format_schedule(done.taken.get(site, ()), request.options.rulebook)
            if schedule != ORIGINAL or number == 1:
                entries.append(entry_for(site, schedule, chunk, number))
            if sites.module is module:
                result.choices.append(Remark(site.place, _choice(site, schedule, decision, done.proofs.get(site))))
        source = done.source
    result.remarks += sorted(dict.fromkeys(remarks), key=lambda remark: (remark.place.line, remark.place.column))
    return source.text, entries


def _choice(site: Site, schedule: str, decision: Decision, proof: Proof | None) -> str:
    if schedule == ORIGINAL:
        reason = ": no variant is clearly better" + (f"; {decision.advice}" if decision.advice else "")
        return "nest kept as it is" + ("" if decision.speedup is None or decision.steps else reason)
    gain = f" (estimated speed-up {decision.speedup:.2f})" if decision.speedup else ""
    nests = f", on nests {site.selector}" if len(site.region.nests) > 1 else ""
    return f"{schedule}{gain}{nests}, {proof}"


def _rounds(request: Request, chunk: int) -> Iterator[_Round | None]:
    """None stands for a search."""
    if request.modes is not None:
        yield from (partial(_by_mode, request, planner) for planner in request.modes.passes())
    elif request.schedule is not None:
        yield partial(_by_schedule, request, request.schedule)
    elif request.replay is not None:
        entries = [entry for entry in request.replay.entries if entry.chunk == chunk]
        for number in sorted({entry.round for entry in entries}):
            yield partial(_by_entries, request, [entry for entry in entries if entry.round == number])
    else:
        yield None


def _by_search(request: Request, sites: Sites, application: Application) -> dict[Site, Decision]:
    chosen = sites.select(request.nest, with_copies=request.cost is None)
    found = decide_all(
        sites, chosen, request.options, request.cost, request.jobs, request.progress, application.prepare
    )
    for site, decision in found.items():
        if decision.excess:
            raise EqloopError(decision.excess, site.place)
    return found


def _idle_limits(sites: Sites, options: Options) -> list[Remark]:
    """A misspelled op in a declaration would otherwise lift a limit in silence."""
    if not options.at_most or not sites.all:
        return []
    present = options.declarations.weights(Counter(map(declared_name, sites.module.walk())))
    idle = (name for name in options.at_most if not present.get(name))
    return [
        Remark(sites.all[0].place, f"no op in this file has the weight '{x}', so its limit does nothing") for x in idle
    ]


def _by_mode(request: Request, planner: Planner, sites: Sites) -> dict[Site, Decision]:
    return {site: planner(site.facts(request.style)) for site in sites.select(request.nest)}


def _by_schedule(request: Request, schedule: str, sites: Sites) -> dict[Site, Decision]:
    steps, chosen = parse_schedule(schedule, request.options.rulebook), sites.select(request.nest)
    if len(chosen) != 1:
        raise EqloopError(f"a schedule is for one nest, which --nest names: {sites.listing()}")
    return {chosen[0]: Decision(tuple(steps))}


def _by_entries(request: Request, entries: list[Entry], sites: Sites) -> dict[Site, Decision]:
    return {
        site: Decision(tuple(renamed(parse_schedule(entry.schedule, request.options.rulebook), entry, site.region)))
        for site, entry in match_entries(entries, sites).items()
    }
