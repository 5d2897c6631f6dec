/** What is said of training runs in words and tables. */

import { h } from "./dom.js";
import { figure, percent, sentence, words } from "./format.js";
import { game } from "./game.js";
import { interval, notice, table, tag } from "./parts.js";

/** `choose(ids)` is called with the runs that should be drawn. */
export function runTable({ runs, most }, choose) {
  const drawn = runs.filter((run) => run.is_drawn).map((run) => run.id);
  const row = (run) => {
    const box = h("input", {
      type: "checkbox",
      checked: run.is_drawn,
      disabled: !run.is_drawn && drawn.length === most,
      "data-key": run.id,
      onchange: () =>
        choose(box.checked ? [...drawn, run.id] : drawn.filter((id) => id !== run.id)),
    });
    return [
      h(
        "label",
        runs.length > 1 && box,
        " ",
        h("strong", run.label),
        " ",
        run.is_live && tag("live", "good"),
      ),
      h("code", run.model),
      run.trainer,
      figure(run.steps),
      figure(run.cpu_seconds / 60, 1),
      [
        run.held_out ? interval(run.held_out) : "not yet",
        run.truncated > 0 && tag(`${run.truncated} truncated`, "warn"),
      ],
    ];
  };
  const headings = [
    "Run",
    "Model",
    "Trainer",
    "#Steps",
    "#CPU minutes",
    `#Last held-out ${game.objective}`,
  ];
  const damaged = runs.filter((run) => run.is_damaged);
  return [
    table("Runs", headings, runs.map(row)),
    damaged.map((run) =>
      notice(`A file of ${run.label} is damaged. The command longgame report says where.`, "warn"),
    ),
  ];
}

/** The order in which a run's seats learned, with the curriculum's promotions. */
export function pipeline({ label, legs }) {
  const leg = ({ stage, seat, steps, returns, promotions }) =>
    h(
      "li.card",
      h("span.eyebrow", `Steps ${steps.map((step) => figure(step)).join(" to ")}`),
      h("strong", `${sentence(stage)}: the ${words(seat)}`),
      returns &&
        h(
          "span.note",
          `Mean return in its first and last thirds: ${returns.map((mean) => figure(mean, 2)).join(" and ")}.`,
        ),
      promotions.map((task) => h("span.toned.good", `Promoted to ${task}`)),
    );
  return (
    legs.length > 0 &&
    h("section", h("h2", `How ${label} was trained`), h("ol.pipeline", legs.map(leg)))
  );
}

export function comparison({ label, compared, options }) {
  const settings = Object.entries(options).map((option) => ` (${option.join("=")})`);
  const row = ({ stage, decoding, objective, return: earned, gain, illegal_rate: illegal }) => [
    h("strong", stage),
    decoding ?? "a script",
    interval(objective),
    interval(earned),
    gain ? [interval(gain.return), h("small", `over ${gain.over}`)] : "",
    percent(illegal),
  ];
  const headings = [
    "Model",
    "Decoding",
    `#${sentence(game.objective)}`,
    "#Return",
    "#Paired gain in return",
    "#Illegal moves",
  ];
  return (
    compared.length > 0 &&
    h(
      "section",
      h("h2", `The models of ${label}, compared`),
      table(`The models of ${label}`, headings, compared.map(row)),
      h(
        "p.note",
        `Unguarded, on ${figure(compared[0].episodes)} held-out seeds of ${compared[0].tasks.join(" and ")}${settings.join("")}, with 95% intervals.`,
      ),
    )
  );
}
