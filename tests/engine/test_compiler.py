"""What a game of one's own may write still compiles, and Numba is left as it was for others."""

import gc

import numba
import numpy as np
import pytest
from numba import literal_unroll

from vandtia_env.engine.jit import inlined, kernel

pytestmark = pytest.mark.slow

FIELDS = ("low", "high")
PAIR = np.dtype([("low", np.int8), ("high", np.float64)])


@inlined
def doubled(number):
    return 2 * number


@numba.njit
def plainly_compiled(number):
    return doubled(number) + min(number, 1)


@inlined
def all_sorts(pair, numbers):
    calls = 0
    total = 0.0

    def counted(number):
        nonlocal calls
        calls += 1
        return number

    for name in literal_unroll(FIELDS):
        total += pair[name]
    if total < 0:
        raise ValueError("below zero")
    total += counted(plainly_compiled(pair["low"])) + counted(max(numbers)) + numbers.sum()
    return int(total) + calls + max(1, 2.5, pair.low)


@kernel()
def run(pairs, numbers):
    return all_sorts(pairs[0], numbers)


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))


def test_closures_unrolling_errors_and_numbas_own_functions_compile():
    assert run(np.array([(3, 0.5)], PAIR), np.arange(4)) == 19 + 2 + 3
    with pytest.raises(ValueError, match="below zero"):
        run(np.array([(-3, 0.5)], PAIR), np.arange(4))


def test_a_kernel_that_does_not_compile_leaves_numba_as_it_was():
    @kernel()
    def broken(number):
        return min(number, 1) + "one"

    @numba.njit
    def other(numbers):
        return np.convolve(numbers, numbers) + min(len(numbers), 1) + doubled(1)

    usual = numba.types.BaseFunction.get_call_type
    with pytest.raises(numba.TypingError):
        broken(1)
    assert (gc.isenabled(), numba.types.BaseFunction.get_call_type) == (True, usual)
    assert other(np.ones(2)).tolist() == [4, 5, 4]
