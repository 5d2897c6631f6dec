/** The contract: a track for each clause, on which the two sides' offers close in. */

import { fill, h } from "/static/js/dom.js";
import { lastOffer, nameOf, placeOf, spelled } from "./terms.js";

const ROLES = ["client", "vendor"];

/** `extra(clause)` is laid over each track. With `hasPoints`, the first side's `points` stand on it. */
export function createContract(clauses, extra, { hasPoints = false } = {}) {
  const rows = clauses.map((clause) => {
    const pins = Object.fromEntries(ROLES.map((role) => [role, h("span.pin", { class: role })]));
    const [weights, stops] = [h("span.weights"), h("span.stops")];
    const track = h("div.track", stops, Object.values(pins), extra?.(clause));
    const node = h("li.clause", h("div", h("strong", nameOf(clause.name)), weights), track);
    return { clause, pins, weights, stops, node };
  });

  /** Of each side whose brief may be shown: its `role`, what it `bars(at)`, and its `stake(at)`. */
  function show({ history, ending }, sides) {
    const deal =
      ending === "deal" &&
      lastOffer(
        history,
        ROLES.find((role) => role !== history.at(-1).role),
      );
    for (const [at, { clause, pins, weights, stops }] of rows.entries()) {
      for (const role of ROLES) {
        const value = (deal || lastOffer(history, role))?.[clause.name];
        const pin = Object.assign(pins[role], { hidden: value === undefined });
        if (pin.hidden) continue;
        pin.style.setProperty("--at", placeOf(clause, value));
        fill(pin, h("span.unseen", `The ${role}: `), spelled(clause.name, value));
      }
      const barring = (value) => sides.find((side) => side.bars(at).includes(value))?.role;
      fill(
        stops,
        clause.values.map((value, rank) =>
          h("i", {
            class: barring(value) ? `barred ${barring(value)}` : "",
            "data-points": sides[0].points?.[at][rank],
          }),
        ),
      );
      fill(
        weights,
        sides.map((side) => h("span", { class: side.role }, side.stake(at))),
      );
    }
  }

  const best = hasPoints ? "usual best" : "best";
  const ends = h(
    "p.ends",
    h("span.client", `← the client's ${best}`),
    h("span.vendor", `the vendor's ${best} →`),
  );
  const key = h(
    "p.note",
    extra && h("span.draft", "Drag the rings to draft your offer. "),
    hasPoints && "A number is that value's points to this side. ",
    "A cross is a value that a side's dealbreaker rules out.",
  );
  return {
    node: h(
      "div.contract",
      { class: hasPoints && "pointed" },
      ends,
      h(
        "ul",
        rows.map((row) => row.node),
      ),
      key,
    ),
    show,
  };
}
