/** The end of a review, beside what the Bayes reviewer makes of the same seed. */

import { get } from "/static/js/api.js";
import { fill, h, toQuery } from "/static/js/dom.js";
import { figure, percent, words } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { getReplay, laneOf } from "/static/js/lanes.js";
import { attempt, link, panel, source, table, tag } from "/static/js/parts.js";
import { rulingOf, truthOf } from "./cases.js";

const SEAT = "investigator";

function scores(name, { outcome, frames }) {
  const { accuracy, checks } = outcome.metrics[SEAT];
  return [
    h("strong", name),
    h("strong", figure(outcome.objectives[SEAT], 2)),
    figure(frames.at(-1).total, 2),
    percent(accuracy),
    figure(checks),
  ];
}

function verdicts(lanes) {
  // The Fraudster answers each reviewer differently, so only the starting ads are the same for both.
  const starting = lanes[0].frames.at(-1).view.cases.filter(({ listing }) => !listing.arrived);
  return starting.map(({ listing: { ad_id: id, brand } }) => {
    const truth = truthOf(lanes[0].outcome, id);
    const said = lanes.map(({ frames }) => {
      const each = frames.at(-1).view.cases[id - 1];
      const isRight = rulingOf(each) === truth.verdict;
      return tag(
        `${each.verdict?.verdict ?? "no verdict"}: ${isRight ? "right" : "wrong"}`,
        isRight ? "good" : "bad",
      );
    });
    return [`${id} ${brand}`, words(truth.scheme), ...said];
  });
}

export function debrief(lane) {
  const body = h("div.panel");
  attempt(body, "The Bayes reviewer is taking the same queue…", async () => {
    const { task, seed, options } = (await getReplay(lane.id)).episode;
    const same = { task, seed, agent: "bayes", options: JSON.stringify(options) };
    const bayes = laneOf(await get(`${game.path}/episode`, same), SEAT);
    fill(
      body,
      table(
        "The scores",
        ["Reviewer", "#Grader score", "#Return", "#Right verdicts", "#Checks"],
        [scores("You", lane), scores("bayes", bayes)],
      ),
      h(
        "p.note",
        "Over many queues, the best constant policy scores 0 and bayes scores 1. One queue owes much to luck, and may fall outside that.",
        !options.solo && " It played against the default Fraudster.",
      ),
      h(
        "details",
        { open: lane.frames[0].view.cases.length < 10 },
        h("summary", "Ad by ad"),
        table(
          "The verdicts on the starting ads",
          ["Ad", "In truth", "You", "bayes"],
          verdicts([lane, bayes]),
        ),
      ),
      h(
        "p.actions",
        link("Watch bayes do it", `${game.path}/replay?${toQuery(same)}`, { class: "small" }),
      ),
    );
  });
  return panel("The debrief", source("computed"), body);
}
