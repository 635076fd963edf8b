"""`explore --all` against a brute-force enumeration that knows nothing of e-graphs.

A program is a tuple of statements. A statement is "S", or a loop: (the source loops that it runs over, how it counts,
its body). A count is a number times some run-time sizes.
"""

import json
import math
from collections import Counter
from pathlib import Path

import pytest

from tests.commands import anonymous, counting_nest, output, saved, skeleton, trace

LONGEST_FULL_UNROLL = 16


def untouched(loops):
    return ((loops[:1], "whole", untouched(loops[1:])),) if loops else ("S",)


def programs(loops, factors):
    """`loops` holds a name and a count for each loop, outermost first."""
    if not loops:
        return {("S",)}
    found = set()
    for width in range(1, len(loops) + 1):
        band, inner = loops[:width], loops[width:]
        if width > 1 and any(count == 1 for _, count in band):
            break  # joining a loop of one iteration is unrolling it
        for body in programs(inner, factors):
            found.update(forms(band, body, untouched(inner), factors))
    return found


def forms(band, body, plain_body, factors):
    known = math.prod(count for _, count in band if isinstance(count, int))
    is_constant = all(isinstance(count, int) for _, count in band)

    def unrollings(part, multiple_of):
        yield ((band, part, body),)
        for factor in factors:
            if multiple_of % factor == 0:
                is_full = is_constant and factor == multiple_of
                yield body * factor if is_full else ((band, (part, factor), body * factor),)

    if is_constant:
        # Joined loops that are unrolled fully are the same program as each of them unrolled fully.
        yield from (form for form in unrollings("whole", known) if len(band) == 1 or form != body * known)
        if len(band) == 1 and known <= LONGEST_FULL_UNROLL:
            yield body * known
    else:
        yield from unrollings("whole", known)
    for factor in factors:
        if known % factor and (known > factor or not is_constant):
            main = known - known % factor if is_constant else factor
            yield from ((*form, (band, ("rest", main), plain_body)) for form in unrollings(("main", main), main))


def outline(program):
    return "".join("S" if statement == "S" else f"[{outline(statement[2])}]" for statement in program)


@pytest.mark.parametrize(
    ("counts", "factors"),
    [
        ((2, 3, 4), (2, 4, 8)),
        ((3, 3, 2), (2, 4, 8)),
        ((20, 18, 24), (2, 4)),
        ((5, 1, 7), (2, 3)),
        (("n", "m", "p"), (3,)),
        ((6, "m", 3), (2, 3)),
        ((2, "n", 2), (2, 4)),
    ],
    ids=str,
)
def test_explore_lists_exactly_the_programs_that_brute_force_finds(tmp_path, counts, factors):
    source = counting_nest(*counts)
    words = ["--all", "--rules=unroll,cleanup-split,coalesce", "--factors", ",".join(map(str, factors)), "--json"]
    (nest,) = json.loads(output("explore", saved(tmp_path, source), *words, "--emit", tmp_path / "all"))["nests"]
    texts = [Path(variant["file"]).read_text() for variant in nest["variants"]]
    expected = programs(tuple(zip("ijk", counts, strict=True)), factors)

    assert Counter(map(skeleton, texts)) == Counter(map(outline, expected))
    assert nest["complete"] and nest["count"] == len(expected) == len(set(map(anonymous, texts)))
    assert len({variant["schedule"] for variant in nest["variants"]}) == nest["count"]
    for text in texts[:: len(texts) // 5]:
        assert trace(text, 5, 3, 7) == trace(source, 5, 3, 7)
