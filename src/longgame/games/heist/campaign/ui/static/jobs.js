/** One job's file: what it takes, what it would cost the rest, and what its sources have said. */

import { h } from "/static/js/dom.js";
import { title } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { panel, tag } from "/static/js/parts.js";
import { statusOf } from "./city.js";
import { report } from "./informants.js";
import { both, isAlly, possible, secret } from "./secrets.js";

const isAhead = (view, { name }) => ["open", "locked"].includes(view.status[name]);

function factionName(view, name) {
  if (view.crossed.includes(name)) return h("s", title(name), h("span.unseen", " (robbed)"));
  return isAlly(view, name) ? h("span.toned.good", `${title(name)} (ally)`) : title(name);
}

/** The other jobs that have a use for the faction that this one robs. */
function stakes(view, job) {
  const others = view.city.jobs.filter((each) => each !== job && isAhead(view, each));
  const names = (test) => both(others.filter(test).map(({ name }) => `the ${title(name)}`));
  const needing = names(({ needs }) => needs.includes(job.owner));
  const coded = names(({ name }) => possible(view, `code/${name}`).includes(job.owner));
  return [
    needing && h("span.toned.warn", ` They are needed for ${needing}.`),
    coded && h("span.note", ` They may hold the code to ${coded}.`),
  ];
}

const casing = ({ offer }, { name }) =>
  offer &&
  h(
    "p.note",
    offer("Have it cased", `favour ${name}`),
    " A friend sees its code and its way out for you.",
  );

export function jobFile(scene, job) {
  const { view, offer, why } = scene;
  const next = view.city.jobs.filter(({ after }) => after === job.name);
  const faction = (name) => factionName(view, name);
  const facts = [
    ["Worth", [job.worth, job.earns_favour && " and a favour"]],
    ["Robs", [`the ${title(job.owner)}.`, isAhead(view, job) && stakes(view, job)]],
    ["Needs", job.needs.map((name, at) => [at > 0 && " and ", faction(name)])],
    ["Code with", secret(scene, `code/${job.name}`, faction)],
    ["Way out", secret(scene, `exit/${job.name}`)],
    ["Takes", `${job.kit_units} ${job.kit}, with the asset at ${title(job.sector)}`],
    ["Heat", `+${job.heat}`],
    next.length > 0 && [
      "Unlocks",
      both(next.map(({ name, worth }) => `the ${title(name)}, worth ${worth}`)),
    ],
  ];
  const run = `run ${job.name}`;
  const deeds =
    view.carrying === job.name
      ? [
          h("p.note", "You have the haul. Only one route is clear, and waiting adds heat."),
          h(
            "p.actions",
            game.facts.routes.map((route) =>
              offer?.(`Leave by the ${route}`, `extract ${route}`, "primary"),
            ),
          ),
        ]
      : isAhead(view, job) && [
          h("p", offer?.(`Run the ${title(job.name)}`, run, "primary")),
          h("p.note", why?.(run)),
        ];
  return panel(
    `The ${title(job.name)}`,
    tag(statusOf(view, job.name), { done: "good", lost: "bad" }[view.status[job.name]]),
    h(
      "dl.file",
      facts.filter(Boolean).map(([name, value]) => [h("dt.note", name), h("dd", value)]),
    ),
    offer && deeds,
    isAhead(view, job) && !view.known[`exit/${job.name}`] && casing(scene, job),
  );
}

export function sources(scene, job) {
  const { view, offer } = scene;
  const source = (name) => {
    const told = view.reports.find((each) => each.job === job.name && each.informant === name);
    if (told) return report(scene, told, { isAnswer: told.turn === view.step_count });
    const asking = isAhead(view, job) && offer?.(`Ask ${title(name)}`, `ask ${name} ${job.name}`);
    return h("li.note", asking || `${title(name)} has not been asked.`);
  };
  return panel(
    `What they say of the ${title(job.name)}`,
    null,
    h("ul.panel", job.sources.map(source)),
  );
}
