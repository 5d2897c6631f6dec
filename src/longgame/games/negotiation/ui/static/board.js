/** The negotiation table, from one side of it. */

import { fill, h } from "/static/js/dom.js";
import { panel } from "/static/js/parts.js";
import { createBoard as createPlainBoard } from "/static/js/plain.js";
import { createBench } from "./bench.js";
import { createContract } from "./contract.js";
import { frontier } from "./frontier.js";
import { mind } from "./mind.js";
import { talk } from "./talk.js";
import { objection, utility } from "./terms.js";

export const pace = 1700;

/** Why the talks came to nothing for this side, if its own last move or its signature did that. */
function explain({ seat, frames, outcome }) {
  const { brief, clauses, history } = frames.at(-1).view;
  if (!brief || !outcome) return null;
  const problem = outcome.details.deal && objection(brief, clauses, outcome.details.deal);
  if (problem) return `The deal ${problem} of the ${seat}, so that side wins no share of it.`;
  if (outcome.reason !== "out_of_time") return null;
  const { role, terms } = history.at(-1);
  return terms
    ? `The ${role} had the last word, and made an offer that nobody could answer. So there is no deal.`
    : "The turns ran out before either side accepted an offer.";
}

/** A player's page adds `extra(clause)` over each clause, and its `controls` under the contract. */
export function createBoard({ extra, controls } = {}) {
  const [node, bench, brief, panels] = [h("div.stack"), h("div"), h("span.note"), h("div.split")];
  const benches = new Map();
  let shown, contract;

  function draw() {
    const { lane, index } = shown;
    const { view } = lane.at(index);
    if (lane.isOverAt(index) && lane.outcome && !benches.has(lane))
      benches.set(lane, createBench(lane));
    // Once its end has been seen, a lane's secrets stay in the open, so that one can go back and compare.
    const isRevealed = benches.has(lane);
    if (!contract) {
      contract = createContract(view.clauses, extra);
      fill(node, bench, panel("The contract", brief, contract.node, controls), panels);
    }
    const briefs = isRevealed ? Object.values(lane.outcome.details.briefs) : [view.brief];
    contract.show(view, briefs);
    fill(
      brief,
      "Reservation: ",
      briefs.map((each, at) => [
        at > 0 && ", ",
        h("span", { class: each.role }, `${each.role} ${utility(each.reservation_utility)}`),
      ]),
    );
    const wanted = lane.isOverAt(index) && benches.get(lane);
    if (bench.firstChild !== wanted) fill(bench, wanted);
    fill(panels, talk(view), frontier(lane, view), mind(lane, index, isRevealed));
  }

  function show(state) {
    shown = state;
    if (!("brief" in state.lane.at(0).view)) {
      const plain = createPlainBoard();
      plain.show(state);
      fill(node, plain.node);
      return;
    }
    draw();
    state.lane.loadRecord(draw);
  }

  const withheld = ({ seat, options }) =>
    seat === "vendor" || seat === "client"
      ? options.reward === "share"
        ? ["outcome", "prediction"]
        : ["tribunal"]
      : [];

  return { node, show, withheld, explain };
}
