"""The names of the files that `explore --emit` writes, and the limits on them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from eqloop.mlir.source import EqloopError, Source
from eqloop.search.listing import Listing
from eqloop.search.variant import Variant

MOST_FILES = 10_000
MOST_BYTES = 1 << 30
_BYTES_PER_OP = 80


def check_file_count(count: int) -> None:
    if count > MOST_FILES:
        raise EqloopError(f"--emit would write {count:,} files; the limit is {MOST_FILES:,}. Use --limit or --nest")


def variant_files(listings: Sequence[Listing], source: Source, folder: str) -> dict[Variant, str]:
    """Such as `matmul.nest1.03.mlir`, for the third row of the first table."""
    stem = Path(source.name).stem.strip("<>")
    files = {
        variant: str(Path(folder, f"{stem}.nest{number}.{rank:0{len(str(len(listing.shown)))}}.mlir"))
        for number, listing in enumerate(listings, 1)
        for rank, variant in enumerate(listing.shown, 1)
        if not variant.is_too_large and variant.is_allowed
    }
    check_file_count(len(files))
    if (size := sum(len(source.text) + _BYTES_PER_OP * variant.size for variant in files)) > MOST_BYTES:
        raise EqloopError(f"--emit would write about {size >> 20:,} MiB; the limit is {MOST_BYTES >> 20:,} MiB")
    return files
