"""One figure of some training runs, with what lies behind each mark on hover."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import altair as alt

from longgame.charts.theme import COLOURS, MUTED, themed

HEIGHT = 230

Row = dict[str, Any]
"""It holds `run`, `x` and `y`, and whatever else should show on hover."""


@dataclass
class Figure:
    title: str = ""
    line: list[Row] = field(default_factory=list)
    """With `low` and `high`, it has a band."""
    dots: list[Row] = field(default_factory=list)
    events: list[Row] = field(default_factory=list)
    """Each has a `label` in place of `y`."""


def live_chart(figure: Figure, runs: Sequence[str], x_title: str) -> dict[str, Any]:
    legend = alt.Legend(symbolOpacity=1, columns=2, labelLimit=160) if len(runs) > 1 else None
    colour = alt.Color("run:N", scale=alt.Scale(domain=runs, range=COLOURS), legend=legend)
    ticks = alt.Axis(tickCount=5, tickMinStep=1, format="~s", grid=False)
    x = alt.X("x:Q", title=x_title, scale=alt.Scale(zero=False), axis=ticks)
    y = alt.Y("y:Q", title=None, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=5))

    def layer(name: str, rows: list[Row]) -> alt.Chart:
        titles = {"x": x_title, "y": figure.title}
        keys = dict.fromkeys(key for row in rows for key in row)
        tips = [alt.Tooltip(field=key, type="nominal", title=titles.get(key, key)) for key in keys]
        return alt.Chart({"name": name}).encode(x=x, color=colour, tooltip=tips)

    line, events = layer("line", figure.line), layer("events", figure.events)
    has_band = any("low" in row for row in figure.line)
    layers = [line.mark_line(strokeWidth=2).encode(y=y, tooltip=alt.value(None))]
    # A line's own points are there to be hovered over, and show only where they are few.
    is_sparse = has_band or len(figure.line) < 12 * len(runs)
    layers.append(line.mark_circle(size=45, opacity=int(is_sparse)).encode(y=y))
    if has_band:
        reach = line.encode(y="low:Q", y2="high:Q", tooltip=alt.value(None))
        layers[:0] = [reach.mark_area(opacity=0.14), reach.mark_rule(opacity=0.4)]
    if figure.dots:
        layers.insert(0, layer("dots", figure.dots).mark_circle(size=22, opacity=0.25).encode(y=y))
    if figure.events:
        label = events.mark_text(angle=90, align="left", dx=2, dy=-8, y=0, fontSize=11)
        layers += [
            events.mark_rule(strokeDash=[3, 4]),
            label.encode(text="label:N", color=alt.value(MUTED)),
        ]
    # The rows go around Altair, which would check each of them against its schema.
    datasets = {"line": figure.line, "dots": figure.dots, "events": figure.events}
    return themed(alt.layer(*layers, height=HEIGHT)) | {"datasets": datasets}
