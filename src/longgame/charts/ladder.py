"""A ladder: each agent's mean, with its interval."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import altair as alt

from longgame.charts.theme import COLOURS, INK, MUTED, themed
from longgame.core.intervals import Estimate

RUNG_HEIGHT = 34


def ladder_chart(rungs: Mapping[str, Estimate], measure: str, baseline: str) -> dict[str, Any]:
    """The rungs in the order given. A dashed line marks the `baseline` agent, if it is there."""
    rows = [{"agent": agent, **asdict(estimate)} for agent, estimate in rungs.items()]
    digits = ".1f" if any(abs(row["mean"]) >= 10 for row in rows) else ".3f"
    axis = alt.Axis(labelColor=INK, labelFontSize=13, labelLimit=150)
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
