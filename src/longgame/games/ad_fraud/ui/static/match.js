/** An auto match. No seat may see another's side until the end, so it is shown from its record. */

import { fill, h } from "/static/js/dom.js";
import { busy, link } from "/static/js/parts.js";
import { racingPage } from "/static/js/racing.js";
import { replayAddress } from "/static/js/theatre.js";
import { createOverview } from "./overview.js";

function stageFor([lane]) {
  const node = h("div.stack");
  let overview;
  function update() {
    if (overview) return;
    if (lane.episode) {
      overview = createOverview(lane);
      fill(
        node,
        overview.node,
        h("p.actions", link("Replay it from one seat, with its reasoning", replayAddress(lane))),
      );
    } else {
      fill(node, busy(`The agents are playing: the Investigator has made ${lane.last} moves…`));
      lane.loadRecord(update);
    }
  }
  update();
  return { node, update, close: () => overview?.close() };
}

await racingPage({
  lanes: ["reference"],
  defaults: { task: "sophisticated" },
  hasVariants: false,
  action: "Run the match",
  heading: "Three agents, one queue",
  text: "The Fraudster plants ads, the Investigator reviews them, and the Auditor checks the record. Here you see what none of them can: all three sides.",
  stageFor,
});
