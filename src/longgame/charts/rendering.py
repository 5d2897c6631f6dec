"""A Vega-Lite spec as a file's bytes. Nothing is fetched."""

from typing import Any

import vl_convert

PNG_SCALE = 1.5


def render(spec: dict[str, Any], suffix: str) -> bytes:
    """As `.png` or `.svg`."""
    if suffix == ".svg":
        return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()
    return vl_convert.vegalite_to_png(spec, scale=PNG_SCALE, allowed_base_urls=[])
