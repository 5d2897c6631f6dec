import gc
import os
import sys
import uuid
from collections import Counter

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

FIXTURE_MARKERS = {"small_model": "model", "browser": "browser"}


def group_of(nodeid):
    """What stays on one worker: a file, or the arena's tests, which share a server and browser."""
    return "arena" if nodeid.startswith("tests/arena/") else nodeid.partition("::")[0]


class ByFileOrBrowser(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return group_of(nodeid)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Groups with long tests go first, so that no worker is left with one at the end."""
    long_tests = Counter()
    for item in items:
        for fixture in FIXTURE_MARKERS.keys() & item.fixturenames:
            item.add_marker(FIXTURE_MARKERS[fixture])
        if any(map(item.get_closest_marker, ("slow", "model", "browser"))):
            long_tests[group_of(item.nodeid)] += 1
    yield
    items.sort(key=lambda item: -long_tests[group_of(item.nodeid)])


def pytest_collection_finish():
    """Collecting imports PyTorch and more, which each full garbage collection would then walk."""
    gc.freeze()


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


def clear_the_games_caches():
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("longgame.games.") else ():
            if hasattr(value, "cache_clear"):
                value.cache_clear()


@pytest.fixture
def patch_rules():
    """A `monkeypatch` for a game's rules, from which it caches prompts and tables."""
    clear_the_games_caches()
    with pytest.MonkeyPatch.context() as patch:
        yield patch
    clear_the_games_caches()


@pytest.fixture(scope="session")
def small_model():
    """The folder of a real model. Tests that need no real weights use `support.networks`."""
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
