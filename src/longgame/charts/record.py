"""A competition's record over time, against the marks that it has to beat."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from longgame.charts.theme import COLOURS, MUTED, themed

HEIGHT = 260


def record_chart(
    records: Sequence[Mapping[str, Any]], marks: Mapping[str, float], span: tuple[str, str]
) -> dict[str, Any]:
    """Each record has `entrant`, `time` and `XP`. The last stands until the end of the `span`."""
    scale = alt.Scale(domain=span)
    x = alt.X("time:T", title=None, scale=scale, axis=alt.Axis(tickCount=5, grid=False))
    y = alt.Y("XP:Q", title="mean XP", axis=alt.Axis(tickCount=5))
    standing = [*records, *({**last, "time": span[1]} for last in records[-1:])]
    named = [{"XP": xp, "name": f"{name.replace('_', ' ')}: {xp:g}"} for name, xp in marks.items()]
    beaten = alt.Chart({"values": named}).encode(y=y)
    tips = ["entrant:N", alt.Tooltip("XP:Q", format=".1f"), alt.Tooltip("time:T", format="%c")]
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
    return themed(alt.layer(*layers, height=HEIGHT))
