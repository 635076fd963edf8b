"""The pool of worker processes."""

from functools import partial
from operator import truediv

import pytest

from eqloop.driver.workers import map_in_workers


def test_results_come_in_order():
    assert list(map_in_workers(partial(partial, pow, 2), 20, jobs=3)) == [2**task for task in range(20)]


def test_an_error_in_a_worker_is_raised_in_the_parent():
    with pytest.raises(ZeroDivisionError):
        list(map_in_workers(partial(partial, truediv, 1), 4, jobs=2))
