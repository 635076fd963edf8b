"""What goes into tuning, and what comes out."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal["ok", "unbuilt", "wrong", "crash", "timeout"]
Stage = Literal["preparing", "building", "timing", "final"]
Stop = Literal["exhausted", "budget", "interrupted"]


@dataclass(frozen=True)
class Candidate:
    label: str
    text: str = field(repr=False)  # a complete MLIR file


@dataclass(eq=False)
class Measurement:
    candidate: Candidate
    status: Status = "ok"
    detail: str = ""  # what went wrong
    seconds: float | None = None  # for one call; None if it was never timed
    finalist: bool = False  # its time comes from the final, and so is steadier


@dataclass(frozen=True)
class Progress:
    stage: Stage
    elapsed: float
    budget: float
    measurements: tuple[Measurement, ...]
    original: Measurement
    best: Measurement


@dataclass(frozen=True)
class Tuning:
    winner: Measurement  # `original` itself if that is fastest, or if no candidate passed its check
    original: Measurement
    measurements: tuple[Measurement, ...]  # in the candidates' order, without repeated texts
    stop: Stop
    noise: float | None = None  # the share by which ratios of times moved between the heats of the final

    @property
    def speedup(self) -> float | None:
        """The winner's, over the original."""
        before, after = self.original.seconds, self.winner.seconds
        return before / after if before and after else None
