"""Which of a nest's variants `explore` shows, and what it has to say about the rest."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from eqloop.mlir.source import EqloopError
from eqloop.search.variant import Variant
from eqloop.search.variants import EXACT_PARETO, Variants, pareto_front, undominated

DEFAULT_LIMIT = 10
MOST_LISTED = 20_000  # of one nest
_MOST_PROVEN = 50  # of a table's rows; any variant that is written is proven first


@dataclass(frozen=True)
class Wanted:
    limit: int | None = DEFAULT_LIMIT  # None for all
    sample_seed: int | None = None  # draw at random, and not from the top
    pareto: bool = False
    front: str | None = None  # a declared weight

    def most(self, variants: Variants) -> int:
        """How many variants may have to be built. Raises if that is out of reach."""
        most = variants.total if self.limit is None else min(self.limit, variants.total)
        if (self.pareto or self.front) and self.sample_seed is None:
            return 0
        if most > MOST_LISTED:
            message = (
                f"cannot list {most:,} variants of this nest; the limit is {MOST_LISTED:,}. "
                "Ask for fewer with --limit or --sample, or narrow the space with --rules or --factors"
            )
            raise EqloopError(message, variants.search.facts.region.place)
        return most


@dataclass(frozen=True)
class Listing:
    variants: Variants
    shown: list[Variant]
    title: str  # how they were picked
    notes: list[str]
    estimates: dict[Variant, int]  # of the sizes that are not counted
    front: str | None = None  # the weight that was asked for

    def size(self, variant: Variant) -> int:
        return self.estimates.get(variant) or variant.size


def list_variants(variants: Variants, wanted: Wanted, exact_sizes: bool = False) -> Listing:
    most = wanted.most(variants)
    variants.search.options.require_weights(filter(None, [wanted.front]))
    if wanted.sample_seed is not None:
        shown = variants.sample(most, wanted.sample_seed)
        is_front = wanted.pareto or wanted.front
        shown = undominated(shown, [wanted.front]) if wanted.front else pareto_front(shown) if is_front else shown
        title = f"{len(shown)} " + ("on the front of a sample" if is_front else "drawn at random")
    elif wanted.front or wanted.pareto:
        front = undominated(variants.front(wanted.front), [wanted.front]) if wanted.front else variants.pareto()
        shown = front[: wanted.limit]
        part = f"{len(shown)} of the " if len(shown) < len(front) else ""
        title = f"{part}{len(front)} on the front of cost against {wanted.front or 'size'}"
    else:
        shown = variants.best(most)
        order = "smallest" if variants.search.options.objective == "size" else "cheapest"
        title = (
            f"all, {order} first" if len(shown) == variants.total else f"the {len(shown)} {order}".replace(" 1 ", " ")
        )
    options, notes = variants.search.options, list(_notes(variants, shown))
    counts = exact_sizes or wanted.pareto or options.objective == "size" or options.max_growth is not None
    estimates = {} if counts else {x: size for x in shown if not x.is_too_large and (size := x.size_estimate)}
    if wanted.pareto and wanted.sample_seed is None and variants.total > EXACT_PARETO:
        notes.append("this is the front of a shortlist, drawn up by estimated sizes; it may miss some variants")
    if estimates:
        notes.append(f"{len(estimates)} of those listed are large, and their sizes are estimates; --emit counts them")
    return Listing(variants, shown, title, notes, estimates, wanted.front)


def _notes(variants: Variants, shown: list[Variant]) -> Iterator[str]:
    options = variants.search.options
    yield from variants.caveats
    for rank, variant in enumerate(shown[:_MOST_PROVEN], 1):
        if variant.proof.status != "proven":
            yield f"number {rank} is {variant.proof}"
    if options.max_growth is not None:
        largest = int(min(options.max_growth * variants.original.size, 2**62))
        yield f"variants of more than {largest} ops are counted, but not listed"
    for name, limit in options.at_most.items():
        yield f"variants with more than {limit:g} {name} are counted, but not listed"
        yield from [] if variants.original.weights[name] else [f"no op in this nest has the weight '{name}'"]
    for loop, key in variants.search.pinned.items():
        yield f"the attribute '{key}' pins {loop}, so `opt` takes no variant that rewrites it or a loop around it"
    if too_large := sum(variant.is_too_large for variant in shown):
        yield f"{too_large} of those listed are too large to emit, and their sizes are estimates"
