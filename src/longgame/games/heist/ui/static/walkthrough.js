/** One mission of `reference`, played by the server just now, with each move explained. */

import { get } from "/static/js/api.js";
import { fill, h } from "/static/js/dom.js";
import { count, figure, signed, title } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { laneOf } from "/static/js/lanes.js";
import { attempt, button, link, panel, source } from "/static/js/parts.js";
import { Theatre } from "/static/js/theatre.js";
import { alliesWon, shortOf } from "./dossier.js";
import { discoveries, inWords, listed } from "./story.js";

/** A mission whose rumor is false, and whose allies must be courted in the right order. */
const MISSION = { task: "task_medium_undergrid_blackout", seed: 3, agent: "reference" };
const { terms, deploy_bonuses: bonuses, ally_reputation: ALLY, distrust } = game.facts;

const REASONS = {
  scout_sector({ sector }, view) {
    if (!view.minimums)
      return "Only the target holds the plan. Until it is scouted, nobody knows the way out, or how much of each resource is enough.";
    const [resident] = Object.entries(terms).find(([, each]) => each.home === sector);
    if (resident in view.needed) return "Scouting also brings intel, and the crew is short of it.";
    return `A rumor can be false, and pacts with the wrong faction waste turns. Scouting its home shows whether ${title(resident)} is needed, and the rest follows by counting.`;
  },
  deploy_asset({ sector }, view) {
    const { units, resource } = bonuses[sector];
    if (!view.operation_executed)
      return `The operation needs the asset at the target. Going early also collects the sector's ${units} ${resource}, which pays for what comes next.`;
    return `The asset is free to move now, and the crew is short of ${resource}. This sector pays ${units}, which is more than a trade would.`;
  },
  negotiate_pact({ faction }, view) {
    const rival = terms[faction].distrusted_by;
    if (view.reputation[faction])
      return `${view.reputation[faction]} reputation is not yet the ${ALLY} that makes an ally, and only an ally shares its secrets.`;
    if (view.needed[rival])
      return `Order matters. Each pact with ${title(faction)} costs ${distrust} with ${title(rival)}, who is needed too. Reputation cannot fall below 0, so for now that is free.`;
    return `${title(faction)} is needed, and dealing with them offends nobody who is.`;
  },
  run_operation: (_, view) =>
    `With ${alliesWon(view)} of ${view.mission.allies_needed} allies won, the code is in hand. It is drawn afresh for each mission, so it cannot be learned by heart.`,
  trade_resources: (_, view) =>
    `The crew is still short of ${shortOf(view).join(" and ")}, and an extraction below any minimum fails.`,
  secure_extraction: () =>
    "Allies, resources, operation, sector and phrase all hold. The settlement then pays for the win, less a little for the turns used, so that a faster win earns more.",
};

function briefing({ mission }) {
  return [
    h("h3", mission.objective),
    h(
      "p",
      `The target is ${title(mission.target)}, and there are ${count(mission.max_steps, "turn")}. The job needs ${mission.allies_needed} allies. The brief names ${title(mission.contact)}, and a rumor names ${listed(mission.rumors)}.`,
    ),
    h(
      "p",
      "The way out, the code and the pass phrase are all secret. The crew is paid only for what it finds out and does.",
    ),
  ];
}

function commentary(lane, index) {
  const { view, turn, components } = lane.frames[index];
  const before = lane.frames[index - 1]?.view;
  const paid = Object.entries(components).map(([name, amount]) => `${name} ${signed(amount)}`);
  const found = before ? discoveries(before, view) : [];
  const body = before
    ? [
        h("h3", inWords(turn.action)),
        h("p", REASONS[turn.action.action_type](turn.action, before)),
        found.length > 0 && h("p.toned.good", found.join(" ")),
        h(
          "p.note",
          paid.length ? `Paid: ${paid.join(", ")}.` : "No gate moved, so this pays nothing yet.",
        ),
      ]
    : briefing(view);
  const onward =
    index < lane.last
      ? button(index ? "Next move" : "Begin", () => theatre.transport.seek(index + 1), {
          class: "primary",
          "data-key": "onward",
          "data-repeats": true,
        })
      : link("Now try it yourself", `${game.path}/play?task=${MISSION.task}`, {
          class: "primary",
          "data-key": "onward",
        });
  const node = panel(
    index ? `Move ${figure(index)} of ${lane.last}` : "The brief",
    source("computed"),
    h("div.stack", body),
    onward,
  );
  node.classList.add("commentary");
  return node;
}

const app = document.getElementById("app");
let theatre;
await attempt(app, "Playing the mission…", async () => {
  theatre = new Theatre([laneOf(await get(`${game.path}/episode`, MISSION), "crew")], {
    aside: commentary,
    isPlaying: false,
  });
  fill(app, theatre.node);
});
