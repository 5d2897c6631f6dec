"""Agents' scores with their intervals, in a panel for each part of a suite."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import altair as alt

from longgame.charts.arena import COLOURS, MUTED
from longgame.core.intervals import Estimate


def scores_chart(scores: Mapping[str, Mapping[str, Estimate]], caption: str) -> dict[str, Any]:
    """By agent and then by part, each in the order given."""
    rows = [
        {"agent": agent, "rank": rank, "part": part, "place": place, **asdict(estimate)}
        for rank, (agent, parts) in enumerate(scores.items())
        for place, (part, estimate) in enumerate(parts.items())
    ]
    order, axis = alt.EncodingSortField("rank", op="min"), alt.Axis(labelLimit=600)
    marks = alt.Chart().encode(y=alt.Y("agent:N", sort=order, title=None, axis=axis))
    anchors = alt.Chart().mark_rule(color=MUTED, strokeDash=[3, 4])
    layers = [
        *(anchors.encode(x=alt.datum(score)) for score in (0, 100)),
        marks.mark_rule(strokeWidth=2).encode(x=alt.X("low:Q", title="score"), x2="high:Q"),
        marks.mark_circle(size=70, color=COLOURS[0], opacity=1).encode(x="mean:Q"),
    ]
    panels = alt.Column("part:N", sort=alt.EncodingSortField("place", op="min"), title=None)
    chart = alt.layer(*layers, data={"values": rows}, width=160).facet(column=panels)
    title = alt.Title(caption, orient="bottom", anchor="end", fontWeight="normal", fontSize=11)
    spec: dict[str, Any] = chart.properties(title=title).to_dict(validate=False)
    return spec
