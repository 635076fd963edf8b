"""Whether iterations of a term's loop can run on different threads. Each function gives the obstacle, or None."""

from __future__ import annotations

from eqloop.analysis.hazards import hoisting_obstacle
from eqloop.egraph.forks import sharing_obstacle
from eqloop.egraph.instances import Occurrence
from eqloop.egraph.subject import Subject
from eqloop.egraph.terms import Var, label
from eqloop.egraph.workspaces import shared_arrays


def concurrent(subject: Subject, var: Var) -> str | None:
    for loop, _ in subject.loops_over(var):
        if dependence := subject.dependences.one_carried_by(loop, shared_arrays(subject.analysis, loop)):
            return dependence.describe(label(loop))
        if obstacle := sharing_obstacle(subject.analysis, loop):
            return obstacle
    return None


def staggered(subject: Subject, outer: Var, inner: Var, lag: int) -> str | None:
    """Whether every dependence leads to a later wavefront, if each row is that many iterations behind the last."""
    (rows, _), (columns, _) = subject.loops_over(outer)[0], subject.loops_over(inner)[0]

    def is_not_later(source: Occurrence, sink: Occurrence) -> str:
        row, column = (source.level(loop).counter for loop in (rows, columns))
        return f"{row}b > {row} and {column}b + {lag} * {row}b <= {column} + {lag} * {row}"

    for dependence, source, sink in subject.dependences.links(within_iteration=True):
        if subject.dependences.has_pair(dependence, source, sink, is_not_later):
            return f"{dependence.describe(label(rows))}, and a lag of {lag} would not put that in a later wavefront"
    passed = [(x, y) for y in subject.sources(inner) for x in subject.sources(outer) if x in y.path[:-1]]
    hoisted = (hoisting_obstacle(subject.analysis, x, y, joined=False) for x, y in passed)
    return sharing_obstacle(subject.analysis, rows) or next(filter(None, hoisted), None)
