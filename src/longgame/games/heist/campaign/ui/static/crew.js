/** What the crew holds, and what the last move led to. It stays in sight. */

import { h } from "/static/js/dom.js";
import { figure, sentence, signed, sum, title } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { counters } from "/static/js/parts.js";
import { inWords, withNames } from "./secrets.js";

const { caught_at: CAUGHT_AT } = game.facts;
const HOT = 2 / 3;

export const bankedIn = ({ banked }) => sum(Object.values(banked));

const holdings = ({ resources, heat, favours }) => ({ ...resources, heat, favours });

export function newsOf(view, before, turn) {
  if (!before) return "Choose a job in the city, and ask its sources about it.";
  if (turn.gave_up) return "The crew disbands.";
  const [now, then] = [holdings(view), holdings(before)];
  const changes = Object.keys(now)
    .filter((name) => now[name] !== then[name])
    .map((name) => `${name} ${signed(now[name] - then[name])}`);
  const seen = Object.entries(view.known)
    .filter(([question, left]) => String(left) !== String(before.known[question]))
    .map(([question, left]) => inWords(question, left));
  const vetted = Object.entries(view.vetted)
    .filter(([name]) => !(name in before.vetted))
    .map(([name, isHonest]) => `${title(name)} is ${isHonest ? "honest" : "bought"}.`);
  const told = view.reports
    .slice(before.reports.length)
    .map(({ informant, job }) => `${title(informant)} reports on the ${title(job)}.`);
  const moved = view.deployed_sector !== before.deployed_sector;
  return [
    withNames(view, view.last_event ?? ""),
    ...told,
    ...vetted,
    moved && `The asset is at ${title(view.deployed_sector)}.`,
    seen.length > 0 && `Seen: ${seen.join("; ")}.`,
    changes.length > 0 && `${sentence(changes.join(", "))}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export const gauges = (view) =>
  counters([
    ["turns left", figure(view.city.max_steps - view.step_count)],
    ["banked", figure(bankedIn(view))],
    [
      `heat, of ${CAUGHT_AT}`,
      h("span.toned", { class: view.heat >= HOT * CAUGHT_AT && "bad" }, view.heat),
    ],
    ["favours", view.favours],
    ...Object.entries(view.resources),
  ]);
