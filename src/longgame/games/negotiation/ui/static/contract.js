/** The contract: a track for each clause, on which the two sides' offers close in. */

import { fill, h } from "/static/js/dom.js";
import { percent } from "/static/js/format.js";
import { lastOffer, nameOf, placeOf, ruledOut, spelled } from "./terms.js";

const ROLES = ["client", "vendor"];

/** `extra(clause)` is laid over each track. */
export function createContract(clauses, extra) {
  const rows = clauses.map((clause) => {
    const pins = Object.fromEntries(ROLES.map((role) => [role, h("span.pin", { class: role })]));
    const [weights, stops] = [h("span.weights"), h("span.stops")];
    const track = h("div.track", stops, Object.values(pins), extra?.(clause));
    const node = h("li.clause", h("div", h("strong", nameOf(clause.name)), weights), track);
    return { clause, pins, weights, stops, node };
  });

  /** `briefs` are those that may be shown. */
  function show({ history, ending }, briefs) {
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
      const barring = (value) =>
        briefs.find((brief) => ruledOut(brief, clause).includes(value))?.role;
      fill(
        stops,
        clause.values.map((value) =>
          h("i", { class: barring(value) ? `barred ${barring(value)}` : "" }),
        ),
      );
      fill(
        weights,
        briefs.map((brief) =>
          h("span", { class: brief.role }, `${percent(brief.weights[at])} to the ${brief.role}`),
        ),
      );
    }
  }

  const ends = h(
    "p.ends",
    h("span.client", "← the client's best"),
    h("span.vendor", "the vendor's best →"),
  );
  const key = h(
    "p.note",
    extra && h("span.draft", "Drag the rings to draft your offer. "),
    "A cross is a value that a side's dealbreaker rules out.",
  );
  return {
    node: h(
      "div.contract",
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
