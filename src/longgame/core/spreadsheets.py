"""Text that a spreadsheet shows as it is."""

import re

# A spreadsheet takes a cell that begins with anything but a letter for a formula, a number or a
# date if it can. Where it splits at semicolons, a cell begins after each of those too.
_NOT_PLAIN_TEXT = re.compile(r"^(?![^\W\d_])|(?<=;)(?=[\s\"]*[=+\-@])")


def in_spreadsheet(text: str) -> str:
    return _NOT_PLAIN_TEXT.sub("'", " ".join(text.splitlines()))
