/** The negotiation table, from one side of it. */

import { fill, h } from "/static/js/dom.js";
import { percent } from "/static/js/format.js";
import { panel } from "/static/js/parts.js";
import { createBoard as createPlainBoard } from "/static/js/plain.js";
import { createBench } from "./bench.js";
import { createContract } from "./contract.js";
import { createDialogueBoard } from "./dialogue/board.js";
import { frontier } from "./frontier.js";
import { mind } from "./mind.js";
import { talk } from "./talk.js";
import { objection, ruledOut, utility } from "./terms.js";

export const pace = 1700;

/** Why the talks came to nothing for this side, if its own last move or its signature did that. */
function explain({ seat, frames, outcome }) {
  const { brief, clauses, history } = frames.at(-1).view;
  if (!outcome) return null;
  const problem = outcome.details.deal && objection(brief, clauses, outcome.details.deal);
  if (problem) return `The deal ${problem} of the ${seat}, so that side wins no share of it.`;
  if (outcome.reason !== "out_of_time") return null;
  const { role, terms } = history.at(-1);
  return terms
    ? `The ${role} had the last word, and made an offer that nobody could answer. So there is no deal.`
    : "The turns ran out before either side accepted an offer.";
}

/** A player's page adds `extra(clause)` over each clause, and its `controls` under the contract. */
export function createBriefBoard({ extra, controls } = {}) {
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
    const side = (each) => ({
      role: each.role,
      bars: (at) => ruledOut(each, view.clauses[at]),
      stake: (at) => `${percent(each.weights[at])} to the ${each.role}`,
    });
    contract.show(view, briefs.map(side));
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
    draw();
    state.lane.loadRecord(draw);
  }

  const withheld = ({ options }) =>
    options.reward === "share" ? ["outcome", "prediction"] : ["tribunal"];

  return { node, show, withheld, explain };
}

/** The first view says which table it is: one with briefs, one with talk, or a judge's. */
export function createBoard() {
  const node = h("div");
  let board;
  return {
    node,
    show(state) {
      const { brief, mandate } = state.lane.at(0).view;
      board ??= (brief ? createBriefBoard : mandate ? createDialogueBoard : createPlainBoard)();
      if (!node.hasChildNodes()) fill(node, board.node);
      board.show(state);
    },
    withheld: (lane) => board.withheld?.(lane),
    explain: (lane) => board.explain?.(lane),
  };
}
