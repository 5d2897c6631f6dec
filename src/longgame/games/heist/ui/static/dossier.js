/** The crew's view as a display: turns, threat, resources, reputation, and the plan. */

import { h } from "/static/js/dom.js";
import { count, title } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { meter, tag } from "/static/js/parts.js";
import { COLOURS } from "./city/map.js";

const { caps, threats, ally_reputation: ALLY } = game.facts;

const pips = (total, lit) =>
  h(
    "span.pips",
    Array.from({ length: total }, (_, at) => h("i", { class: at < lit ? "on" : "" })),
  );

const gauge = (name, value, bar, attributes = {}) =>
  h("li.gauge", attributes, h("span.gauge-name", name), h("strong", value), bar);

export function gauges(view) {
  const left = view.mission.max_steps - view.step_count;
  const threat = threats.indexOf(view.known_threat);
  const stock = Object.entries(view.resources).map(([name, held]) => {
    const least = view.minimums?.[name];
    const value = [
      h("span.toned", { class: held < least ? "bad" : "" }, held),
      least && h("small", ` / ${least}`),
    ];
    return gauge(title(name), value, meter(held / caps[name], least && least / caps[name]), {
      "--colour": COLOURS[name],
    });
  });
  return h(
    "ul.gauges",
    { "aria-label": "Turns, threat and resources" },
    gauge("Turns left", left, pips(view.mission.max_steps, left), {
      class: `turns ${left <= 3 ? "bad" : ""}`,
    }),
    gauge(
      "Threat",
      [view.known_threat, h("small", ` ${count(view.mistakes_left, "slip")} left`)],
      pips(threats.length, threat + 1),
      { class: `threat ${["good", "warn", "warn", "bad"][threat]}` },
    ),
    stock,
  );
}

function roleOf(faction, view) {
  if (view.alliances.includes(faction)) return tag("ally", "good");
  if (faction in view.needed)
    return view.needed[faction] ? tag("needed", "warn") : tag("not needed");
  return tag(view.mission.rumors.includes(faction) ? "rumored" : "unknown");
}

export function reputation(view) {
  const rows = Object.entries(view.reputation).map(([faction, standing]) =>
    h(
      "li",
      { "--colour": COLOURS[faction] },
      h("span", title(faction)),
      roleOf(faction, view),
      meter(standing / ALLY),
      h("small.number", `${standing} / ${ALLY}`),
    ),
  );
  return h("section.reputation", h("h2.eyebrow", "Reputation"), h("ul", rows));
}

export const shortOf = (view) =>
  Object.keys(view.minimums ?? {}).filter((name) => view.resources[name] < view.minimums[name]);

export const alliesWon = (view) => view.alliances.filter((faction) => view.needed[faction]).length;

export function plan(view) {
  const { mission, minimums, extraction_sector: exit, operation_executed: isRun } = view;
  const phrase = Array.from(
    { length: mission.keyword_count },
    (_, at) => view.keywords[at] ?? "···",
  );
  const steps = [
    [minimums, `Scout ${title(mission.target)}`],
    [
      alliesWon(view) === mission.allies_needed,
      `Win the allies: ${alliesWon(view)} of ${mission.allies_needed}`,
    ],
    [isRun || view.deployed_sector === mission.target, `Deploy at ${title(mission.target)}`],
    [isRun, "Run the operation", view.operation_code ?? "OP-···"],
    [minimums && !shortOf(view).length, "Hold each resource's minimum"],
    [
      view.ending === "extracted",
      `Extract from ${exit ? title(exit) : "the way out"}`,
      phrase.join(" "),
    ],
  ];
  const rows = steps.map(([isDone, text, secret]) =>
    h(
      "li",
      { class: isDone ? "done" : "" },
      isDone && h("span.unseen", "Done: "),
      text,
      secret && h("code", secret),
    ),
  );
  return h("section.plan", h("h2.eyebrow", "The job"), h("p", mission.objective), h("ol", rows));
}
