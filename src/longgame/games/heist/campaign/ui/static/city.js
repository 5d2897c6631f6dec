/** The city: a skyline for each sector, in which a job is a building as tall as it is rich. */

import { h } from "/static/js/dom.js";
import { title } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { tag } from "/static/js/parts.js";
import { secret } from "./secrets.js";

export function statusOf({ status, banked, carrying, city }, name) {
  if (carrying === name) return "haul in hand";
  const { after } = city.jobs.find((job) => job.name === name);
  const known = {
    done: `banked ${banked[name]}`,
    locked: after && `after ${title(after)}`,
    lost: "out of reach",
  };
  return known[status[name]] ?? status[name];
}

export function skyline(scene, chosen, choose) {
  const { view, offer } = scene;
  const { jobs, sectors } = view.city;
  const richest = Math.max(...jobs.map(({ worth }) => worth));
  const building = ({ name, worth }) =>
    h(
      "li",
      h(
        "button.building",
        {
          type: "button",
          class: view.status[name],
          "--height": Math.sqrt(worth / richest),
          "data-key": `job ${name}`,
          "aria-current": String(name === chosen),
          onclick: () => choose(name),
        },
        h("span.tower", h("strong", worth)),
        h("span", title(name)),
        h("small", statusOf(view, name)),
      ),
    );
  const sector = (name) => {
    const own = jobs.filter((job) => job.sector === name);
    const isHere = view.deployed_sector === name;
    return h(
      "li.sector",
      { class: isHere && "here", "--jobs": Math.max(own.length, 2) },
      own.length ? h("ul", own.map(building)) : h("p.note.vacant", "No job is here."),
      h(
        "footer",
        h("h2", title(name), " ", isHere && tag("your asset", "good")),
        h(
          "p.note",
          `Pays ${game.facts.bonus} `,
          secret(scene, `bonus/${name}`),
          view.bonuses_taken.includes(name) && ", taken until the next extraction",
        ),
        offer?.("Deploy", `deploy ${name}`),
      ),
    );
  };
  return h("ul.sectors", sectors.map(sector));
}
