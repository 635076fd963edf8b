"""Finds the nests that a schedule file's entries are for, in a source that has since been renamed or edited."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from eqloop.driver.schedule_file import Entry
from eqloop.driver.sites import Site, Sites
from eqloop.egraph.names import LoopName
from eqloop.egraph.terms import Step
from eqloop.loops.model import Loop, Region
from eqloop.mlir.ir import Value
from eqloop.mlir.source import EqloopError
from eqloop.search.schedule import ORIGINAL


def entry_for(site: Site, schedule: str, chunk: int, round_: int) -> Entry:
    region = site.region
    entry = Entry(region.function, site.number, region.nests[0].name, schedule, chunk, round_, len(region.nests))
    return replace(entry, loops=_outline(region.nests), digest=_digest(region.nests[0]))


def _outline(loops: Sequence[Loop]) -> str:
    """Such as `i(j j#2(k))`."""
    inner = ([part for part in loop.body if isinstance(part, Loop)] for loop in loops)
    return " ".join(f"{x.name}({_outline(own)})" if own else x.name for x, own in zip(loops, inner, strict=True))


def _digest(nest: Loop) -> str:
    """Of its ops, how they use each other, and their types. No name, comment or place enters it."""
    numbers: dict[Value, int] = {}
    ops = [
        (
            op.name,
            [
                (numbers.setdefault(x, len(numbers)), re.sub(r"#\w+|\s", "", x.type or ""))
                for x in (*op.operands, *op.results)
            ],
        )
        for op in nest.op.walk()
        if op.size
    ]
    return hashlib.blake2b(ascii(ops).encode(), digest_size=6).hexdigest()


def match_entries(entries: Sequence[Entry], sites: Sites) -> dict[Site, Entry]:
    """By digest, or else by the names of their loops, or else by number. An entry without steps may go unmatched."""
    # Of two entries for one nest, the later counts.
    entries = list({(entry.function, entry.number): entry for entry in entries}.values())
    starts = _by_digest(entries, sites)
    claimed = set(starts.values())
    free = {(site.region.function, site.number): site for site in sites.all if site not in claimed}
    for entry in (entry for entry in entries if entry not in starts):
        own = [site for site in free.values() if site.region.function == entry.function] if entry.loops else []
        named = [site for site in own if _outline(site.region.nests) == entry.loops]
        if (key := (entry.function, named[0].number if len(named) == 1 else entry.number)) in free:
            starts[entry] = free.pop(key)
    matched, taken = dict[Site, Entry](), set[Site]()
    for entry in (entry for entry in entries if entry.schedule != ORIGINAL or entry in starts):
        stale = f"the schedule '{entry.schedule}' is stale"
        nests = sites.all[starts[entry].position :][: entry.nests] if entry in starts else []
        if len(nests) < entry.nests or not taken.isdisjoint(nests) or len({x.region.function for x in nests}) > 1:
            missing = f"@{entry.function}:{entry.number}" + (
                f"-{entry.number + entry.nests - 1}" if entry.nests > 1 else ""
            )
            raise EqloopError(f"{stale}: there is no nest {missing} for it; {sites.listing()}")
        site = sites.joined(nests)
        if entry.schedule != ORIGINAL and (difference := _difference(entry, site.region)):
            raise EqloopError(f"{stale}: {difference}", site.place)
        taken.update(nests if entry.schedule != ORIGINAL else ())
        matched[site] = entry
    return matched


def _by_digest(entries: Sequence[Entry], sites: Sites) -> dict[Entry, Site]:
    """Equal nests pair off in order. The entries of a function that is gone may be for one that has no entries."""
    named, present = {entry.function for entry in entries}, {site.region.function for site in sites.all}
    alike: dict[tuple[str | None, str], list[Site]] = {}
    for site in sites.all if any(entry.digest for entry in entries) else ():
        function = site.region.function if site.region.function in named else None
        alike.setdefault((function, _digest(site.region.nests[0])), []).append(site)
    wanted: dict[tuple[str | None, str], list[Entry]] = {}
    for entry in entries:
        wanted.setdefault((entry.function if entry.function in present else None, entry.digest), []).append(entry)
    found: dict[Entry, Site] = {}
    for key, group in wanted.items():
        by_number = {site.number: site for site in alike.get(key, ())}
        is_in_place = key[0] is not None and all(entry.number in by_number for entry in group)
        found |= (
            {x: by_number[x.number] for x in group}
            if is_in_place
            else dict(zip(group, alike.get(key, ()), strict=False))
        )
    return found


def _names(outline: str) -> list[str]:
    return re.findall(r"[^() ]+", outline)


def _nesting(outline: str) -> str:
    return re.sub(r"[^() ]+", "%", outline)


def _difference(entry: Entry, region: Region) -> str | None:
    first, now = region.nests[0], _outline(region.nests)
    if first.name == entry.loop or (entry.digest == _digest(first) and _nesting(entry.loops) == _nesting(now)):
        return None
    if entry.loops:
        return f"it is for the loops {entry.loops}, and these are {now}"
    return f"it is for a loop %{entry.loop}, and this is {first}"


def renamed(steps: Sequence[Step], entry: Entry, region: Region) -> list[Step]:
    """With the names that the loops have now. In an edited nest that has the same names, they keep them."""
    now = _outline(region.nests)
    if _nesting(entry.loops) != _nesting(now) or (
        entry.digest != _digest(region.nests[0]) and sorted(_names(now)) == sorted(_names(entry.loops))
    ):
        return list(steps)
    names = dict(zip(_names(entry.loops), _names(now), strict=True))

    def rename(part: int | str) -> int | str:
        return str(LoopName.parse(part).renamed(names)) if isinstance(part, str) else part

    return [Step(step.rule, str(rename(step.loop)), tuple(map(rename, step.arguments))) for step in steps]
