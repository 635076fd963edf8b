"""Splits a file into the chunks that `--split-input-file` takes one at a time."""

from __future__ import annotations

import re

from eqloop.mlir.source import Source

DEFAULT_MARKER = "// -----"


def split_chunks(source: Source, marker: str) -> tuple[list[Source], list[str]]:
    """The chunks, and the text that follows each up to the next. As in mlir-opt, a marker counts anywhere in a line."""
    pattern = re.escape(marker)
    if marker.lstrip().startswith("//"):
        # The rest of its line is a comment. A longer rule, such as `// --------`, is only a comment.
        pattern += rf"(?!{re.escape(marker[-1])})[^\r\n]*"
    matches = list(re.finditer(pattern, source.text))
    starts, ends = [0, *(match.end() for match in matches)], [*(match.start() for match in matches), len(source.text)]
    spans = zip(starts, ends, strict=True)
    chunks = [Source(source.text[start:end], source.name, source.line(start)) for start, end in spans]
    return chunks, [*(match[0] for match in matches), ""]
