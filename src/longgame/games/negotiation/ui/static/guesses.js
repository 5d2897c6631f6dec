/** The form for a player's predictions. A part that is never touched is left out, and scores 0. */

import { fill, h } from "/static/js/dom.js";
import { percent, sum } from "/static/js/format.js";
import { field, select } from "/static/js/parts.js";
import { inWords, nameOf, other } from "./terms.js";

const REPLIES = ["accept", "counter", "walk"];
const LASTING = ["priorities", "limits", "reservation"];

/** It starts from the `last` prediction that was sent, so that a reload loses none. */
export function createGuesses({ clauses, role }, last = {}) {
  const touched = new Set();
  /** The parts that go on exactly as they were sent, until they are touched. */
  const kept = Object.fromEntries(
    LASTING.filter((part) => last[part] != null).map((part) => [part, last[part]]),
  );
  const sliders = [];

  function slider(part, label, start) {
    const [input, output] = [
      h("input", { type: "range", min: part === "priorities" ? 1 : 0, value: start }),
      h("span"),
    ];
    input.addEventListener("input", () => {
      touched.add(part);
      delete kept[part];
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
    {
      onchange() {
        delete kept.limits;
        update();
      },
    },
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

  function restore({ priorities, limits, reservation: least }) {
    const [barred, part] = Object.entries(limits ?? {}).sort((a, b) => b[1] - a[1])[0] ?? [];
    for (const [at, { input }] of priorities ? weights.entries() : [])
      input.value = 100 * priorities[clauses[at].name];
    if (part) [breaker.value, share.input.value] = [barred, 100 * part];
    if (least != null) reservation.input.value = 100 * least;
    for (const name of Object.keys(kept)) touched.add(name);
  }

  restore(kept);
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
      const all = { ...Object.fromEntries(parts), ...kept };
      return Object.keys(all).length ? all : undefined;
    },
  };
}
