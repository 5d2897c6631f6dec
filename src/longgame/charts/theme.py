"""The arena's look, for a single chart that a page fits to its width."""

from typing import Any

INK, MUTED, LINE, CARD = "#191724", "#5c5868", "#e6dfd0", "#fffdf8"
COLOURS = ["#4b3bd0", "#d1451f", "#0b7f74", "#b0790a", "#b52a86", "#2a76c4", "#5f7a17", "#6d6a78"]
WIDTH = 520


def themed(chart: Any) -> dict[str, Any]:
    labels = {"labelColor": MUTED, "labelFontSize": 12, "titleColor": MUTED, "titleFontSize": 12}
    config = {
        "font": "Bricolage Grotesque, sans-serif",
        "background": CARD,
        "view": {"stroke": None},
        "axis": {**labels, "titleFontWeight": 500, "gridColor": LINE, "domain": False},
        "axisY": {"ticks": False, "labelPadding": 8},
        "axisX": {"tickColor": LINE, "titlePadding": 8},
        "legend": {**labels, "orient": "top", "title": None},
        "range": {"category": COLOURS},
    }
    spec: dict[str, Any] = chart.to_dict(validate=False)
    fit = {"type": "fit-x", "contains": "padding"}
    return spec | {"config": config, "width": WIDTH, "autosize": fit}
