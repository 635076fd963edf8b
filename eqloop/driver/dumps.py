"""The e-graph that `explore` searches, for other tools: as an egglog program, and as the visualizer's JSON."""

from __future__ import annotations

from itertools import groupby

from eqloop.driver.variants import Variants
from eqloop.search.egraph import engine_for


def egg_program(variants: Variants) -> str:
    """The rules, the nest, its facts and the steps on offer. It needs no other file."""
    search, rulebook = variants.search, variants.search.options.rulebook
    lines = [f"; The nest in function {variants.function!r}, line {variants.line}, as eqloop searches it."]
    for file, commands in groupby(rulebook.commands, lambda command: command.place.file):
        lines += ["", f"; From {file!r}", *(command.text for command in commands)]
    lines += ["", "; The nest, what is known of it, and the steps on offer"]
    lines += engine_for(rulebook).nest_program(search.facts, search.exploration_offers())
    return "\n".join([*lines, "", f"(run {variants.saturation.rounds})", "(print-size)", ""])


def egraph_json(variants: Variants) -> str:
    search, engine = variants.search, engine_for(variants.search.options.rulebook)
    with engine.saturated(search.facts, search.exploration_offers(), search.options.node_limit):
        serialized = engine.graph.serialize([])
        # Otherwise every use of a number or a name is an edge to one shared node.
        serialized.split_classes(engine.graph, set())
        serialized.inline_leaves()
        return serialized.to_json() + "\n"
