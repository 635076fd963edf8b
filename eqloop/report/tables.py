"""Plain tables whose rows never wrap, so that a schedule can be copied or piped to grep."""

from collections.abc import Iterator, Sequence


def table_lines(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Figures are set to the right, and the last column, which is text, to the left."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    for *figures, text in (headings, *rows):
        yield "  " + "  ".join([*map(str.rjust, figures, widths), text])


def cycles_text(cycles: float) -> str:
    return f"{cycles:.0f}" if 1e3 <= cycles < 1e10 else f"{cycles:.4g}"
