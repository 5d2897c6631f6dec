import pytest

from support.server import serving

LISTED = "".join(
    f'[[agents]]\nname = "{name.lower()}"\ngame = "cards"\nspec = "py:support.served:{name}"\n'
    for name in ("blabber", "gated", "Ledger")
)
PICKY = '[[agents]]\nname = "picky"\ngame = "cards"\nspec = "py:support.served:picky"\n'
JUDGE = """
[[agents]]
name = "gated"
game = "sudden"
spec = "py:support.served:gated"

[[agents]]
name = "justice"
game = "negotiation"
spec = "reference"
seats = ["neutral_arbiter"]
options = { judges = "binding" }
"""


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One server for most tests, with the default limits and database."""
    with serving(tmp_path_factory.mktemp("server"), LISTED + JUDGE) as live:
        yield live


@pytest.fixture(scope="package")
def impatient(tmp_path_factory):
    with serving(
        tmp_path_factory.mktemp("impatient"), "limits.idle_seconds = 2\n" + LISTED + PICKY
    ) as live:
        yield live
