/** Two agents bargain out of sight, and the page opens on the end of their talks. */

import { fill, h } from "/static/js/dom.js";
import { busy, link } from "/static/js/parts.js";
import { racingPage } from "/static/js/racing.js";
import { replayAddress } from "/static/js/theatre.js";
import { createBoard } from "./board.js";

function stageFor([lane]) {
  const [node, board] = [h("div.stack"), createBoard()];
  function update() {
    if (!lane.id) return fill(node, busy(`The lawyers are bargaining: move ${lane.last}…`));
    board.show({ lane, index: lane.last });
    return fill(
      node,
      board.node,
      h("p.actions", link("See how they got there", replayAddress(lane))),
    );
  }
  update();
  return { node, update, close: () => null };
}

await racingPage({
  lanes: ["bayesian"],
  hasVariants: false,
  hasExtraTasks: false,
  action: "Let them bargain",
  heading: "Three judges, and the middle one counts",
  text: "Choose two lawyers. If they sign, a neutral arbiter and a partner from each firm score the deal, and give their reasons.",
  stageFor,
});
