"""Learning curves: a grid of panels, with a colour for each run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import altair as alt

COLUMNS = 3
PANEL_WIDTH, PANEL_HEIGHT, FIRST_ROW_HEIGHT = 330, 150, 260


@dataclass(frozen=True)
class Point:
    run: str
    x: float
    y: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Panel:
    title: str
    x_title: str
    points: Sequence[Point]


def curves(panels: Sequence[Panel], runs: Sequence[str]) -> dict[str, Any]:
    legend = alt.Legend(
        orient="top", title=None, symbolOpacity=1, labelLimit=400, columns=2 * COLUMNS
    )
    scale = alt.Scale(domain=runs, scheme="tableau10" if len(runs) <= 10 else "tableau20")
    colour = alt.Color("run:N", scale=scale, legend=legend)
    charts = [
        _panel(panel, colour, FIRST_ROW_HEIGHT if index < COLUMNS else PANEL_HEIGHT)
        for index, panel in enumerate(panels)
    ]
    grid = alt.concat(*charts, columns=COLUMNS).configure_axis(gridOpacity=0.4)
    spec: dict[str, Any] = grid.configure_view(stroke=None).to_dict(validate=False)
    return spec


def _panel(panel: Panel, colour: alt.Color, height: int) -> Any:
    has_interval = any(point.low is not None for point in panel.points)
    base = alt.Chart({"values": [asdict(point) for point in panel.points]}).encode(
        x=alt.X("x:Q", title=panel.x_title, axis=alt.Axis(tickCount=6)), color=colour
    )
    # A line through a single point would draw nothing.
    is_sparse = has_interval or len(panel.points) < 3 * len({p.run for p in panel.points})
    layers = [
        base.mark_line(point=is_sparse, strokeWidth=1.5).encode(
            y=alt.Y("y:Q", title=None, scale=alt.Scale(zero=False)),
            tooltip=["run:N", "x:Q", "y:Q"],
        )
    ]
    if has_interval:
        band = base.mark_area(opacity=0.2).encode(y="low:Q", y2="high:Q")
        layers.insert(0, band)
    return alt.layer(*layers, title=panel.title, width=PANEL_WIDTH, height=height)
