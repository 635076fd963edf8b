"""The text of `eqloop explain`."""

from __future__ import annotations

from collections.abc import Iterator

from eqloop.cost.cycles import Cost
from eqloop.driver.explanation import Explanation
from eqloop.report.tables import cycles_text


def explanation_lines(found: Explanation) -> Iterator[str]:
    original, chosen = found.original, found.chosen
    yield f"nest in @{found.function}, line {found.line}"
    yield f"  chosen:     {chosen.schedule}"
    if chosen.steps:
        yield f"  proof:      {chosen.proof}"
    if found.runner_up is not None:
        yield f"  runner-up:  {found.runner_up.schedule} (cost {cycles_text(found.runner_up.counted.total)})"
    else:
        yield "  runner-up:  none that could be chosen"
    for phase, stop in enumerate(found.stops, 1):
        yield f"  search {phase}:   {stop}"
    yield from (f"  remark:     {remark}" for remark in found.remarks)
    yield ""
    yield f"  {'cost in cycles':<16}{'before':>12}{'after':>12}"
    rows = [*zip(Cost._fields, original.counted, chosen.counted, strict=True)]
    rows.append(("total", original.counted.total, chosen.counted.total))
    for name, before, after in rows:
        yield f"  {name.replace('_', ' '):<16}{cycles_text(before):>12}{cycles_text(after):>12}"
    yield f"  {'size in ops':<16}{original.size:>12}{chosen.size:>12}"
    for (name, line), outcomes in found.loops.items():
        yield ""
        yield f"  loop %{name}, line {line}"
        yield from (f"    {outcome.rule:<16} {outcome.status:<8} {outcome.detail}" for outcome in outcomes)
