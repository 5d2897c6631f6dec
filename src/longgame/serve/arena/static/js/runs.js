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
        h("strong.name", run.label),
        " ",
        run.is_live && tag("live", "good"),
      ),
      run.result
        ? [
            interval(run.result.objective),
            h("small.wordy", run.result.on),
            run.result.truncated > 0 && tag(`${run.result.truncated} truncated`, "warn"),
          ]
        : "not yet",
      h("code.name", run.model),
      run.trainer,
      figure(run.steps),
      figure(run.cpu_seconds / 60, 1),
    ];
  };
  const headings = [
    "Run",
    `Held-out ${game.objective}`,
    "Model",
    "Trainer",
    "#Steps",
    "#CPU minutes",
  ];
  const damaged = runs.filter((run) => run.is_damaged);
  return [
    table("Runs", headings, runs.map(row)),
    damaged.map((run) =>
      notice(
        `A file of ${run.label} is damaged. Making its report in a terminal says where.`,
        "warn",
      ),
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

export function comparison({ label, compared, options, is_trained: isTrained }) {
  const last = compared.findLast(({ decoding }) => decoding === "greedy");
  const settings = Object.entries(options).map((option) => ` (${option.join("=")})`);
  const row = ({ stage, decoding, objective, return: earned, gain, illegal_rate: illegal }, at) => [
    [
      h("strong", stage),
      " ",
      isTrained &&
        compared[at] === last &&
        h("small", "This is the agent ", h("code", "trained"), "."),
    ],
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
