"""The facts that rules can ask for. Each is answered for the statement that the rule has matched."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from itertools import product
from typing import NamedTuple

from eqloop.analysis import bands
from eqloop.analysis.hazards import hoisting_obstacle
from eqloop.analysis.iterations import NotAffineError
from eqloop.analysis.reductions import regrouping_obstacle
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph import ordering, races, slopes, storage, triangles, vectors, workspaces
from eqloop.egraph.instances import Instances, ScopeError
from eqloop.egraph.rows import flattening_obstacle
from eqloop.egraph.source import one_of_its_strips, part_of_its_loop, source_term, variable
from eqloop.egraph.subject import Rows, Subject
from eqloop.egraph.terms import Binder, Term, Var
from eqloop.loops.model import Loop

UNEXPLAINED = "it does not hold"  # an obstacle for which the rule's own comment is the better message


class Question(NamedTuple):
    fact: str
    subject: Term | None  # None for the region as it is written
    variables: tuple[Var, ...]
    numbers: tuple[int, ...] = ()


class Signature(NamedTuple):
    variables: int = 1
    numbers: int = 0  # given; any that are left out are 0
    results: int = 0  # numbers that it binds
    needs_subject: bool = True


def _first(obstacles: Iterable[str | None]) -> str | None:
    return next(filter(None, obstacles), None)


def _of_sources(obstacle: Callable[[RegionAnalysis, Loop], str | None]) -> Callable[[Subject, Var], str | None]:
    return lambda subject, var: _first(obstacle(subject.analysis, loop) for loop in subject.sources(var))


def _of_loops(obstacle: Callable[[RegionAnalysis, Binder], str | None]) -> Callable[[Subject, Var], str | None]:
    return lambda subject, var: _first(obstacle(subject.analysis, loop) for loop, _ in subject.loops_over(var))


def _fusible(subject: Subject, outer: Var, inner: Var) -> str | None:
    analysis, inners = subject.analysis, subject.sources(inner)
    passed = [(x, y) for x, y in product(subject.moving_with(outer), inners) if x in y.path[:-1]]
    kinds = (bands.fusible(analysis, x, y) for x, y in product(subject.sources(outer), inners))
    return _first(kinds) or _first(hoisting_obstacle(analysis, x, y, joined=True) for x, y in passed)


def _contiguous(subject: Subject, outer: Var, inner: Var) -> str | None:
    for loop, _ in (*subject.loops_over(outer), *subject.loops_over(inner)):
        if loop.var.kind != "Flat" and (obstacle := part_of_its_loop(subject.analysis, loop)):
            return obstacle
    return flattening_obstacle(subject.analysis, subject.term, outer, inner)


def _alike(subject: Subject, first: Var, second: Var) -> str | None:
    if first.kind != "Index" or second.kind != "Index":
        return UNEXPLAINED
    return bands.alike(subject.analysis, *subject.sources(first), *subject.sources(second))


def _bounding(subject: Subject, outer: Var, inner: Var) -> str | None:
    return _first(bands.bounding(*pair) for pair in product(subject.sources(outer), subject.sources(inner)))


def _aligned(subject: Subject, first: Var, second: Var, shift: int) -> str | None:
    instances = Instances(subject.analysis, subject.analysis.region.loops.values())
    loops = [found for var in (first, second) for found in subject.loops_over(var)]
    try:
        counts = {instances.integer(loop.range.trips) for loop, _ in loops}
    except (NotAffineError, ScopeError):
        return UNEXPLAINED
    is_direct = all(isinstance(x, Binder) and x.range.trips == 1 for _, path in loops for x in path)
    return None if shift == 0 and len(counts) == 1 and is_direct else UNEXPLAINED


_OF_A_VARIABLE, _OF_A_LOOP, _OF_TWO = Signature(needs_subject=False), Signature(), Signature(2)
FACTS: dict[str, tuple[Signature, Callable[..., Rows | str | None]]] = {
    "Sequential": (_OF_A_VARIABLE, _of_sources(lambda _, loop: UNEXPLAINED if loop.parallel else None)),
    "Parallel": (_OF_A_VARIABLE, _of_sources(lambda _, loop: None if loop.parallel else UNEXPLAINED)),
    "Regroupable": (_OF_A_VARIABLE, _of_sources(lambda _, loop: regrouping_obstacle(loop))),
    "Countable": (_OF_A_VARIABLE, _of_sources(bands.countable)),
    "Independent": (_OF_A_LOOP, ordering.independent),
    "Concurrent": (_OF_A_LOOP, races.concurrent),
    "Staggered": (Signature(2, 1), races.staggered),
    "Jammable": (_OF_A_LOOP, ordering.jammable),
    "Lockstep": (_OF_A_LOOP, ordering.lockstep),
    "Uniform": (_OF_A_LOOP, ordering.uniform),
    "Elementwise": (_OF_A_LOOP, _of_loops(vectors.vector_obstacle)),
    "Maskable": (_OF_A_LOOP, _of_loops(vectors.masking_obstacle)),
    "Separable": (Signature(1, 2), ordering.separable),
    "Fixed": (_OF_TWO, ordering.fixed),
    "Permutable": (_OF_TWO, ordering.permutable),
    "Fusible": (_OF_TWO, _fusible),
    "Contiguous": (_OF_TWO, _contiguous),
    "Alike": (Signature(2, needs_subject=False), _alike),
    "Aligned": (Signature(2, 1), _aligned),
    "Trails": (Signature(2, 1), ordering.trails),
    "Confined": (Signature(results=1), storage.confined),
    "Refilled": (Signature(results=1), workspaces.refilled),
    "Reread": (Signature(results=1), storage.reread),
    "Unchanged": (Signature(1, 1), storage.unchanged),
    "Affine": (_OF_A_VARIABLE, _of_sources(lambda x, loop: None if loop in x.iterations.affine else UNEXPLAINED)),
    "Bounding": (Signature(2, needs_subject=False), _bounding),
    "Unstripped": (_OF_A_LOOP, _of_loops(one_of_its_strips)),
    "Whole": (_OF_A_LOOP, _of_loops(part_of_its_loop)),
    "Sloped": (Signature(2, results=2), triangles.sloped),
    "Relays": (Signature(2, results=1), triangles.relays),
    "Relayable": (Signature(1, 2), ordering.relayable),
    "Divisible": (Signature(2, 1), triangles.divisible),
    "Slope": (Signature(results=2), slopes.slope),
    "Sweep": (Signature(results=2), partial(slopes.lags, of_sweeps=True)),
    "Point": (Signature(results=2), partial(slopes.lags, of_sweeps=False)),
}
# The lists of what is worth trying. Whoever runs a search answers these.
SUGGESTIONS = {
    "Searched": _OF_A_VARIABLE,
    "Repeats": _OF_A_VARIABLE,
    "ListedFactor": Signature(results=1, needs_subject=False),
    "Copies": Signature(results=1, needs_subject=False),
    "Vectors": Signature(results=2),
    "CutPoint": Signature(results=2, needs_subject=False),
    "TileSize": Signature(2, results=1, needs_subject=False),
    "LeastShift": Signature(2, results=1),
    "Crossing": Signature(2, results=1, needs_subject=False),
    "StripSize": Signature(2, results=1),
    "Edges": Signature(results=2, needs_subject=False),
    "BufferedCut": Signature(results=2, needs_subject=False),
    "Wavefront": Signature(results=2),
    "TimeTile": Signature(results=2),
    "PanelSize": Signature(2, results=1),
    "Outranks": _OF_TWO,
    "Rereads": _OF_A_LOOP,
    "Frees": _OF_A_VARIABLE,
    "Lasts": _OF_A_LOOP,
    "Uneven": Signature(results=1),
    "LeastLag": Signature(2, results=1),
    "SharedSteps": Signature(results=2),
    "ShareSize": Signature(2, results=1, needs_subject=False),
    "Isolating": Signature(results=1, needs_subject=False),
}
SIGNATURES = {name: signature for name, (signature, _) in FACTS.items()} | SUGGESTIONS


class Facts:
    def __init__(self, analysis: RegionAnalysis) -> None:
        self.analysis = analysis
        self.region = analysis.region
        self._subjects: dict[Term | None, Subject] = {}
        self._answer = cache(self._find_answer)

    @cached_property
    def source(self) -> Term:
        return source_term(self.analysis, self.region.nests)

    def subject(self, term: Term | None) -> Subject:
        if term not in self._subjects:
            self._subjects[term] = Subject(self.analysis, term or self.source)
        return self._subjects[term]

    def of_source(self, fact: str, *loops: Loop) -> str | None:
        return self.obstacle(Question(fact, None, tuple(map(variable, loops))))

    def obstacle(self, question: Question) -> str | None:
        """Why the fact does not hold, in the user's terms; None if it does."""
        return answer if isinstance(answer := self._answer(question), str) else None

    def results(self, question: Question) -> Rows:
        """The numbers for which it holds. A plain fact that holds has one empty row."""
        answer = self._answer(question)
        return [] if isinstance(answer, str) else [()] if answer is None else answer

    def _find_answer(self, question: Question) -> Rows | str | None:
        signature, find = FACTS[question.fact]
        for variables in product(*(var.members for var in question.variables)):
            if not all(name in self.region.loops for var in variables for name in var.loops):
                return UNEXPLAINED
            # A rule may also ask about a loop that lies around the statement that it has matched.
            subjects = (self.subject(term) for term in (question.subject, None))
            subject = next((x for x in subjects if not signature.needs_subject or x.loops_over(variables[-1])), None)
            answer = UNEXPLAINED if subject is None else find(subject, *variables, *question.numbers)
            if answer is not None:
                return answer
        return None
