"""The e-graph that `explore` searches, for other tools: as an egglog program, and as the visualizer's JSON."""

from __future__ import annotations

from itertools import groupby

from eqloop.egraph.engine import engine_for
from eqloop.egraph.readback import Tables
from eqloop.egraph.spelling import root_program
from eqloop.search.variants import Variants


def egg_program(variants: Variants) -> str:
    """The rules, the nest, its facts and the steps on offer. It needs no other file."""
    search, rulebook = variants.search, variants.search.options.rulebook
    lines = [f"; The nest in function {variants.function!r}, line {variants.line}, as eqloop searches it."]
    engine, agenda = engine_for(rulebook), search.exploration_agenda
    for file, commands in groupby(engine.program(), lambda command: command[0].place.file):
        lines += ["", f"; From {file!r}", *(form for _, form, _ in commands)]
    lines += [
        "",
        "; The nest, and what is to be tried",
        *root_program(search.facts.analysis, search.facts.source),
        *agenda.program(rulebook),
    ]
    with engine.saturated(search.facts, agenda, search.options.node_limit):
        tables = Tables(engine.graph)
        answers = sorted(f"(Answer {' '.join(map(tables.spelled, row))})" for row in tables.rows("Answer"))
    lines += ["", "; eqloop's answers to the questions that the rules raise", *answers]
    return "\n".join([*lines, "", f"(run {variants.saturation.rounds})", "(print-size)", ""])


def egraph_json(variants: Variants) -> str:
    search, engine = variants.search, engine_for(variants.search.options.rulebook)
    with engine.saturated(search.facts, search.exploration_agenda, search.options.node_limit):
        serialized = engine.graph.serialize([])
        # Otherwise every use of a number or a name is an edge to one shared node.
        serialized.split_classes(engine.graph, set())
        serialized.inline_leaves()
        return serialized.to_json() + "\n"
