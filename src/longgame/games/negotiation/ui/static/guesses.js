/** The form for a player's predictions. A part that is never touched is left out, and scores 0. */

import { fill, h } from "/static/js/dom.js";
import { percent, sum } from "/static/js/format.js";
import { field, select } from "/static/js/parts.js";
import { inWords, nameOf, other } from "./terms.js";

const REPLIES = ["accept", "counter", "walk"];

export function createGuesses({ clauses, role }) {
  const touched = new Set();
  const sliders = [];

  function slider(part, label, start) {
    const [input, output] = [
      h("input", { type: "range", min: part === "priorities" ? 1 : 0, value: start }),
      h("span"),
    ];
    input.addEventListener("input", () => {
      touched.add(part);
      update();
    });
    const made = { part, input, output, node: h("label.guess", h("span", label), output, input) };
    sliders.push(made);
    return made;
  }

  const weights = clauses.map(({ name }) => slider("priorities", nameOf(name), 50));
  const breaker = select(
    [["", "I cannot tell"], ...clauses.map(({ name }) => [name, nameOf(name)])],
    "",
    { onchange: update },
  );
  const [share, reservation] = [
    slider("limits", "Share of it ruled out", 35),
    slider("reservation", "Their reservation", 35),
  ];
  const probeTerms = h("span");
  const probe = slider("probe", ["Could they sign ", probeTerms, "?"], 50);
  const next = select([["", "I cannot tell"], ...REPLIES], "");

  const shareOf = ({ part, input }) =>
    input.valueAsNumber /
    (part === "priorities" ? sum(weights.map((each) => each.input.valueAsNumber)) : 100);

  function update() {
    touched[breaker.value ? "add" : "delete"]("limits");
    share.node.hidden = !breaker.value;
    for (const each of sliders)
      fill(each.output, touched.has(each.part) ? percent(shareOf(each)) : "no guess");
  }

  const byClause = (value) =>
    Object.fromEntries(clauses.map(({ name }, at) => [name, value(name, at)]));
  const group = (legend, ...children) => h("fieldset.panel", h("legend.eyebrow", legend), children);

  return {
    node: h(
      "details",
      h("summary", `Predict the ${other(role)}'s brief`),
      h(
        "p.note",
        "Your guesses go with every move, in secret, and are graded at the end. A wild one costs more than none.",
      ),
      h(
        "div.split",
        group(
          "What matters to them",
          weights.map((each) => each.node),
        ),
        group(
          "Where they stop",
          field("Their dealbreaker", breaker, "wide"),
          share.node,
          reservation.node,
        ),
        group("This turn", probe.node, field("Their next move (not paid)", next, "wide")),
      ),
    ),
    show(view) {
      touched.delete("probe");
      next.value = "";
      fill(probeTerms, inWords(view.probe_offer).join(", "));
      update();
    },
    read() {
      const parts = Object.entries({
        priorities:
          touched.has("priorities") && byClause((_, at) => Number(shareOf(weights[at]).toFixed(3))),
        limits:
          touched.has("limits") &&
          byClause((name) => (name === breaker.value ? shareOf(share) : 0)),
        reservation: touched.has("reservation") && shareOf(reservation),
        probe_accept: touched.has("probe") && shareOf(probe),
        next_action:
          next.value !== "" &&
          Object.fromEntries(REPLIES.map((reply) => [reply, Number(reply === next.value)])),
      }).filter(([, value]) => value !== false);
      return parts.length ? Object.fromEntries(parts) : undefined;
    },
  };
}
