import pytest

from support.browser import chromium, visiting
from support.models import mock_model
from support.server import serving

MARKUP = '<img src="//elsewhere.invalid/x" onerror="alert(1)"><b>bold</b>'


@pytest.fixture(scope="package")
def markup():
    return MARKUP


@pytest.fixture(scope="package")
def arena(tmp_path_factory):
    """A server without the `hf` extra, and with a listed model that writes markup."""
    folder = tmp_path_factory.mktemp("arena")
    for package in ("peft", "transformers"):
        (folder / f"{package}.py").write_text(f"raise ModuleNotFoundError(name='{package}')")
    with mock_model(lambda _: f"{MARKUP}\nMove: 2") as mock:
        listed = f'[[agents]]\nname = "talker"\ngame = "cards"\nspec = "{mock.spec()}"'
        listed += (
            '\n[[agents]]\nname = "broken"\ngame = "cards"\nspec = "py:support.served:blabber"'
        )
        # A game that one test leaves open must not end, and be the latest episode, during another.
        limits = "limits.review_seconds = 2\nlimits.idle_seconds = 100_000"
        with serving(folder, f"{limits}\n{listed}") as live:
            yield live


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, arena):
    with visiting(browser, arena.url) as opened:
        yield opened
