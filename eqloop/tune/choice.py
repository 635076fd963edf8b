"""When a difference in time is large and steady enough to act on.

The incumbent is the first candidate. It loses only to a clear gain, so noise cannot make tuning worse than not tuning.
"""

from collections.abc import Iterable, Mapping, Sequence
from statistics import geometric_mean, median

from eqloop.tune.records import Measurement

_FINALISTS = 4
_FINAL_GAIN = 1.04  # two builds of one text can differ by nearly this much
_UNCONFIRMED_GAIN = 1.07  # the best of many short timings is flattered by luck
TOO_NOISY = 2 * (_FINAL_GAIN - 1)  # a gain that counts is then lost in the noise

Heat = Mapping[Measurement, float]  # seconds, from one interleaved run


def fastest_first(measurements: Iterable[Measurement]) -> list[Measurement]:
    return sorted((entry for entry in measurements if entry.seconds), key=lambda entry: entry.seconds or 0)


def finalists(measurements: Iterable[Measurement], incumbent: Measurement, original: Measurement) -> list[Measurement]:
    challengers = [entry for entry in fastest_first(measurements) if entry is not incumbent]
    return list(dict.fromkeys([incumbent, original, *challengers[:_FINALISTS]]))


def leader(measurements: Iterable[Measurement], incumbent: Measurement) -> Measurement:
    """The best so far, ahead of the final."""
    to_beat = (incumbent.seconds or 0) / _UNCONFIRMED_GAIN
    return next((entry for entry in fastest_first(measurements) if (entry.seconds or 0) < to_beat), incumbent)


def noise(heats: Sequence[Heat], incumbent: Measurement) -> float:
    """How far the typical ratio between two variants moved from one heat to another, as a share."""
    ratios = [[heat[entry] / heat[incumbent] for heat in heats] for entry in heats[0] if entry is not incumbent]
    return median(max(each) / min(each) - 1 for each in ratios)


def winner(heats: Sequence[Heat], incumbent: Measurement) -> Measurement:
    """The fastest of those that beat the incumbent in every heat, and clearly on the whole."""
    best, best_gain = incumbent, _FINAL_GAIN
    for entry in heats[0]:
        gains = [heat[incumbent] / heat[entry] for heat in heats]
        if min(gains) > 1 and geometric_mean(gains) > best_gain:
            best, best_gain = entry, geometric_mean(gains)
    return best
