/** The informants and their reports. What a report claimed is known only from the outcome. */

import { h } from "/static/js/dom.js";
import { count, sentence, title } from "/static/js/format.js";
import { panel, tag } from "/static/js/parts.js";
import { judged } from "./secrets.js";

function standing({ view, bought }, name) {
  const isHonest = bought ? !bought.includes(name) : view.vetted[name];
  return isHonest !== undefined && (isHonest ? tag("honest", "good") : tag("bought", "bad"));
}

export function report(scene, told, { isAnswer = false } = {}) {
  const { view, claims, truth } = scene;
  const { informant, job, turn, text } = told;
  const claim = ({ text: said, isTrue }) =>
    h("li", isTrue ? tag("true", "good") : tag("false", "bad"), h("span", sentence(said)));
  return h(
    "li.report",
    { "data-answer": isAnswer },
    h(
      "p",
      h("strong", title(informant)),
      h("span.note", ` on the ${title(job)}, in turn ${turn} `),
      standing(scene, informant),
    ),
    h("blockquote", text),
    claims &&
      h(
        "ul.claims",
        claims[view.reports.indexOf(told)].map((each) => claim(judged(each, truth))),
      ),
  );
}

/** `unfolded` holds the names of those whose reports are open, from one drawing to the next. */
export function informants(scene, unfolded) {
  const { view, offer } = scene;
  const { informants: people, bought } = view.city;
  const person = ({ name, haunt }) => {
    const told = view.reports.filter(({ informant }) => informant === name);
    const heading = [
      h("strong", title(name)),
      h("span.note", ` at the ${haunt}, ${count(told.length, "report")} `),
      standing(scene, name),
    ];
    const keep = ({ target }) => unfolded[target.open ? "add" : "delete"](name);
    return h(
      "li.informant",
      told.length
        ? h(
            "details",
            { open: unfolded.has(name), ontoggle: keep },
            h("summary", heading),
            h(
              "ul.panel",
              told.map((each) => report(scene, each)),
            ),
          )
        : h("p", heading),
      !(name in view.vetted) && offer?.("Vet", `favour ${name}`),
    );
  };
  return panel(
    "Informants",
    h("span.note", `${bought} of the ${people.length} are bought, and agree on their lies.`),
    h("ul.panel", people.map(person)),
  );
}
