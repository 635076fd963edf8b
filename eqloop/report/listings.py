"""The table and the JSON of `eqloop explore`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence

from eqloop.mlir.source import Remark
from eqloop.report.tables import cycles_text, table_lines
from eqloop.search.listing import Listing
from eqloop.search.variant import Variant


def counted(total: int) -> str:
    return f"{total:,} variant{'s' * (total != 1)}"


def listing_lines(listing: Listing) -> Iterator[str]:
    variants, original = listing.variants, listing.variants.original
    yield f"nest in @{variants.function}, line {variants.line}: {counted(variants.total)}; {listing.title}"
    rows = [(str(rank), variant) for rank, variant in enumerate(listing.shown, 1)]
    rows += [("-", original)] * all(variant.steps for variant in listing.shown)
    sizes = {x: f"{'~' * (x in listing.estimates)}{listing.size(x)}" for _, x in rows}
    gains = {x: f"{original.cost / x.cost:.2f}" if x.cost else "-" for _, x in rows}
    cells = [
        (rank, cycles_text(x.cost), gains[x], sizes[x], *(f"{weight:g}" for weight in x.weights.values()), x.schedule)
        for rank, x in rows
    ]
    yield from table_lines(("#", "cost", "speed-up", "size", *original.weights, "schedule"), cells)
    yield from (f"  note: {note}" for note in listing.notes)


def listings_json(listings: Sequence[Listing], remarks: Sequence[Remark], files: Mapping[Variant, str]) -> str:
    def described(variant: Variant, listing: Listing) -> dict[str, object]:
        record = {"schedule": variant.schedule, "cost": variant.cost, "size": listing.size(variant)}
        record["size_is_exact"] = variant not in listing.estimates and not variant.is_too_large
        record |= {"ops": variant.ops, "executed_ops": variant.executed_ops}
        record |= {"critical_path": variant.critical_path, "weights": variant.weights}
        record["proof"] = {"status": variant.proof.status, "reason": variant.proof.reason}
        return record | {"terms": variant.terms._asdict()} | ({"file": files[variant]} if variant in files else {})

    nests = [
        {
            "function": listing.variants.function,
            "line": listing.variants.line,
            "count": listing.variants.total,
            "complete": listing.variants.is_complete,
            "notes": listing.notes,
            "original": described(listing.variants.original, listing),
            "variants": [described(variant, listing) for variant in listing.shown],
        }
        for listing in listings
    ]
    return json.dumps({"nests": nests, "remarks": [str(remark) for remark in remarks]}, indent=2) + "\n"
