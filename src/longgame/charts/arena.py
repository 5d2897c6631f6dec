"""The arena's charts, which a page fits to its width: a ladder, a record, and training runs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import altair as alt

from longgame.core.intervals import Estimate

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


RUNG_HEIGHT = 34
AGENT_LABEL = "replace(datum.label, regexp('py:[^ ]*:'), 'py:…')"
"""A long label loses its end, which is what tells one module's agents apart."""


def ladder_chart(rungs: Mapping[str, Estimate], measure: str, baseline: str) -> dict[str, Any]:
    """The rungs in the order given. A dashed line marks the `baseline` agent, if it is there."""
    rows = [{"agent": agent, **asdict(estimate)} for agent, estimate in rungs.items()]
    digits = ".1f" if any(abs(row["mean"]) >= 10 for row in rows) else ".3f"
    axis = alt.Axis(labelColor=INK, labelFontSize=13, labelLimit=150, labelExpr=AGENT_LABEL)
    data = alt.Chart({"values": rows})
    base = data.encode(
        y=alt.Y("agent:N", sort=list(rungs), title=None, axis=axis),
        tooltip=[
            "agent:N",
            *(alt.Tooltip(f"{key}:Q", format=digits) for key in ("mean", "low", "high")),
        ],
    )
    mean = alt.X("mean:Q", title=f"{measure}, with its 95% interval", axis=alt.Axis(tickCount=5))
    layers = [
        base.mark_bar(size=20, color=COLOURS[0], opacity=0.14).encode(x=mean),
        data.mark_rule(color=MUTED, strokeDash=[3, 4])
        .encode(x=mean)
        .transform_filter(alt.FieldEqualPredicate(field="agent", equal=baseline)),
        base.mark_rule(color=INK, strokeWidth=2).encode(x="low:Q", x2="high:Q"),
        *(
            base.mark_tick(color=INK, size=14, thickness=2).encode(x=f"{end}:Q")
            for end in ("low", "high")
        ),
        base.mark_circle(size=60, color=COLOURS[0], opacity=1).encode(x=mean),
    ]
    return themed(alt.layer(*layers, height=RUNG_HEIGHT * len(rows)))


COST_HEIGHT = 260


def cost_chart(scores: Mapping[str, tuple[float, Estimate]], title: str) -> dict[str, Any]:
    """Each agent's cost, and its score on a suite. Dashed lines mark the scale's two anchors."""
    rows = [{"agent": name, "cost": cost, **asdict(each)} for name, (cost, each) in scores.items()]
    costs = [cost for cost, _ in scores.values()]
    is_spread = min(costs, default=0) > 0 and max(costs) > 20 * min(costs)
    scale = alt.Scale(type="log" if is_spread else "linear", padding=16)
    ticks = alt.Axis(
        tickCount=5, format="~s" if max(costs, default=0) >= 1000 else "~f", grid=False
    )
    legend = alt.Legend(columns=1, labelLimit=240, symbolOpacity=1)
    tips = [alt.Tooltip(f"{key}:Q", format=".1f") for key in ("mean", "low", "high")]
    marks = alt.Chart({"values": rows}).encode(
        x=alt.X("cost:Q", title=title + ", on a log scale" * is_spread, scale=scale, axis=ticks),
        color=alt.Color("agent:N", sort=list(scores), legend=legend),
        tooltip=["agent:N", alt.Tooltip("cost:Q", format=",.3~r"), *tips],
    )
    y = alt.Y("mean:Q", title="score, with its 95% interval", axis=alt.Axis(tickCount=5))
    ends = [{"mean": 0, "name": "the floor"}, {"mean": 100, "name": "reference"}]
    anchors = alt.Chart({"values": ends}).encode(y=y)
    layers = [
        anchors.mark_rule(color=MUTED, strokeDash=[4, 4]),
        anchors.mark_text(x=4, align="left", dy=-8, color=MUTED).encode(text="name:N"),
        marks.mark_rule(strokeWidth=2).encode(y="low:Q", y2="high:Q"),
        marks.mark_circle(size=110, opacity=1).encode(y=y),
    ]
    return themed(alt.layer(*layers, height=COST_HEIGHT))


RECORD_HEIGHT = 260
CLOCK_LABEL = (
    "timeFormat(datum.value, seconds(datum.value) || milliseconds(datum.value) ? '%H:%M:%S' "
    ": hours(datum.value) || minutes(datum.value) ? '%H:%M' : '%b %d')"
)
"""Vega's own labels are of a 12-hour clock, and most of them leave out which half of the day."""


def record_chart(
    records: Sequence[Mapping[str, Any]],
    marks: Mapping[str, float],
    span: tuple[str, str],
    measure: str,
) -> dict[str, Any]:
    """Each record has `entrant`, `time` and `mean`. The last stands until the end of the `span`."""
    scale = alt.Scale(domain=span)
    axis = alt.Axis(tickCount=5, grid=False, labelExpr=CLOCK_LABEL)
    x = alt.X("time:T", title=None, scale=scale, axis=axis)
    y = alt.Y("mean:Q", title=f"mean {measure}", axis=alt.Axis(tickCount=5))
    standing = [*records, *({**last, "time": span[1]} for last in records[-1:])]
    named = [
        {"mean": at, "name": f"{name.replace('_', ' ')}: {at:g}"} for name, at in marks.items()
    ]
    beaten = alt.Chart({"values": named}).encode(y=y)
    mean = alt.Tooltip("mean:Q", title=measure, format=".1f")
    tips = ["entrant:N", mean, alt.Tooltip("time:T", format="%c")]
    layers = [
        beaten.mark_rule(color=MUTED, strokeDash=[4, 4]),
        beaten.mark_text(x="width", align="right", dy=10, color=MUTED).encode(text="name:N"),
        alt.Chart({"values": standing})
        .mark_line(interpolate="step-after", color=COLOURS[1], strokeWidth=2.5)
        .encode(x=x, y=y),
        alt.Chart({"values": records})
        .mark_circle(size=70, color=COLOURS[1], opacity=1)
        .encode(x=x, y=y, tooltip=tips),
    ]
    return themed(alt.layer(*layers, height=RECORD_HEIGHT))


LIVE_HEIGHT = 230

Row = dict[str, Any]
"""It holds `run`, `x` and `y`, and whatever else should show on hover."""


@dataclass
class Figure:
    """One figure of some training runs, with what lies behind each mark on hover."""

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
    return themed(alt.layer(*layers, height=LIVE_HEIGHT)) | {"datasets": datasets}
