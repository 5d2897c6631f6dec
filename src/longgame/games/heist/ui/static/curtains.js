/** The screens before and after a job. */

import { h } from "/static/js/dom.js";
import { figure, title } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { counters, meter } from "/static/js/parts.js";
import { epilogue, listed } from "./story.js";

export const legend = () =>
  h(
    "ul.legend",
    h(
      "li.keys",
      ["W", "A", "S", "D"].map((key) => h("kbd", key)),
      " or arrows to walk",
    ),
    h("li.keys", h("kbd", "E"), " to deal"),
    h("li.keys", h("kbd", "F"), " to follow the Operator"),
    h("li", "Tap or click a place to go there"),
  );

export const opening = (...controls) =>
  h(
    "section.curtain-card",
    h("p.eyebrow", "Neon Meridian, after midnight"),
    h("h2", "You are Vex."),
    h(
      "p",
      "Scout the target, win over the factions that the job needs, run the operation, and get out with the pass phrase before your turns are gone.",
    ),
    legend(),
    controls,
  );

export function closing(lane, ...actions) {
  const { view, total } = lane.frames.at(-1);
  const [headline, sentence] = epilogue(view, lane.finish.reason);
  const { allies, extraction_sector: exit, operation_code: code, phrase } = lane.outcome.details;
  const gates = Object.entries(game.facts.gates).map(([gate, worth], at) =>
    h(
      "li",
      { class: `hue-${at}` },
      h("span", gate),
      meter(view.gates[gate] / worth),
      h("small", figure(view.gates[gate], 2)),
    ),
  );
  const isWon = lane.finish.objective > 0;
  return h(
    "section.curtain-card",
    { class: isWon ? "good" : "bad" },
    h("p.eyebrow", isWon ? "Mission won" : "Mission lost"),
    h("h2.toned", headline),
    h("p", sentence),
    h(
      "dl.counters",
      counters([
        ["return", figure(total)],
        ["turns", `${view.step_count} of ${view.mission.max_steps}`],
        ["mistakes", view.mistakes],
      ]),
    ),
    h("ul.gates", { "aria-label": "What each gate was worth" }, gates),
    h(
      "p.note",
      `The job needed ${listed(allies)}. The code was ${code}, the way out ${title(exit)}, and the phrase “${phrase}”.`,
    ),
    h("p.actions", actions),
  );
}
