/** The factions, and what else a turn can be spent on. */

import { h } from "/static/js/dom.js";
import { title } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { meter, panel, tag } from "/static/js/parts.js";
import { isAlly, possible, secret } from "./secrets.js";

const { ally_reputation: ALLY, most_reputation: MOST } = game.facts;

/** Those that the chosen `job` needs, or that may hold its code, come first and say so. */
export function factions(scene, job) {
  const { view, offer } = scene;
  const card = ({ name, gain }) => {
    const isRobbed = view.crossed.includes(name);
    const goods = possible(view, `price/${name}`);
    const isKnown = goods.length + possible(view, `rival/${name}`).length === 2;
    const holders = possible(view, `code/${job.name}`);
    const part =
      (job.needs.includes(name) && "needed") ||
      (holders.includes(name) && (holders.length > 1 ? "code?" : "has the code"));
    return h(
      "li.faction",
      { class: isRobbed ? "robbed" : part && "wanted" },
      h(
        "h3",
        title(name),
        isRobbed ? tag("robbed", "bad") : isAlly(view, name) && tag("ally", "good"),
        part && tag(part, "warn"),
        h("span.number", h("span.unseen", "Reputation: "), view.reputation[name]),
      ),
      meter(view.reputation[name] / MOST, ALLY / MOST),
      h(
        "p.note",
        [`A pact earns ${gain}. They take `, secret(scene, `price/${name}`)],
        [". Their rival is ", secret(scene, `rival/${name}`), "."],
      ),
      offer &&
        !isRobbed &&
        h(
          "p.actions",
          goods.map((good) => offer("Pact", `pact ${name} ${good}`)),
          !isKnown && offer("Scout", `scout ${name}`),
          offer("Call in", `favour ${name}`),
        ),
    );
  };
  // By the job's file, and not by what is found out, so that no move shifts a card.
  const place = ({ name }) => (job.needs.includes(name) ? 0 : job.insiders.includes(name) ? 1 : 2);
  const inOrder = view.city.factions.toSorted((a, b) => place(a) - place(b));
  return panel(
    "Factions",
    h("span.note", `${ALLY} makes an ally. The marked ones matter to the ${title(job.name)}.`),
    h("ul.factions", inOrder.map(card)),
  );
}

export const supplies = ({ view, offer }) =>
  panel(
    "Supplies",
    null,
    h(
      "p.actions",
      view.city.trades.map(({ resource, units }) =>
        offer(`Buy ${units} ${resource}`, `trade ${resource}`),
      ),
      offer(`Hide: heat −${game.facts.hide_cooling}, energy +${game.facts.hide_energy}`, "hide"),
    ),
  );
