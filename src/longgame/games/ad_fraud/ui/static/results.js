/** Each role's reward, over the matches that this server has stored. */

import { get } from "/static/js/api.js";
import { fill, h } from "/static/js/dom.js";
import { figure, sum } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { agentName } from "/static/js/panels.js";
import { attempt, link, notice, source, table } from "/static/js/parts.js";

const LATEST = 200;

const body = h("div.stack");
fill(document.getElementById("roles"), h("h2", "Each role's reward ", source("computed")), body);

await attempt(body, "Reading the stored matches…", async () => {
  const { episodes } = await get("/api/episodes", { game: game.name, limit: LATEST });
  const matches = episodes.filter(({ options }) => !options.solo && options.reward === "table");
  const sittings = matches.flatMap(({ seats }) =>
    Object.entries(seats).map(([seat, result]) => ({ seat, ...result })),
  );
  const groups = [...Map.groupBy(sittings, ({ seat, agent }) => `${seat} ${agent}`)].sort();
  const rows = groups.map(([, group]) => {
    const mean = (key) => figure(sum(group.map((each) => each[key])) / group.length, 3);
    return [
      group[0].seat,
      agentName(group[0]),
      figure(group.length),
      mean("return"),
      mean("objective"),
    ];
  });
  fill(
    body,
    rows.length
      ? [
          table(
            "Each role's reward",
            ["Role", "Agent", "#Matches", "#Mean return", "#Mean objective"],
            rows,
          ),
          h(
            "p.note",
            `From the three-seat matches among the latest ${LATEST} episodes here. They share no seeds or tasks, so to compare agents, see `,
            h("a", { href: `${game.path}/ladder` }, "the ladder"),
            ".",
          ),
        ]
      : notice(
          "No three-seat match has been played on this server yet.",
          "",
          link("Run an auto match", `${game.path}/match?start`, { class: "small" }),
        ),
  );
});
