"""Record the scripts' results that ship with the suite: for the sizes named, or for all."""

import sys
import tomllib

from longgame.suite import suite
from longgame.suite.results import SHIPPED
from longgame.suite.sizes import SIZES

for size in sys.argv[1:] or tomllib.loads(SIZES.read_text())["sizes"]:
    suite(["reference", "floor", "random"], size=size).write(SHIPPED / f"{size}.json")
