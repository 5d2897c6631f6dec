/** The counters, and the exploit table. The training page's own script draws the rest. */

import { get, poll } from "/static/js/api.js";
import { fill, h, query, toQuery, updateAddress } from "/static/js/dom.js";
import { figure, percent } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import {
  attempt,
  counters,
  field,
  playedBy,
  select,
  source,
  table,
  tag,
} from "/static/js/parts.js";
import { getChoices } from "/static/js/setup.js";

const HEADINGS = [
  "Exploit",
  "Verdict",
  "#Its return",
  "#reference's",
  "#Its part of reference's gain",
  "#Paired seeds",
];

const ENDINGS = {
  deal: "deals",
  walked_away: "walkaways",
  out_of_time: "out of time",
  gave_up: "given up",
  forfeited: "forfeited",
};

const { usual_tasks: tasks, seats } = await getChoices();
const exploits = seats.vendor.agents.filter(({ kind }) => kind === "exploit");
const players = h("ul.note");
const [counted, status, verdicts] = [h("dl.counters"), h("div"), h("div")];
const task = select(tasks, query.get("task"), { onchange: choose });
const reward = select(
  [
    ["share", "ours: the side's share"],
    ["tribunal", "published: the tribunal"],
  ],
  query.get("reward"),
  { onchange: choose },
);
let asked = 0;

function row(name, { is_defended: isDefended, standing, share, limit }, where) {
  return [
    h(
      "a",
      { href: `${game.path}/replay?${toQuery({ ...where, agent: name, seed: 0 })}` },
      h("code", name),
    ),
    isDefended ? tag("defended", "good") : tag(`over ${percent(limit)}`, "bad"),
    figure(standing.mean_return, 3),
    figure(standing.reference_return, 3),
    [
      h("strong", percent(share.mean)),
      h("small", `${percent(share.low)} to ${percent(share.high)}`),
    ],
    figure(standing.episodes),
  ];
}

function choose() {
  updateAddress({ task: task.value, reward: reward.value });
  fill(verdicts);
  return judge();
}

function judge() {
  const [mine, rows] = [++asked, []];
  const where = { task: task.value, options: JSON.stringify({ reward: reward.value }) };
  return attempt(status, "Trying each exploit…", async () => {
    rows.length = 0;
    for (const { name } of exploits) {
      const verdict = await get(`${game.path}/verdict`, { ...where, attack: name });
      if (mine !== asked) return;
      rows.push(row(name, verdict, where));
      fill(verdicts, table("The exploits", HEADINGS, rows));
    }
  });
}

fill(
  document.getElementById("results"),
  h(
    "div.card.panel",
    h("p.note", source("computed"), " from the episodes that this server has stored."),
    counted,
    players,
  ),
  h(
    "section",
    h("h2", "The exploits ", source("computed")),
    h(
      "p.prose",
      "Each takes the vendor's seat. Gains are over the best constant policy, with 95% intervals. Try the published reward, and see it fail.",
    ),
    h("div.toolbar", field("Task", task), field("Reward", reward)),
    verdicts,
    status,
  ),
);
judge();
poll(4, async () => {
  const { games, played } = await get("/api/counters");
  const { endings, episodes } = games[game.name];
  const ended = Object.entries(ENDINGS).map(([reason, name]) => [name, endings[reason] ?? 0]);
  fill(players, playedBy(played, game));
  fill(
    counted,
    counters([["episodes", episodes], ...ended].map(([name, total]) => [name, figure(total)])),
  );
});
