"""The `longgame` command: arguments in, text out, and no logic."""

import sys

from longgame.cli.commands import app

FAILED, WRONG_CALL = 1, 2


def main() -> None:
    try:
        app(prog_name="longgame")
    except Exception as error:
        # Imported here so that `longgame --help` does not load Pydantic.
        from longgame.core import LonggameError, UsageError
        from longgame.core.text import printable

        if not isinstance(error, LonggameError | OSError):
            raise
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(WRONG_CALL if isinstance(error, UsageError) else FAILED)
