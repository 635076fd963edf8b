"""Which of a nest's variants `explore` shows, and what it has to say about the rest."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from eqloop.mlir.source import EqloopError
from eqloop.search.variants import Variant, Variants, pareto_front

DEFAULT_LIMIT = 10
MOST_LISTED = 20_000  # of one nest
_MOST_PROVEN = 50  # of a table's rows; any variant that is written is proven first


@dataclass(frozen=True)
class Wanted:
    limit: int | None = DEFAULT_LIMIT  # None for all
    sample_seed: int | None = None  # draw at random, and not from the top
    pareto: bool = False

    def most(self, variants: Variants) -> int:
        """How many variants may have to be built. Raises if that is out of reach."""
        most = variants.total if self.limit is None else min(self.limit, variants.total)
        if self.pareto and self.sample_seed is None:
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

    def size(self, variant: Variant) -> int:
        return self.estimates.get(variant) or variant.size


def list_variants(variants: Variants, wanted: Wanted, exact_sizes: bool = False) -> Listing:
    most = wanted.most(variants)
    if wanted.sample_seed is not None:
        shown = variants.sample(most, wanted.sample_seed)
        shown = pareto_front(shown) if wanted.pareto else shown
        title = f"{len(shown)} " + ("on the front of a sample" if wanted.pareto else "drawn at random")
    elif wanted.pareto:
        shown = variants.pareto()[: wanted.limit]
        title = f"{len(shown)} on the front of cost against size"
    else:
        shown = variants.best(most)
        order = "smallest" if variants.search.options.objective == "size" else "cheapest"
        title = (
            f"all, {order} first" if len(shown) == variants.total else f"the {len(shown)} {order}".replace(" 1 ", " ")
        )
    options, notes = variants.search.options, list(_notes(variants, shown))
    counts = exact_sizes or wanted.pareto or options.objective == "size" or options.max_growth is not None
    estimates = {} if counts else {x: size for x in shown if not x.is_too_large and (size := x.size_estimate)}
    if estimates:
        notes.append(f"{len(estimates)} of those listed are large, and their sizes are estimates; --emit counts them")
    return Listing(variants, shown, title, notes, estimates)


def _notes(variants: Variants, shown: list[Variant]) -> Iterator[str]:
    options = variants.search.options
    if not variants.saturation.saturated:
        yield f"the search {variants.saturation.stop_reason}, so there are more variants; raise --node-limit"
    if variants.search.is_limited:
        complete = [name for name, stages in options.rulebook.stages.items() if "complete" in stages]
        yield f"the space is limited to promising steps; it is complete with --rules {','.join(complete)}"
    for rank, variant in enumerate(shown[:_MOST_PROVEN], 1):
        if variant.proof.status != "proven":
            yield f"number {rank} is {variant.proof}"
    if options.max_growth is not None:
        largest = int(min(options.max_growth * variants.original.size, 2**62))
        yield f"variants of more than {largest} ops are counted, but not listed"
    if too_large := sum(variant.is_too_large for variant in shown):
        yield f"{too_large} of those listed are too large to emit, and their sizes are estimates"
