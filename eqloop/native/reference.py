"""What the original computes, for holding variants against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from eqloop.mlir.source import EqloopError
from eqloop.native.arguments import Arguments, make_arguments
from eqloop.native.compare import difference
from eqloop.native.execute import Failure, Result, run
from eqloop.native.signature import Signature

_OVERLAP = 5  # elements: inside one vector, and no multiple of a usual unroll factor
_SLOWEST, _LEAST_LIMIT = 20, 1.0


@dataclass(frozen=True)
class Reference:
    """The original's results with its arrays apart and, where that is defined, overlapping."""

    arguments: Arguments
    result: Result
    overlapping: tuple[Arguments, Result] | None

    @property
    def limit(self) -> float:
        """Seconds after which a variant's call counts as hung."""
        results = [self.result, self.overlapping[1]] if self.overlapping else [self.result]
        return max(_LEAST_LIMIT, _SLOWEST * max(result.seconds for result in results))

    def fault(self, library: Path, *, limit: float | None = None, tolerance: float | None = None) -> Failure | None:
        """How the library departs from the original, if it does."""
        cases = {"": (self.arguments, self.result), "with overlapping arguments, ": self.overlapping}
        for context, case in cases.items():
            if case is None:
                continue
            arguments, expected = case
            actual = run(library, arguments, limit=self.limit if limit is None else limit)
            if isinstance(actual, Failure):
                return Failure(actual.kind, context + actual.detail)
            if found := difference(arguments, expected, actual, tolerance=tolerance):
                return Failure("wrong", context + found)
        return None


def make_reference(
    original: Path,
    signature: Signature,
    shapes: Mapping[str, Sequence[int]] | None = None,
    scalars: Mapping[str, int | float] | None = None,
    *,
    overlap: bool = True,
    limit: float = 60,
) -> Reference:
    arguments = make_arguments(signature, shapes, scalars)
    result = run(original, arguments, limit=limit)
    if isinstance(result, Failure):
        raise EqloopError(f"the original @{signature.function} {result.detail}; check the sizes and scalars given")
    reference = Reference(arguments, result, None)
    if not (overlap and signature.may_overlap):
        return reference
    joined = make_arguments(signature, shapes, scalars, overlap=_OVERLAP)
    if len(joined.segments) == len(arguments.segments):
        return reference
    # Overlap can turn an index or a divisor into one that the original itself does not survive.
    outcome = run(original, joined, limit=min(limit, reference.limit))
    return reference if isinstance(outcome, Failure) else Reference(arguments, result, (joined, outcome))
