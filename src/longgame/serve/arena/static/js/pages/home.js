/** The home page's live parts: an episode of the first game, the counters, and the status. */

import { get, poll } from "../api.js";
import { createBoard } from "../board.js";
import { fill, h } from "../dom.js";
import { count, figure } from "../format.js";
import { game } from "../game.js";
import { laneOf } from "../lanes.js";
import { attempt, button, counters, endingsOf, playedBy, source, tag } from "../parts.js";
import { Transport } from "../transport.js";

const MODEL_STATES = {
  idle: ["loads on first use", ""],
  loading: ["loading", "warn"],
  ready: ["ready", "good"],
  unavailable: ["not available", "bad"],
};

async function showcase(node) {
  const seed = 1 + Math.floor(Math.random() * 999);
  const replay = await get(`${game.path}/episode`, { agent: "reference", seed });
  const lane = laneOf(replay, game.firstSeat);
  const [board, move] = [createBoard({ isShowcase: true }), h("code")];
  const toggle = button(null, () => transport.setPlaying(!transport.isPlaying), { class: "small" });
  const transport = new Transport(
    (index) => {
      board.show({ lane, index, lanes: [lane], speed: 1 });
      fill(move, lane.at(index).turn?.move);
      fill(toggle, transport.isPlaying ? "Pause" : index === lane.last ? "Again" : "Play");
    },
    { isInAddress: false },
  );
  const caption = h("span.note", source("computed"), ` reference, on seed ${seed}. `, move);
  fill(node, board.node, h("figcaption", caption, toggle));
  transport.reach(lane.last, true);
}

async function showStatus() {
  const [{ games, played, ...totals }, health, { models, games: about }] = await Promise.all(
    ["/api/counters", "/health", "/games/models"].map((path) => get(path)),
  );
  fill(
    document.getElementById("counters"),
    counters(Object.entries(totals).map(([name, total]) => [name, figure(total)])),
  );
  fill(
    document.getElementById("endings"),
    Object.entries(games).map(([name, { episodes, endings }]) => {
      const { title = name, endings: names = {} } = about[name] ?? {};
      return episodes > 0 && h("li", h("strong", title), `: ${endingsOf(endings, names)}.`);
    }),
  );
  fill(document.getElementById("played"), playedBy(played));
  const isHealthy = health.status === "healthy";
  fill(
    document.getElementById("status"),
    h(
      "li",
      h("span", `The server, with ${count(health.open_episodes, "open episode")}`),
      tag(health.status, isHealthy ? "good" : "bad"),
    ),
    models.map(({ game: title, name, status, problem }) =>
      h(
        "li",
        h("span", `${title}: `, h("code", name)),
        tag(...MODEL_STATES[status]),
        problem && h("span.note", problem),
      ),
    ),
  );
}

const node = document.getElementById("showcase");
attempt(node, "Dealing…", () => showcase(node));
await poll(4, () =>
  showStatus().catch((error) => fill(document.getElementById("status"), h("li", error.message))),
);
