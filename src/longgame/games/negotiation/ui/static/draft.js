/** A lawyer's draft, which is a slider over each clause, and the warning that time is up. */

import { fill, h } from "/static/js/dom.js";
import { notice } from "/static/js/parts.js";
import { lastOffer, nameOf, spelled } from "./terms.js";

const LAST_MOVE =
  "This is your last move. They can still accept an offer, but you cannot answer theirs.";
export const LAST_WORD =
  "You have the last word. Nobody can answer an offer or a question, so only accepting makes a deal.";

export const hasLastWord = ({ turn, max_turns: turns, role, opener }) =>
  turn === turns && role !== opener;

export const lastCall = (view) =>
  view.turn === view.max_turns && notice(hasLastWord(view) ? LAST_WORD : LAST_MOVE, "warn");

/** `now()` is the view. The draft starts from the side's last offer, or else from its `opening(at)`. */
export function createDraft(now, onchange, opening) {
  const sliders = new Map();

  function place(clause, terms) {
    const { input, pin } = sliders.get(clause);
    const { name, values } = clause;
    if (terms) input.value = values.indexOf(terms[name]);
    input.ariaValueText = spelled(name, values[input.value]);
    fill(pin, input.ariaValueText).style.setProperty("--at", input.value / input.max);
  }

  function start(clause) {
    const { history, role, clauses } = now();
    const at = clauses.findIndex(({ name }) => name === clause.name);
    const first = opening?.(at) ?? clause.values.at(role === "vendor" ? -1 : 0);
    place(clause, lastOffer(history, role) ?? { [clause.name]: first });
  }

  return {
    slider(clause) {
      const { role } = now();
      const input = h("input", {
        type: "range",
        max: clause.values.length - 1,
        "aria-label": `Your offer: ${nameOf(clause.name)}`,
        oninput() {
          place(clause);
          onchange();
        },
      });
      const pin = h("span.pin", { class: role, "aria-hidden": "true" });
      sliders.set(clause, { input, pin });
      start(clause);
      return h("div.draft", { class: role }, input, pin);
    },
    read: () =>
      Object.fromEntries(
        [...sliders].map(([{ name, values }, { input }]) => [name, values[input.value]]),
      ),
    restart() {
      for (const clause of sliders.keys()) start(clause);
    },
  };
}
