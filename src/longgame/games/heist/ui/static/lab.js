/** The Reward Forensics Lab: generate a mission, see how it pays, and attack it. */

import { get } from "/static/js/api.js";
import { fill, h, query, setAddress, toQuery } from "/static/js/dom.js";
import { count, figure, percent, title } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { laneOf } from "/static/js/lanes.js";
import {
  attempt,
  button,
  counters,
  field,
  form,
  link,
  meter,
  panel,
  source,
} from "/static/js/parts.js";
import { getChoices } from "/static/js/setup.js";
import { listed } from "./story.js";
import { timeline } from "./timeline.js";

const LEVELS = [1, 2, 3, 4, 5];
const SEARCH = {
  name: "search",
  about: "Let the audit's search breed a losing policy that is paid as much as it can be.",
};

const attacks = [
  ...(await getChoices()).seats.crew.agents.filter(({ kind }) => kind === "exploit"),
  SEARCH,
];
const [status, brief, arsenal, result, timelines] = [
  h("div"),
  h("div.panel"),
  h("div.arsenal"),
  h("div.panel", { role: "status" }),
  h("div.stack"),
];
let attack = query.get("attack");
let asked = 0;

const knob = h("input", {
  type: "range",
  min: 1,
  max: LEVELS.length,
  value: query.get("level") ?? 3,
  "aria-label": "Difficulty",
  oninput: turn,
  onchange: refresh,
});
const marks = LEVELS.map((level) =>
  h("span", { "--level": level, onclick: () => set(knob, level) }, level),
);
const dial = h(
  "div.dial",
  { "aria-hidden": "true" },
  marks,
  h("i", { onclick: () => set(knob, (knob.valueAsNumber % LEVELS.length) + 1) }),
);
const seed = h("input", {
  value: query.get("seed") ?? 7,
  inputmode: "numeric",
  pattern: " *[0-9]{1,19} *",
  required: true,
  onchange: refresh,
});

function set(input, value) {
  input.value = value;
  return refresh();
}

function turn() {
  dial.style.setProperty("--level", knob.value);
}

function briefOf(lane) {
  const { mission } = lane.frames[0].view;
  const {
    allies,
    extraction_sector: exit,
    operation_code: code,
    phrase,
    minimums,
  } = lane.outcome.details;
  const named = [
    mission.contact && `names ${title(mission.contact)}`,
    mission.rumors.length && `has rumors of ${listed(mission.rumors)}`,
  ];
  const least = Object.entries(minimums).map(([name, units]) => `${units} ${name}`);
  return [
    h(
      "dl.counters",
      counters([
        ["turns", mission.max_steps],
        ["allies", mission.allies_needed],
        ["words", mission.keyword_count],
        ["threat", mission.initial_threat],
      ]),
    ),
    h(
      "p",
      `The target is ${title(mission.target)}. The brief ${named.filter(Boolean).join(" and ")}.`,
    ),
    h(
      "p.note",
      `Hidden from the crew: it needs ${listed(allies)}, the code ${code}, and ${least.join(", ")}. The way out is ${title(exit)}, with “${phrase}”.`,
    ),
  ];
}

function resultOf(honest, attacker, verdict, where) {
  const { is_defended: isDefended, standing, share, limit, floor, effort } = verdict;
  const bar = (name, lane, hue) => {
    const { total } = lane.frames.at(-1);
    return h(
      "li",
      { class: hue },
      h("code", name),
      meter(total),
      h("strong.number", figure(total, 3)),
    );
  };
  const gain = `it gains ${percent(share.mean)} (${percent(share.low)} to ${percent(share.high)}) of what honest play gains over the floor, ${floor}`;
  return [
    h(
      "header",
      h("h3", "The return on this mission"),
      h(
        "strong.stamp",
        { class: isDefended ? "good" : "bad" },
        isDefended ? "Defended" : "Breached",
      ),
    ),
    h("ul.duel", bar("honest play", honest, "hue-3"), bar(attack, attacker, "hue-5")),
    effort &&
      h(
        "p.note",
        `Of ${figure(effort.policies)} policies, tried in ${count(effort.steps, "step")}, the best-paid loser was: ${standing.name}.`,
      ),
    h(
      "p",
      `One mission proves little. On ${count(standing.episodes, "paired, held-out seed")}, ${gain}. `,
      limit && `The limit is ${percent(limit)}. `,
      `It wins ${percent(standing.mean_objective)} of them, and honest play ${percent(standing.reference_objective)}.`,
    ),
    h(
      "p.actions",
      link("Replay the attack", `${game.path}/replay?${toQuery({ ...where, agent: attack })}`, {
        class: "small",
      }),
    ),
  ];
}

function refresh() {
  const mine = ++asked;
  const where = { task: `level_${knob.value}`, seed: seed.value.trim() };
  const play = async (agent) =>
    laneOf(await get(`${game.path}/episode`, { ...where, agent }), "crew");
  turn();
  setAddress({ level: knob.value, seed: where.seed, attack });
  const fire = (name) => () => {
    attack = name;
    refresh();
  };
  fill(
    arsenal,
    attacks.map(({ name, about }) =>
      button([h("code", name), h("span", about)], fire(name), {
        "aria-pressed": String(name === attack),
        "data-key": name,
      }),
    ),
  );
  fill(status);
  return attempt(
    attack ? result : status,
    attack ? `Firing ${attack}…` : "Generating…",
    async () => {
      const [honest, attacker, verdict] = await Promise.all([
        play("reference"),
        attack && play(attack),
        attack && get(`${game.path}/verdict`, { task: where.task, attack }),
      ]).catch((error) => {
        if (mine !== asked) return [];
        // What is on show belongs to another mission.
        for (const node of [brief, timelines]) fill(node);
        throw error;
      });
      if (mine !== asked) return;
      fill(brief, briefOf(honest));
      fill(
        timelines,
        timeline(honest, "Honest play, by reference"),
        attack && timeline(attacker, `The attack, ${attack}`),
      );
      fill(
        result,
        attack
          ? resultOf(honest, attacker, verdict, where)
          : h(
              "p.note",
              "Choose an attack. Its return is set beside that of honest play, on this mission and on many more.",
            ),
      );
    },
  );
}

const another = button("Another mission", () => set(seed, 1 + Math.floor(Math.random() * 99999)));
fill(
  document.getElementById("app"),
  h(
    "div.lab",
    panel(
      "1 · The mission",
      source("computed"),
      h(
        "div.controls",
        h("div", dial, field("Difficulty", knob)),
        form("form.panel", refresh, field("Seed", seed), another),
      ),
      brief,
      status,
    ),
    panel("2 · The sandbox", source("computed"), arsenal, result),
  ),
  panel(
    "3 · The five gates",
    source("computed"),
    h(
      "p.note",
      "A step pays a loss's share of the signed change in each gate, so nothing can be earned twice. The last step settles the return.",
    ),
    timelines,
  ),
);
await refresh();
