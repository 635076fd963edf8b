"""Random loop nests that are valid MLIR, with inputs on which most of them are defined."""

from eqloop.check.rules.generation.functions import FUNCTION, Sample, generate
from eqloop.check.rules.generation.profiles import LEANINGS, draw_profile

__all__ = ["FUNCTION", "LEANINGS", "Sample", "draw_profile", "generate"]
