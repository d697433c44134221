"""Steps that threads share inside a kernel."""

from functools import partial

import numpy as np
import pytest

from nodefold.runtime import kernel, threads
from nodefold.runtime.jit.steps import NONE, finish, run_steps, take


@kernel
def add_up_the_last_group(values, board):
    for _ in range(5):
        step = take(board)
        if step == NONE:
            return False
        group, place = divmod(step, values.shape[1])
        values[group + 1, place] += (values[group].sum() + place) % 1009
        finish(board)
    return True


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_each_step_runs_once_and_sees_the_earlier_groups(workers, monkeypatch):
    monkeypatch.setattr("nodefold.runtime.jit.steps.usable_cores", lambda: 8)
    values = np.zeros((301, 8), np.int64)
    with threads(workers):
        run_steps(partial(add_up_the_last_group, values), 300, 8)
    np.testing.assert_array_equal(values[1:], (values[:-1].sum(1, keepdims=True) + np.arange(8)) % 1009)


def test_an_interruption_in_one_thread_stops_the_others():
    values, calls = np.zeros((10**6, 2), np.int64), iter(range(10**7))

    def work(board):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return add_up_the_last_group(values, board)

    with threads(2), pytest.raises(KeyboardInterrupt):
        run_steps(work, len(values) - 1, 2)
    assert not values[-1].any()
