/** One episode from a link, or the list of those that are stored. */

import { get } from "../api.js";
import { fill, h, query, setAddress, toQuery } from "../dom.js";
import { figure, when, words } from "../format.js";
import { game, toneOfEnding } from "../game.js";
import { getReplay, laneOf } from "../lanes.js";
import { agentName } from "../panels.js";
import { attempt, button, copyButton, link, notice, source, table, tag } from "../parts.js";
import { invitation } from "../racing.js";
import { replayAddress, Theatre } from "../theatre.js";

const PAGE = 25;

const [status, body] = [h("div"), h("div.stack")];
const given = Object.fromEntries(query);

function fetchReplay() {
  const { episode, audit, file, task, seat, agent, seed, options } = given;
  if (episode) return getReplay(episode);
  if (audit) return get(`${game.path}/audit/episode`, { source: audit, file });
  return get(`${game.path}/episode`, { task, seat, agent, seed, options });
}

/** What a remote player may have had besides its own wits. An agent's seed is no help to it. */
function help(isRemote, isSeedChosen) {
  if (!isRemote || isSeedChosen === false) return null;
  return [" ", isSeedChosen ? tag("chosen seed", "warn") : tag("advice and seed not recorded")];
}

async function showEpisode() {
  const replay = await fetchReplay();
  const { episode, verified, problem } = replay;
  if (episode.game !== game.name) {
    location.replace(
      `/games/${encodeURIComponent(episode.game)}/replay${location.search}${location.hash}`,
    );
    return;
  }
  const seats = Object.keys(episode.agents);
  let theatre;

  function showFrom(seat) {
    theatre?.close();
    theatre = new Theatre([laneOf(replay, seat, given.episode)], { isPlaying: false });
    const choose = (other) => () => {
      setAddress({ ...given, seat: other });
      showFrom(other);
    };
    const seatButton = (each) =>
      button(`${words(each)}: ${episode.agents[each].spec}`, choose(each), {
        class: "small",
        "aria-pressed": String(each === seat),
        "data-key": each,
      });
    const variants = Object.entries(episode.options).map(([name, value]) => `, ${name}=${value}`);
    const facts = h(
      "span.note",
      [source(given.agent ? "computed" : "recorded"), " "],
      verified ? tag("replays exactly", "good") : tag("not verified", "warn"),
      ` ${episode.task}, seed ${episode.seed}${variants.join("")}`,
      help(episode.agents[seat].spec === "remote", episode.chosen_seed),
    );
    fill(
      body,
      h(
        "p.actions.spread",
        facts,
        h(
          "span.actions",
          seats.length > 1 && !given.agent && seats.map(seatButton),
          copyButton("Copy the link to this move", () => `#move-${theatre.transport.index}`),
        ),
      ),
      !verified &&
        notice(
          problem ?? "It was played under older rules, so it is shown but cannot be checked.",
          "warn",
        ),
      theatre.node,
    );
  }

  const audited = seats.find((seat) => given.file?.includes(`-${seat}-`));
  showFrom(seats.includes(given.seat) ? given.seat : (audited ?? seats[0]));
}

function row(summary) {
  const [[seat, result]] = Object.entries(summary.seats);
  const players = Object.values(summary.seats);
  return [
    h("a", { href: replayAddress({ id: summary.id, seat }) }, when(summary.finished_at)),
    players.map((each, at) => [at > 0 && ", ", agentName(each)]),
    [
      summary.task,
      help(
        players.some(({ agent }) => agent === "remote"),
        summary.chosen_seed,
      ),
    ],
    tag(words(summary.reason), toneOfEnding(result)),
    figure(summary.turns),
    figure(result.return),
  ];
}

async function showList() {
  const { episodes, next } = await get("/api/episodes", {
    game: game.name,
    limit: PAGE,
    before: given.before,
  });
  if (!episodes.length) {
    const watch = link("Watch an agent", `${game.path}/watch?start`, { class: "primary" });
    fill(
      body,
      invitation(
        "Nothing has been played here yet",
        "Every episode that ends on this server is kept, and gets a link.",
        watch,
      ),
    );
    return;
  }
  fill(
    body,
    h(
      "p.note",
      source("recorded"),
      " by this server, the newest first. The return is the first seat's.",
    ),
    table(
      "Stored episodes",
      ["Finished", "Agents", "Task", "Ending", "#Moves", "#Return"],
      episodes.map(row),
    ),
    h(
      "p.actions",
      given.before && link("Newest", location.pathname),
      next !== null && link("Older", `?${toQuery({ before: next })}`),
    ),
  );
}

fill(document.getElementById("app"), status, body);
await attempt(
  status,
  "Opening the record…",
  given.episode || given.audit || given.agent ? showEpisode : showList,
);
