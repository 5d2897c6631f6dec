/** The offers against all that could have been signed. It needs both briefs, so the episode's end. */

import { h, svg } from "/static/js/dom.js";
import { percent } from "/static/js/format.js";
import { meter, panel } from "/static/js/parts.js";

const [LEFT, TOP, WIDE, TALL] = [34, 10, 300, 210];
const TITLE = "The offers and the Pareto frontier";

const x = (point) => LEFT + point.vendor * WIDE;
const y = (point) => TOP + (1 - point.client) * TALL;
const through = (points) => points.map((point) => `${x(point)},${y(point)}`).join(" ");
const dot = (selector, point, r) => svg(selector, { cx: x(point), cy: y(point), r });

export function frontier({ analysis, outcome }, { history, ending }) {
  if (!analysis) {
    return panel(
      TITLE,
      null,
      h(
        "p.sealed",
        "Sealed until the talks end. The frontier and a deal's quality would give the other side's brief away.",
      ),
    );
  }
  const { vendor, client } = outcome.details.briefs;
  const least = { vendor: vendor.reservation_utility, client: client.reservation_utility };
  const offersOf = (role) =>
    history.flatMap((event, at) =>
      event.role === role && event.terms ? [analysis.turns[at]] : [],
    );
  const now = analysis.turns[history.length - 1];
  const ticks = [0, 0.5, 1].map((value) => [
    svg("text", { x: x({ vendor: value }), y: TOP + TALL + 14, "text-anchor": "middle" }, value),
    svg("text", { x: LEFT - 5, y: y({ client: value }) + 4, "text-anchor": "end" }, value),
  ]);
  const plot = svg(
    "svg.frontier",
    {
      viewBox: "0 0 348 254",
      role: "img",
      "aria-label":
        "Each offer by its worth to the vendor and to the client, with the frontier of the best contracts",
    },
    svg("rect.ground", { x: LEFT, y: TOP, width: WIDE, height: TALL }),
    svg("rect.zone", {
      x: x(least),
      y: TOP,
      width: LEFT + WIDE - x(least),
      height: y(least) - TOP,
    }),
    ticks,
    svg("text", { x: LEFT + WIDE / 2, y: 250, "text-anchor": "middle" }, "worth to the vendor"),
    svg(
      "text",
      { transform: `translate(9 ${TOP + TALL / 2}) rotate(-90)`, "text-anchor": "middle" },
      "worth to the client",
    ),
    svg("polyline.best", { points: through(analysis.frontier) }),
    analysis.frontier.length < 30 &&
      analysis.frontier.map((point) => dot("circle.best", point, 1.5)),
    analysis.nash && svg("text.nash", { x: x(analysis.nash) + 6, y: y(analysis.nash) - 6 }, "Nash"),
    analysis.nash && dot("circle.best", analysis.nash, 3.5),
    ["client", "vendor"].map((role) =>
      svg(
        "g",
        { class: role },
        svg("polyline", { points: through(offersOf(role)) }),
        offersOf(role).map((point) => dot("circle", point, 3)),
      ),
    ),
    now && dot("circle.now", now, 8),
  );
  const quality = now?.quality ?? 0;
  return panel(
    TITLE,
    null,
    plot,
    h(
      "p.note",
      analysis.nash
        ? "The pale line is the frontier. Both sides are over their reservations in the lit box."
        : "No contract suited both sides, so there is no frontier.",
    ),
    h(
      "p.reading",
      h("span", ending === "deal" ? "The deal's quality" : "The latest offer's quality"),
      h("strong", percent(quality)),
      meter(quality),
    ),
  );
}
