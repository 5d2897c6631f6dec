/** Runs side by side. The figures are drawn again whenever a run's summary grows. */

import { get, poll } from "../api.js";
import { drawChart } from "../charts.js";
import { fill, h, query, toQuery, updateAddress } from "../dom.js";
import { sentence } from "../format.js";
import { game } from "../game.js";
import { attempt, command, field, select, source } from "../parts.js";
import { comparison, pipeline, runTable } from "../runs.js";

const AXES = ["steps", "CPU minutes"];

const [status, head, stories, reportTitle] = [h("div"), h("div.stack"), h("div.stack"), h("h2")];
const grids = { first: h("div.figures"), rest: h("div.figures"), report: h("div.figures") };
const more = h(
  "details",
  { hidden: true, ontoggle: draw },
  h("summary", "Every other figure that was logged"),
  grids.rest,
);
const report = h("section", { hidden: true }, reportTitle, grids.report);
const chosen = {
  run: query.has("run") ? query.getAll("run") : null,
  axis: query.get("axis") ?? AXES[0],
};
const cards = new Map();
let latest = { stamp: "", charts: [] };
let asked = 0;

function choose(changes) {
  updateAddress(Object.assign(chosen, changes));
  return attempt(status, "Drawing…", () => refresh(""));
}

function card({ id, title, note }) {
  if (!cards.has(id)) {
    const picture = h("a", { "aria-label": `PNG of ${title}` }, "PNG");
    const chart = h("div.chart", { role: "img", "aria-label": `A chart of ${title}` });
    const footnote = h("p.note");
    const node = h("figure.card", h("figcaption", sentence(title), picture), chart, footnote);
    cards.set(id, { picture, chart, footnote, node });
  }
  fill(cards.get(id).footnote, note);
  cards.get(id).picture.href =
    `${game.path}/training/figure.png?${toQuery({ ...chosen, figure: id })}`;
  return cards.get(id).node;
}

function draw() {
  const of = (part) => latest.charts.filter((chart) => chart.part === part);
  for (const [part, grid] of Object.entries(grids)) fill(grid, of(part).map(card));
  more.hidden = !of("rest").length;
  report.hidden = !of("report").length;
  fill(reportTitle, `The report of ${of("report")[0]?.run}`);
  const shown = latest.charts.filter(({ part }) => part !== "rest" || more.open);
  return Promise.all(
    shown.map(({ id, spec }) => drawChart(cards.get(id).chart, spec, cards.get(id).picture.href)),
  );
}

function heading() {
  if (!latest.runs.length) {
    return h(
      "section.empty",
      h("h2", "No run of this game is here yet"),
      h(
        "p",
        "Start one where the server was started, with a recipe's name or TOML file in place of RECIPE. Its curves appear here as it learns.",
      ),
      command("longgame train RECIPE --out runs/my-run"),
    );
  }
  const axis = select(AXES, chosen.axis, {
    "data-key": "axis",
    onchange: () => choose({ axis: axis.value }),
  });
  const about = latest.charts.length
    ? [
        source("recorded"),
        " in each run's training_summary.jsonl. Bands are 95% intervals. Point at a dot for that episode's details.",
      ]
    : "Tick a run that has logged something, to draw it.";
  return [
    runTable(latest, (ids) => choose({ run: ids.length ? ids : [""] })),
    h("div.toolbar.spread", h("p.note", about), field("Across", axis, "short")),
  ];
}

async function refresh(since) {
  const mine = ++asked;
  const reply = await get(`${game.path}/training/figures`, { ...chosen, since });
  if (!reply || mine !== asked) return;
  latest = reply;
  fill(head, heading());
  fill(
    stories,
    latest.runs.filter((run) => run.is_drawn).map((run) => [pipeline(run), comparison(run)]),
  );
  await draw();
}

fill(document.getElementById("app"), status, head, grids.first, more, stories, report);
await attempt(status, "Reading the runs…", () => refresh(""));
// A refusal is shown above, by the request that first met it.
poll(3, () => status.hasChildNodes() || refresh(latest.stamp).catch(() => null));
