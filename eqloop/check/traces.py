"""Compares the events of two runs. Those of a parallel loop of BEFORE may interleave in any way."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby

from eqloop.check.interpreter import Event, Outcome

_Key = tuple[str, ...]


def trace_difference(before: Outcome, after: Outcome) -> tuple[str, bool] | None:
    """The first difference in words, and whether it is certain."""
    if not before.events and not after.events:
        return None
    exact = _difference(before, after, lambda event: (event.name, event.operands, event.spelling))
    if exact is None:
        return None
    if loose := _difference(before, after, lambda event: (event.name, event.operands)):
        return loose, True
    # A tool may print an op in another way, and only its dialect knows whether that means the same.
    spellings = {event.spelling for event in before.events}
    changed = next((event for event in after.events if event.spelling not in spellings), None)
    if changed is None:
        return exact, True
    return f"the unknown op at {after.program.module.place(changed.op)} is written differently in BEFORE", False


def _shown(outcome: Outcome, event: Event) -> str:
    return f"{event.name}({event.operands}) at {outcome.program.module.place(event.op)}"


def _difference(before: Outcome, after: Outcome, key: Callable[[Event], _Key]) -> str | None:
    start = 0
    # A group is one event in sequence, or all those of one outermost parallel loop.
    for _, members in groupby(before.events, lambda event: event.strand[0][0] if event.strand else object()):
        wanted = list(members)
        got = after.events[start : start + len(wanted)]
        if message := _group_difference(before, after, wanted, got, key):
            return f"event {start + 1}: {message}" if len(wanted) == 1 else f"in a parallel loop: {message}"
        if start and got and _concurrent(after.events[start - 1], got[0]):
            return f"{_shown(after, got[0])} is in sequence in BEFORE, but in parallel with the event before in AFTER"
        start += len(wanted)
    if start < len(after.events):
        return f"event {start + 1}: BEFORE has no more, but AFTER has {_shown(after, after.events[start])}"
    return None


def _concurrent(first: Event, second: Event) -> bool:
    return any(a[0] == b[0] and a[1] != b[1] for a, b in zip(first.strand, second.strand, strict=False))


def _group_difference(
    before: Outcome, after: Outcome, wanted: list[Event], got: list[Event], key: Callable[[Event], _Key]
) -> str | None:
    if list(map(key, wanted)) == list(map(key, got)):
        return None
    counts = Counter(map(key, wanted))
    counts.subtract(map(key, got))
    if missing := next((event for event in wanted if counts[key(event)] > 0), None):
        extra = next((_shown(after, event) for event in got if counts[key(event)] < 0), "no more")
        return f"BEFORE has {_shown(before, missing)}, but AFTER has {extra}"
    places: dict[_Key, list[int]] = defaultdict(list)
    for position, event in enumerate(got):
        places[key(event)].append(position)
    early = _follow(wanted, 0, -1, lambda event: places[key(event)])
    return f"{_shown(before, early)} comes too early in AFTER" if isinstance(early, Event) else None


def _follow(events: Sequence[Event], depth: int, reached: int, places: Callable[[Event], list[int]]) -> int | Event:
    """Finds the events of each iteration in their own order. Gives the last place needed, or an event without one."""
    for loop, members in groupby(events, lambda event: event.strand[depth][0] if depth < len(event.strand) else None):
        if loop is None:
            for event in members:
                candidates = places(event)
                if candidates[-1] <= reached:
                    return event
                reached = candidates[bisect_right(candidates, reached)]
            continue
        start = reached
        for _, iteration in groupby(members, lambda event: event.strand[depth]):
            end = _follow(list(iteration), depth + 1, start, places)
            if isinstance(end, Event):
                return end
            reached = max(reached, end)
    return reached
