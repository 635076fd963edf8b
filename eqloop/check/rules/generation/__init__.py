"""Random loop nests that are valid MLIR, with inputs on which most of them are defined."""

from eqloop.check.rules.generation.functions import FUNCTION, Sample, generate
from eqloop.check.rules.generation.tastes import Taste, draw_taste, lean_anywhere

__all__ = ["FUNCTION", "Sample", "Taste", "draw_taste", "generate", "lean_anywhere"]
