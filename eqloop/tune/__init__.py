"""Picks among variants by timing them on this machine."""

from eqloop.tune.engine import tune
from eqloop.tune.function import Tuned, tune_function
from eqloop.tune.records import Candidate, Measurement, Progress, Tuning

__all__ = ["Candidate", "Measurement", "Progress", "Tuned", "Tuning", "tune", "tune_function"]
