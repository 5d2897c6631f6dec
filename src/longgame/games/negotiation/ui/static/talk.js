/** What was said at the table. */

import { h } from "/static/js/dom.js";
import { panel } from "/static/js/parts.js";
import { actInWords } from "./dialogue/acts.js";
import { inWords, nameOf } from "./terms.js";

/** In the tasks with talk, a move has `words`. It has the `acts` behind them, if those may be shown. */
export function speech(
  { role, action_type: kind, terms, clause, answer, message, words, acts },
  isFresh = true,
) {
  const said = {
    offer: () => inWords(terms).join(" · "),
    ask: () => `How much does this matter to you: ${nameOf(clause).toLowerCase()}?`,
    accept: () => "We accept.",
    walk_away: () => "We are leaving.",
    invalid: () => "(a lost turn)",
  }[kind]();
  return h(
    "li.speech",
    { class: `${role} ${isFresh ? "fresh" : ""}` },
    h("span.eyebrow", role),
    answer && h("span", `It matters: ${answer}.`),
    h("strong", said),
    words && h("q.words", words),
    acts?.length > 0 && h("span.note.meant", `Meant: ${acts.map(actInWords).join("; ")}.`),
    message && h("span", words !== undefined && h("span.note", "Free text: "), h("q", message)),
  );
}

export function talk({ history, turn, max_turns: turns }) {
  const list = h(
    "ol.talk",
    { tabindex: 0, "aria-label": "What was said" },
    history.map((event, at) => speech(event, at >= history.length - 2)),
  );
  queueMicrotask(() => list.scrollTo(0, list.scrollHeight));
  const clock = h("span.note", `Turn ${Math.min(turn, turns)} of ${turns}`);
  return panel(
    "At the table",
    clock,
    history.length ? list : h("p.note", "Nobody has spoken yet."),
  );
}
