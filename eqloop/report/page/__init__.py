"""One HTML page that needs no other file. The user's text reaches it only as JSON, which the script shows as text."""

from __future__ import annotations

import hashlib
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from string import Template

from eqloop.mlir.source import EqloopError
from eqloop.search.variant import Variant

MOST_VARIANTS = 3_000
MOST_CODE_CHARACTERS = 60_000  # of one variant


@dataclass(frozen=True)
class Section:
    """One nest. The mappings are by schedule."""

    function: str
    line: int
    summary: str
    original: Variant
    variants: Sequence[Variant]  # the first is shown when the page opens
    notes: Sequence[str] = ()
    seconds: Mapping[str, float] = field(default_factory=dict)
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    untouched_seconds: float | None = None  # of the function with every nest as it was
    weight: str | None = None  # on the horizontal axis at first, in place of the size
    limits: Mapping[str, float] = field(default_factory=dict)  # by weight


def page_html(file: str, sections: Sequence[Section], remarks: Sequence[str] = ()) -> str:
    if (count := sum(len(section.variants) for section in sections)) > MOST_VARIANTS:
        raise EqloopError(
            f"the page would show {count:,} variants; the limit is {MOST_VARIANTS:,}. Use --limit or --nest"
        )
    data = json.dumps({"file": file, "remarks": list(remarks), "nests": list(map(_nest, sections))})
    layout, style, script = (
        (files(__name__) / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # With no `<` in the data, nothing in it can end its element.
    return Template(layout).substitute(style=style, script=script, digest=digest, data=data.replace("<", "\\u003c"))


def _nest(section: Section) -> dict[str, object]:
    variants = {variant.schedule: variant for variant in (*section.variants, section.original)}
    rows = [
        {
            "schedule": schedule,
            "cost": variant.cost,
            "size": variant.size,
            "terms": variant.terms._asdict(),
            "weights": list(variant.weights.values()),
            "fits": variant.fits,
            "ops": [(name, count, variant.executed_ops[name]) for name, count in sorted(variant.ops.items())],
            "path": variant.critical_path,
            "original": variant is section.original,
            "seconds": section.seconds.get(schedule),
            "labels": list(section.labels.get(schedule, ())),
            "proof": str(variant.proof) if variant.steps else "",
            "code": _code(variant),
        }
        for schedule, variant in variants.items()
    ]
    heading = {"function": section.function, "line": section.line, "summary": section.summary}
    weights = [
        {"name": x, "limit": section.limits.get(x), "first": x == section.weight} for x in section.original.weights
    ]
    return (
        heading
        | {"weights": weights}
        | {"notes": list(section.notes), "untouched": section.untouched_seconds, "variants": rows}
    )


def _code(variant: Variant) -> str:
    if variant.is_too_large:
        return "// This variant is too large to emit."
    if not variant.is_allowed:
        return "// eqloop does not write this variant."
    code = variant.nest_text().replace("\r\n", "\n")
    if len(code) > MOST_CODE_CHARACTERS:
        code = code[:MOST_CODE_CHARACTERS] + "\n// Cut short here. `eqloop opt --schedule` writes all of it."
    margin = code[: len(code) - len(code.lstrip(" \t"))]
    return "\n".join(line.removeprefix(margin) for line in code.split("\n"))
