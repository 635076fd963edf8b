"""Picks among variants by timing them on this machine."""

from eqloop.tune.engine import tune
from eqloop.tune.records import Candidate, Measurement, Progress, Tuning

__all__ = ["Candidate", "Measurement", "Progress", "Tuning", "tune"]
