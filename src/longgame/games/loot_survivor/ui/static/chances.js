/** A network's raw output is the chance that it gave each move. */

import { h } from "/static/js/dom.js";
import { percent } from "/static/js/format.js";
import { meter } from "/static/js/parts.js";

const MOST_SHOWN = 6;

/** By spelling, or null for a script or a language model, which give none. */
export function chancesOf(decision) {
  const { raw, prompt } = decision?.trace ?? {};
  if (!raw || prompt) return null;
  try {
    const chances = JSON.parse(raw);
    return Object.values(chances).every((chance) => typeof chance === "number") ? chances : null;
  } catch {
    return null;
  }
}

/** `nameOf(move)` says what a move means in the present view. */
export function chanceList(decision, nameOf) {
  const chances = chancesOf(decision);
  if (!chances) {
    return [
      h("p.move", nameOf(decision.move)),
      h("p.note", "Only a network, such as entry:champion, gives its probabilities."),
    ];
  }
  const rows = Object.entries(chances)
    .filter(([move], at) => at < MOST_SHOWN || move === decision.move)
    .map(([move, chance]) =>
      h(
        "li",
        { class: move === decision.move ? "drawn" : "" },
        h("span", nameOf(move), move === decision.move && h("span.unseen", " (drawn)")),
        meter(chance),
        h("span.number", percent(chance)),
      ),
    );
  return h("ul.chances", rows);
}
