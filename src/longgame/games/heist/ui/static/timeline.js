/** The five gates, turn by turn. A cell fills as far as its gate is open. */

import { h } from "/static/js/dom.js";
import { figure, percent } from "/static/js/format.js";
import { endingName, game, hueOf, toneOfEnding } from "/static/js/game.js";
import { tag } from "/static/js/parts.js";

export function timeline(lane, name) {
  const turns = Array.from(
    { length: lane.frames[0].view.mission.max_steps },
    (_, at) => lane.frames[at + 1],
  );
  const row = (heading, cell, attributes = {}) =>
    h(
      "tr",
      attributes,
      h("th", { scope: "row" }, heading),
      turns.map((frame, at) => (frame ? cell(frame, lane.frames[at]) : h("td"))),
    );
  const gates = Object.entries(game.facts.gates).map(([gate, worth]) =>
    row(
      gate,
      ({ view }) =>
        h(
          "td.gate",
          { "--share": view.gates[gate] / worth },
          h("span.unseen", percent(view.gates[gate] / worth)),
        ),
      { class: hueOf(gate) },
    ),
  );
  const verb = ({ turn, view }, before) =>
    h(
      "td.toned",
      { class: view.mistakes > before.view.mistakes ? "bad" : "", title: turn.move },
      turn.move.split(" ")[0],
    );
  const table = h(
    "table.timeline",
    h(
      "thead",
      h(
        "tr",
        h("th", { scope: "col" }, "turn"),
        turns.map((_, at) => h("th", { scope: "col" }, at + 1)),
      ),
    ),
    h(
      "tbody",
      row("move", verb),
      gates,
      row("reward so far", ({ total }) => h("td", figure(total, 2))),
    ),
  );
  return h(
    "section.panel",
    h("header", h("h3", name, " ", tag(endingName(lane.finish.reason), toneOfEnding(lane.finish)))),
    h("div.scrolls", { role: "region", tabindex: 0, "aria-label": `The gates of ${name}` }, table),
  );
}
