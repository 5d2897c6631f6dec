import pytest

from longgame.loot_learning.networks.base import single_threaded


@pytest.fixture(autouse=True)
def _off_the_thread_pool():
    with single_threaded():
        yield
