"""Footprints, against the lines counted one by one."""

from itertools import product

import pytest

from eqloop.cost.caches import footprint, miss_shares
from eqloop.cost.cycles import bound
from eqloop.cost.target import Cache

ROW, PLANE = 640, 640 * 20
FIRST_LEVEL = Cache(32768, 1, 1, ways=8)


def counted_lines(offsets, width, axes):
    starts = (sum(parts) for parts in product(offsets, *(range(0, stride * n, stride) for stride, n in axes)))
    return len({line for start in starts for line in range(start // 64, (start + width - 1) // 64 + 1)})


@pytest.mark.parametrize(
    ("offsets", "width", "axes"),
    [
        ([0], 4, [(4, 160)]),
        ([0], 4, [(ROW, 50)]),
        ([0], 4, [(4, 160), (ROW, 50)]),
        ([0], 4, [(4, 32), (ROW, 50)]),
        ([0], 4, [(4, 160), (ROW, 50), (ROW, 3)]),
        ([row * ROW + column for row in range(6) for column in (0, 32)], 32, [(64, 2), (6 * ROW, 5)]),
        ([0, ROW, 2 * ROW], 64, [(64, 10), (ROW, 40)]),
        ([PLANE + x for x in (-PLANE, -ROW, 0, ROW, PLANE)], 64, [(64, 10)]),
        ([PLANE + x for x in (-PLANE, -ROW, 0, ROW, PLANE)], 64, [(64, 10), (ROW, 8)]),
    ],
    ids=["row", "column", "whole", "tile", "window", "jammed", "stencil", "3-d row", "3-d rows"],
)
def test_a_footprint_has_the_lines_that_are_touched(offsets, width, axes):
    assert footprint(offsets, width, axes, 64, 64).lines == pytest.approx(counted_lines(offsets, width, axes), rel=0.05)


@pytest.mark.parametrize(("pitch", "share"), [(4096, 1), (4096 + 64, 0)])
@pytest.mark.parametrize("is_jammed", [False, True])
def test_rows_a_power_of_two_long_push_each_other_out(pitch, share, is_jammed):
    offsets, axes = ([row * pitch + x for row in range(16) for x in (0, 16)], []) if is_jammed else ([0], [(pitch, 16)])
    column, row = footprint(offsets, 16, axes, 64, 64), footprint([0], 4, [(4, 100)], 64, 64)
    assert miss_shares([column, row], FIRST_LEVEL, 64) == [share, 0]


def test_the_busiest_resource_sets_the_time():
    assert bound([100, 10], 0.5) == pytest.approx(100, rel=0.01)
    assert bound([100, 100], 0.5) == 150
    assert bound([0, 0], 0.5) == 0
