"""The plots of one language-model run: curves with its events marked, bars, and a heatmap."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from longgame.charts.curves import Point
from longgame.core.episode import Json

WIDTH, HEIGHT, COLUMNS = 440, 230, 2
_LEGEND = alt.Legend(orient="bottom", title=None, symbolOpacity=1, labelLimit=300, columns=3)


def lines(title: str, points: Sequence[Point], events: Mapping[float, str], note: str = "") -> Any:
    """A line for each `run` among the points. Those with intervals are drawn as marks with bars."""
    names = list(dict.fromkeys(point.run for point in points))
    colour = alt.Color(
        "run:N", scale=alt.Scale(domain=names), legend=_LEGEND if names[1:] else None
    )
    x = alt.X(
        "x:Q", title="step", scale=alt.Scale(zero=False, nice=False), axis=alt.Axis(tickCount=6)
    )
    y = alt.Y("y:Q", title=None, scale=alt.Scale(zero=False))

    def chart(rows: Sequence[Json]) -> Any:
        return alt.Chart({"values": rows}).encode(x=x)

    plain = [vars(point) for point in points if point.low is None]
    ranged = chart([vars(point) for point in points if point.low is not None]).encode(color=colour)
    marks = chart([{"x": step, "text": text} for step, text in events.items()])
    layers = [
        chart(plain)
        .mark_line(strokeWidth=1.6, point=len(plain) < 3 * len(names))
        .encode(y=y, color=colour),
        ranged.mark_rule(opacity=0.6).encode(y="low:Q", y2="high:Q"),
        ranged.mark_point(filled=True, opacity=1).encode(y=y),
        marks.mark_rule(color="gray", strokeDash=[4, 3]),
        marks.mark_text(
            angle=270, align="left", baseline="top", y=HEIGHT - 4, dy=3, color="#555"
        ).encode(text="text:N"),
    ]
    return alt.layer(*layers, title=alt.Title(title, subtitle=note), width=WIDTH, height=HEIGHT)


def bars(title: str, rows: Sequence[Json], note: str) -> Any:
    """Each row has a `group`, a `name` within it, and `mean`, `low` and `high`."""
    base = alt.Chart({"values": rows}).encode(
        x=alt.X("group:N", sort=None, title=None, axis=alt.Axis(labelAngle=0, labelLimit=110)),
        xOffset=alt.XOffset("name:N", sort=None),
    )
    drawn = base.mark_bar().encode(
        y=alt.Y("mean:Q", title=None), color=alt.Color("name:N", sort=None, legend=_LEGEND)
    )
    reach = base.mark_rule().encode(y="low:Q", y2="high:Q")
    return alt.layer(
        drawn, reach, title=alt.Title(title, subtitle=note), width=WIDTH, height=HEIGHT
    )


def heatmap(title: str, rows: Sequence[Json], note: str) -> Any:
    """The same rows, with a line for each name."""
    least, most = min(row["mean"] for row in rows), max(row["mean"] for row in rows)
    base = alt.Chart({"values": rows}).encode(
        x=alt.X("group:N", sort=None, title=None, axis=alt.Axis(labelAngle=0, labelLimit=90)),
        y=alt.Y("name:N", sort=None, title=None),
    )
    cells = base.mark_rect().encode(
        color=alt.Color("mean:Q", scale=alt.Scale(scheme="blues"), legend=None)
    )
    ink = alt.condition(alt.datum.mean > (least + most) / 2, alt.value("white"), alt.value("black"))
    figures = base.mark_text().encode(text=alt.Text("mean:Q", format=".2f"), color=ink)
    return alt.layer(
        cells, figures, title=alt.Title(title, subtitle=note), width=WIDTH - 80, height=HEIGHT
    )


def sheet(charts: Sequence[Any]) -> Json:
    """One spec that holds them all."""
    grid = alt.concat(*charts, columns=COLUMNS, spacing=36).resolve_scale(
        color="independent", xOffset="independent"
    )
    spec: Json = (
        grid.configure_axis(gridOpacity=0.4).configure_view(stroke=None).to_dict(validate=False)
    )
    return spec
