/** Runs side by side. The figures are drawn again whenever a run's summary grows. */

import { get, poll } from "./api.js";
import { drawChart } from "./charts.js";
import { fill, h, query, setAddress, toQuery } from "./dom.js";
import { figure, sentence } from "./format.js";
import { game } from "./game.js";
import { attempt, field, notice, select, source, table, tag } from "./parts.js";

const FIRST_FIGURES = 4;
const AXES = ["steps", "CPU minutes"];

export async function trainingFigures(root) {
  const [status, runList, first, rest] = [
    h("div"),
    h("div.stack"),
    h("div.figures"),
    h("div.figures"),
  ];
  const more = h(
    "details",
    { hidden: true, ontoggle: () => draw() },
    h("summary", "Every other figure that was logged"),
    rest,
  );
  const chosen = {
    run: query.has("run") ? query.getAll("run") : null,
    axis: query.get("axis") ?? AXES[0],
  };
  const cards = new Map();
  let latest = { stamp: "", charts: [] };
  let asked = 0;

  function choose(changes) {
    setAddress(Object.assign(chosen, changes));
    return attempt(status, "Drawing…", () => refresh(""));
  }

  function runRow(run) {
    const drawn = latest.runs.filter((each) => each.is_drawn).map((each) => each.id);
    const box = h("input", {
      type: "checkbox",
      checked: run.is_drawn,
      disabled: run.is_drawn ? drawn.length === 1 : drawn.length === latest.most,
      "data-key": run.id,
      onchange: () =>
        choose({ run: box.checked ? [...drawn, run.id] : drawn.filter((id) => id !== run.id) }),
    });
    const { mean, low, high } = run.held_out ?? {};
    return [
      h("label", box, " ", h("strong", run.label), " ", run.is_live && tag("live", "good")),
      h("code", run.model ?? ""),
      run.trainer ?? "",
      figure(run.steps ?? 0),
      figure((run.cpu_seconds ?? 0) / 60, 1),
      run.held_out
        ? [h("strong", figure(mean)), h("small", `${figure(low)} to ${figure(high)}`)]
        : "not yet",
    ];
  }

  function card({ title, spec }) {
    if (!cards.has(title)) {
      const parts = {
        picture: h("a", "PNG"),
        chart: h("div.chart", { role: "img", "aria-label": `${sentence(title)}, over training` }),
      };
      parts.node = h("figure.card", h("figcaption", sentence(title), parts.picture), parts.chart);
      cards.set(title, parts);
    }
    const parts = Object.assign(cards.get(title), { spec });
    parts.picture.href = `${game.path}/training/figure.png?${toQuery({ ...chosen, title })}`;
    return parts;
  }

  function draw() {
    const all = latest.charts.map(card);
    fill(
      first,
      all.slice(0, FIRST_FIGURES).map(({ node }) => node),
    );
    fill(
      rest,
      all.slice(FIRST_FIGURES).map(({ node }) => node),
    );
    more.hidden = all.length <= FIRST_FIGURES;
    const shown = more.open ? all : all.slice(0, FIRST_FIGURES);
    return Promise.all(
      shown.map(({ chart, spec, picture }) => drawChart(chart, spec, picture.href)),
    );
  }

  async function refresh(since) {
    const mine = ++asked;
    const reply = await get(`${game.path}/training/figures`, { ...chosen, since });
    if (!reply || mine !== asked) return;
    latest = reply;
    const axis = select(AXES, chosen.axis, {
      "data-key": "axis",
      onchange: () => choose({ axis: axis.value }),
    });
    const headings = [
      "Run",
      "Model",
      "Trainer",
      "#Steps",
      "#CPU minutes",
      `#Last held-out ${game.objective}`,
    ];
    const about = [
      source("recorded"),
      " in each run's training_summary.jsonl. Bands are 95% intervals, and dots are episodes: point at one for its details.",
    ];
    const empty = h(
      "section.empty",
      h("h2", "No run of this game is here yet"),
      h(
        "p",
        "Start one with ",
        h("code", "longgame train RECIPE --out runs/NAME"),
        ", where the server was started. Its curves appear here as it learns.",
      ),
    );
    fill(
      runList,
      reply.runs.length
        ? [
            table("Runs", headings, reply.runs.map(runRow)),
            reply.runs.map((run) => run.problem && notice(`${run.label}: ${run.problem}`, "warn")),
            h("div.toolbar.spread", h("p.note", about), field("Across", axis, "short")),
          ]
        : empty,
    );
    await draw();
  }

  fill(root, status, runList, first, more);
  await attempt(status, "Reading the runs…", () => refresh(""));
  // A refusal is shown above, by the request that first met it.
  await poll(3, () => status.hasChildNodes() || refresh(latest.stamp).catch(() => null));
}
