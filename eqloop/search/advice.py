"""What a user could tell eqloop that would let it do more with a region."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

from eqloop.analysis.aliasing import Apart
from eqloop.analysis.calls import how_to_declare
from eqloop.analysis.region_analysis import RegionAnalysis


def advice_for(analysis: RegionAnalysis) -> str | None:
    region, accesses = analysis.region, analysis.effects.all()
    for op in analysis.effects.unknown.values():
        if how := how_to_declare(op, region.module):
            return f"'{op.name}' at line {region.line_of(op)} may do anything{how}"
    checking = replace(analysis.aliasing, may_check=True)
    written, touched = ({x.base: None for x in accesses if x.writes or not only} for only in (True, False))
    for first, second in product(written, touched) if analysis.portable else ():
        if checking.apart(first, second) is Apart.CHECKED:
            return f"{first.name} and {second.name} may overlap, which this target cannot test; see --assume-no-alias"
    return None
