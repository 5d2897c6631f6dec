import pytest
from hypothesis import settings

import longgame
from support.cards import Cards

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def heist():
    return longgame.make("heist")


@pytest.fixture(scope="session")
def loot():
    return longgame.make("loot-survivor")


@pytest.fixture(scope="session")
def cards():
    return Cards()


@pytest.fixture(scope="session")
def negotiation():
    return longgame.make("negotiation")


@pytest.fixture(scope="session")
def ad_fraud():
    return longgame.make("ad-fraud")
