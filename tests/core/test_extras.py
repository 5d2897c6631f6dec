import importlib

import pytest

from longgame.core import LonggameError
from longgame.core.extras import needing_extra


def test_a_missing_extra_gives_the_line_that_installs_it():
    wanted = r"needs no_such_package.*pip install 'longgame\[train\]'"
    with pytest.raises(LonggameError, match=wanted), needing_extra("train"):
        importlib.import_module("no_such_package.part")


def test_a_fault_of_our_own_is_not_blamed_on_an_extra():
    with pytest.raises(ModuleNotFoundError), needing_extra("train"):
        importlib.import_module("longgame.no_such_part")
