"""Builds, checks and times candidates within a budget."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from threading import Event

from eqloop import native
from eqloop.driver.decisions import available_cores
from eqloop.mlir.reader import read
from eqloop.mlir.source import EqloopError, Source
from eqloop.tune import choice
from eqloop.tune.records import Candidate, Measurement, Progress, Stage, Stop, Tuning

_SCREENING_SECONDS = 0.1
_HEATS = 3  # each in a new process, where code and memory lie differently
_FINAL_SHARE, _FINAL_SECONDS = 0.2, 6.0
_MOST_ROUNDS_OWED = 5
_FIRST_LIMIT = 120.0  # the original and the first candidate are needed whatever the budget
_BUILDS_PER_WORKER = 2


def tune(
    source: Source,
    function: str | None,
    candidates: Iterable[Candidate | None],
    *,
    shapes: Mapping[str, Sequence[int]] | None = None,
    scalars: Mapping[str, int | float] | None = None,
    budget: float = 60,
    spent: float = 0,
    overlap: bool = True,
    threads: int = 1,
    jobs: int | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Tuning:
    """The fastest candidate that computes what `function` of `source` does, bit for bit.

    Candidates come most promising first, and are drawn lazily. They and `progress` run on the calling thread.
    A None among them has those before it timed before the next is drawn. `spent` seconds of the budget are gone.
    The first is always tried, even if that outlasts the budget, and wins unless another is clearly faster.
    Set `overlap` to False if the candidates assume that arguments do not overlap. Ctrl-C returns the best so far.
    The candidates run their parallel loops on that many `threads`, and the original on one.
    """
    check_budget(budget)
    if jobs is not None and jobs < 1:
        raise EqloopError(f"the number of jobs must be at least 1, not {jobs}")
    signature = native.describe(read(source), function)
    native.make_arguments(signature, shapes, scalars)  # refuses bad sizes before anything is built
    with TemporaryDirectory(prefix="eqloop-tune-") as folder:
        tuner = _Tuner(source, signature, Path(folder), budget, jobs or available_cores(), threads, progress)
        tuner.start -= spent
        try:
            tuner.prepare(shapes, scalars, overlap)
            stop = tuner.screen(iter(candidates))
            winner = tuner.hold_final()
        except KeyboardInterrupt:
            stop, winner = "interrupted", tuner.leader()
    return Tuning(winner, tuner.original, tuple(tuner.measurements), stop, tuner.noise)


def check_budget(budget: float) -> None:
    if not 0 < budget < math.inf:
        raise EqloopError(f"the budget must be a positive number of seconds, not {budget:g}")


class _Tuner:
    reference: native.Reference

    def __init__(
        self,
        source: Source,
        signature: native.Signature,
        folder: Path,
        budget: float,
        jobs: int,
        threads: int,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self.signature, self.folder, self.budget, self.jobs, self.progress = signature, folder, budget, jobs, progress
        self.threads, self.start = threads, time.monotonic()
        self.original = self.incumbent = Measurement(Candidate("original", source.text))
        self.measurements: list[Measurement] = []
        self.libraries: dict[Measurement, Path] = {}
        self.seen: set[str] = set()
        self.noise: float | None = None

    def leader(self) -> Measurement:
        return choice.leader([self.original, *self.measurements], self.incumbent)

    def prepare(
        self, shapes: Mapping[str, Sequence[int]] | None, scalars: Mapping[str, int | float] | None, overlap: bool
    ) -> None:
        self._report("preparing")
        library = native.build(self.original.candidate.text, self.signature, self.folder, limit=_FIRST_LIMIT)
        limit = max(self.budget, _FIRST_LIMIT)
        self.reference = native.make_reference(library, self.signature, shapes, scalars, overlap=overlap, limit=limit)
        self.libraries[self.original] = library
        # The first call ran cold, but it tells how many more are affordable.
        self.original.seconds = self.reference.result.seconds
        times = self._time([self.original], _SCREENING_SECONDS)
        if not isinstance(times, native.Failure):
            self.original.seconds = times[self.original]

    def screen(self, candidates: Iterator[Candidate | None]) -> Stop:
        """Building and timing take turns, because a build on another core would disturb the times."""
        while self._may_go_on():
            batch = self._draw(candidates, self.jobs * _BUILDS_PER_WORKER if self.measurements else 1)
            if not batch:
                return "exhausted" if self._may_go_on() else "budget"
            for candidate, built in zip(batch, self._build(batch), strict=True):
                if not self._may_go_on():
                    break
                self._record(self._measure(candidate, built))
                self._report("timing")
        return "budget"

    def hold_final(self) -> Measurement:
        entries = choice.finalists(self.measurements, self.incumbent, self.original)
        if len(entries) == 1:
            return self.incumbent
        heats = []
        for _ in range(_HEATS):
            self._report("final")
            heat = self._time(entries, self._final_seconds() / _HEATS)
            if isinstance(heat, native.Failure):
                # One of them fails only sometimes, and there is no telling which.
                return self.incumbent
            heats.append(heat)
        self.noise = choice.noise(heats, self.incumbent)
        times = {entry: geometric_mean(heat[entry] for heat in heats) for entry in entries}
        # The others were timed against the incumbent, so they move with it.
        drift = times[self.incumbent] / (self.incumbent.seconds or 1)
        for entry in choice.fastest_first([self.original, *self.measurements]):
            entry.seconds, entry.finalist = times.get(entry, (entry.seconds or 0) * drift), entry in times
        return choice.winner(heats, self.incumbent)

    def _final_seconds(self) -> float:
        entries = choice.finalists(self.measurements, self.incumbent, self.original)
        needed = _HEATS * _MOST_ROUNDS_OWED * sum(entry.seconds or 0 for entry in entries)
        return min(max(needed, min(_FINAL_SHARE * self.budget, _FINAL_SECONDS)), self.budget / 2)

    def _time_to_screen(self) -> float:
        return self.start + self.budget - self._final_seconds() - time.monotonic()

    def _may_go_on(self) -> bool:
        return not self.measurements or self._time_to_screen() > 0

    def _draw(self, candidates: Iterator[Candidate | None], count: int) -> list[Candidate]:
        batch: list[Candidate] = []
        for candidate in candidates:
            if candidate is not None and candidate.text not in self.seen:
                self.seen.add(candidate.text)
                batch.append(candidate)
            if len(batch) == count or (batch and candidate is None) or not self._may_go_on():
                break
        return batch

    def _build(self, batch: list[Candidate]) -> list[Path | native.BuildError]:
        self._report("building")
        cancel = Event()

        def attempt(candidate: Candidate) -> Path | native.BuildError:
            # No one variant may use up the budget, however long it takes to compile.
            limit = min(self._time_to_screen(), self.budget / 4) if self.measurements else _FIRST_LIMIT
            try:
                return native.build(
                    candidate.text, self.signature, self.folder, threads=self.threads, limit=limit, cancel=cancel
                )
            except native.BuildError as error:
                return error

        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                return list(pool.map(attempt, batch))
            finally:
                cancel.set()

    def _measure(self, candidate: Candidate, built: Path | native.BuildError) -> Measurement:
        if isinstance(built, native.BuildError):
            return Measurement(candidate, "unbuilt", built.message)
        if fault := self.reference.fault(built):
            return Measurement(candidate, fault.kind, fault.detail)
        entry = Measurement(candidate)
        self.libraries[entry] = built
        # Timed beside the incumbent and scaled to it, so that a busy spell of the machine cancels out.
        times = self._time([self.incumbent, entry], _SCREENING_SECONDS)
        if isinstance(times, native.Failure):
            return Measurement(candidate, times.kind, times.detail)
        entry.seconds = (self.incumbent.seconds or 0) * times[entry] / times[self.incumbent]
        return entry

    def _record(self, entry: Measurement) -> None:
        self.measurements.append(entry)
        if len(self.measurements) == 1 and entry.status == "ok":
            self.incumbent = entry

    def _time(self, entries: list[Measurement], seconds: float) -> choice.Heat | native.Failure:
        one_round = sum(entry.seconds or self.incumbent.seconds or 0 for entry in entries)
        # A slow function gets fewer rounds, or it would overrun the budget many times over.
        rounds = min(_MOST_ROUNDS_OWED, int(max(seconds, self.budget / 50) / max(one_round, 1e-9)))
        libraries, reference = [self.libraries[entry] for entry in entries], self.reference
        timings = native.time_libraries(
            libraries, reference.arguments, seconds=seconds, rounds=rounds, limit=reference.limit
        )
        if isinstance(timings, native.Failure):
            return timings
        return {entry: timing.seconds for entry, timing in zip(entries, timings, strict=True)}

    def _report(self, stage: Stage) -> None:
        if self.progress is not None:
            elapsed = time.monotonic() - self.start
            self.progress(Progress(stage, elapsed, self.budget, tuple(self.measurements), self.original, self.leader()))
