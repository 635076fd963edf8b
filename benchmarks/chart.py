"""A bar chart of speed-ups."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

_COLOURS = ("#0072b2", "#e69f00", "#999999")
_ROW_FILL = 0.8


def write_chart(path: Path, speedups: Mapping[str, Mapping[str, float]]) -> None:
    """One group of bars for each row, in order. Bars start from 1 on a log scale, so a slowdown points left."""
    series = list(dict.fromkeys(name for row in speedups.values() for name in row))
    figure = Figure(figsize=(8, 1.3 + len(speedups) * (0.12 + 0.12 * len(series))), layout="constrained")
    axes, thickness = figure.subplots(), _ROW_FILL / len(series)
    for rank, (name, colour) in enumerate(zip(series, _COLOURS, strict=False)):
        values = {place: row[name] for place, row in enumerate(speedups.values()) if name in row}
        places = [place + (rank + 0.5) * thickness - _ROW_FILL / 2 for place in values]
        bars = axes.barh(places, [value - 1 for value in values.values()], thickness, 1, label=name, color=colour)
        axes.bar_label(bars, [f"{value:.2f}" for value in values.values()], padding=2, fontsize=7)
    everything = [1, *(value for row in speedups.values() for value in row.values())]
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(everything) / 1.3, max(everything) * 1.3)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("speed-up over the untouched kernel")
    axes.set_yticks(range(len(speedups)), list(speedups), parse_math=False)
    axes.set_ylim(len(speedups) - 0.5, -0.5)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(series), frameon=False)
    # Without a date or random ids, the same figures give the same file.
    with rc_context({"svg.hashsalt": "eqloop"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
