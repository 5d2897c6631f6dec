/** The lanes of a race. A bar is hatched while it can still change, and solid once it is a return. */

import { fill, h } from "./dom.js";
import { count, figure } from "./format.js";
import { endingName, game, objectiveOf, toneOfEnding } from "./game.js";
import { overridesIn } from "./panels.js";
import { tag } from "./parts.js";

export function createStandings(lanes, choose) {
  const rows = lanes.map((lane, at) => {
    const parts = {
      last: h("code.last"),
      bar: h("span.bar"),
      total: h("span.total.number"),
      state: h("span.state.number"),
    };
    const name = h("code", lane.agent, lane.oracle && lane.agent !== "oracle" && " (oracle)");
    const node = h(
      "button.lane",
      { type: "button", class: `hue-${at}`, onclick: () => choose(at) },
      name,
      Object.values(parts),
    );
    return { lane, node, ...parts };
  });

  function show(index, chosen) {
    const totals = lanes.flatMap((lane) =>
      lane.frames.slice(0, index + 1).map((frame) => frame.total),
    );
    const [low, high] = [Math.min(0, ...totals), Math.max(1, ...totals)];
    const across = (value) => `${(100 * value) / (high - low)}%`;
    for (const [at, row] of rows.entries()) {
      const { lane, bar } = row;
      const { total, turn } = lane.at(index);
      const isOver = lane.isOverAt(index);
      const overrides = overridesIn(lane.frames.slice(0, index + 1));
      row.node.ariaCurrent = String(at === chosen);
      bar.classList.toggle("settled", isOver);
      bar.style.setProperty("--zero", across(-low));
      bar.style.setProperty("--from", across(Math.min(0, total) - low));
      bar.style.setProperty("--length", across(Math.abs(total)));
      const objective =
        isOver && !game.isWonOrLost && `${objectiveOf(lane)} ${figure(lane.finish.objective)}`;
      fill(
        row.last,
        overrides > 0 && [tag(count(overrides, "override"), "warn"), " "],
        objective || turn?.move,
      );
      fill(row.total, figure(total));
      const unfinished = lane.isLostAt(index) ? tag("lost, not scored", "warn") : tag("playing");
      fill(
        row.state,
        isOver ? tag(endingName(lane.finish.reason), toneOfEnding(lane.finish)) : unfinished,
      );
    }
  }

  const label = "The lanes, with each one's reward. Choose one to follow it.";
  return {
    node: h(
      "div.card.lanes",
      { role: "group", "aria-label": label },
      rows.map((row) => row.node),
    ),
    show,
  };
}
