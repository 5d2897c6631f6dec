import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]


def longgame(*arguments, typed="", path=(), cwd=None):
    """Run the installed command."""
    return subprocess.run(
        [Path(sys.executable).with_name("longgame"), *map(str, arguments)],
        input=typed,
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [TESTS, *path]))},
    )
