"""What the HTML page shows of an exploration, and of a tuning."""

from __future__ import annotations

from collections import defaultdict

from eqloop.report.listings import counted
from eqloop.report.page import Section
from eqloop.report.tunings import FAULTS, duration, tuning_summary
from eqloop.search.listing import Listing
from eqloop.tune import Tuned

_CONTEXT = 60  # variants drawn at random, to show the lie of the whole space


def listing_section(listing: Listing, with_sample: bool) -> Section:
    variants = listing.variants
    limits = variants.search.options.at_most
    fronts = [*variants.pareto(), *(x for weight in variants.original.weights for x in variants.front(weight))]
    shown = [*listing.shown, *fronts, *(variants.sample(_CONTEXT) if with_sample else ())]
    distinct = list({variant.schedule: variant for variant in shown}.values())
    picked = f"{listing.title}, with {'the front for each axis' if variants.original.weights else 'the front'}"
    picked += " and a random sample" if with_sample else ""
    summary = f"{counted(variants.total)}; showing {'all' if len(distinct) == variants.total else picked}"
    notes = list(dict.fromkeys([*listing.notes, *variants.caveats]))
    weight = listing.front or next(iter(limits), None)
    return Section(
        variants.function, variants.line, summary, variants.original, distinct, notes, weight=weight, limits=limits
    )


def tuning_sections(tuned: Tuned) -> list[Section]:
    notes = [
        f"each time is of all of @{tuned.function}, in the fastest file that had this nest in that form; "
        f"speed-ups are over the untouched function, which took {duration(tuned.tuning.original.seconds)}"
    ]
    sections = []
    for nest in tuned.nests:
        labels: dict[str, list[str]] = defaultdict(list)
        labels[nest.kept.schedule].append("kept")
        labels[nest.by_opt.schedule].append("opt's choice")
        for variant, entry in nest.tried:
            labels[variant.schedule] += [FAULTS[entry.status]] if entry.status != "ok" else []
        sections.append(
            Section(
                nest.function,
                nest.line,
                tuning_summary(tuned),
                nest.original,
                [nest.kept, *(variant for variant, _ in nest.tried)],
                notes * (len(tuned.nests) > 1),
                {variant.schedule: entry.seconds for variant, entry in nest.tried if entry.seconds},
                labels,
                tuned.tuning.original.seconds,
            )
        )
    return sections
