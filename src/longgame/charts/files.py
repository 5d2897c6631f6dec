"""Telling a chart that `render` drew from any other picture. It needs no extra."""

from longgame.core.files import FileKind

# The renderer writes RGBA at 72 pixels an inch and no other chunk before the pixels, where cameras,
# editors and plotting libraries leave their names or a colour profile.
_PNG = rb"\x89PNG.{8}IHDR.{8}\x08\x06.{11}pHYs\x00\x00\x0b\x13.{13}IDAT"
_SVG = rb'<svg [^>]*class="marks"'

CHART = FileKind.starting_with("a chart that Longgame drew", _PNG + b"|" + _SVG)
