import os
import uuid

import pytest
from hypothesis import settings
from xdist.scheduler import LoadFileScheduling

import longgame
from support.cards import Cards
from support.models import SMALL_MODEL
from support.postgres import new_postgres_database
from support.recordings import ABSENT

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.register_profile("long", database=None, deadline=None, max_examples=10_000)
settings.load_profile("seeded")


class ByFileOrBrowser(LoadFileScheduling):
    """The arena's tests stay on one worker, so that they share one server and one browser."""

    def _split_scope(self, nodeid):
        return "arena" if nodeid.startswith("tests/arena/") else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return ByFileOrBrowser(config, log) if config.getvalue("dist") == "loadfile" else None


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Only the recordings may be absent, since nothing can install them."""
    report = yield
    if report.skipped and item.config.getoption("no_skips") and ABSENT not in report.longrepr[2]:
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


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


@pytest.fixture(scope="session")
def small_model():
    """Of a real model."""
    if not os.environ.get("LONGGAME_TEST_MODELS"):
        pytest.skip(f"It downloads {SMALL_MODEL}: run `LONGGAME_TEST_MODELS=1 make test`.")
    from huggingface_hub import snapshot_download

    return snapshot_download(SMALL_MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"])


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/episodes.db"
    else:
        with new_postgres_database() as url:
            yield url


@pytest.fixture(autouse=True)
def unfinished_ladders(tmp_path_factory, monkeypatch):
    """Where a ladder without a folder of its own keeps its episodes, apart for each test."""
    state = tmp_path_factory.getbasetemp() / "state" / uuid.uuid4().hex
    monkeypatch.setenv("XDG_STATE_HOME", str(state))
    return state / "longgame" / "ladders"
