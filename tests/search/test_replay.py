"""Whatever a search finds, its schedule alone must lead to the same text."""

import pytest

from benchmarks.suite import load_kernels
from eqloop import Options, explore, optimize

OPTIONS = Options(target="avx512")


@pytest.mark.parametrize("name", ["covariance", "weighted-rows", "symm", "layer-norm", "max-pool", "lu", "fdtd"])
def test_every_listed_variant_replays_from_its_schedule(name):
    (kernel,) = load_kernels([name])
    for position, variants in enumerate(explore(kernel.source, OPTIONS), 1):
        for variant in [*variants.best(3), *variants.sample(5, seed=position)]:
            replayed = optimize(kernel.source, OPTIONS, schedule=variant.schedule, nest=str(position))
            assert replayed.text == variant.text(), variant.schedule


def test_the_front_of_a_cut_loop_is_not_cut_again():
    """It once could be, where a step that both could take had merged it with a loop that was still open."""
    (kernel,) = load_kernels(["covariance"])
    for variant in explore(kernel.source, OPTIONS, nest="3")[0].sample(300, seed=0):
        cut = [step.loop for step in variant.steps if step.rule == "fission"]
        assert len(cut) == len(set(cut)), variant.schedule
