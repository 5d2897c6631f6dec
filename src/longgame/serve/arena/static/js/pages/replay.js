/** One episode from a link, or the list of those that are stored. */

import { get } from "../api.js";
import { fill, h, query, setAddress, toQuery } from "../dom.js";
import { figure, when, words } from "../format.js";
import { endingName, game, toneOfEnding } from "../game.js";
import { getReplay, laneOf } from "../lanes.js";
import { agentName } from "../panels.js";
import { attempt, button, link, notice, source, table, tag } from "../parts.js";
import { invitation } from "../racing.js";
import { replayAddress, Theatre } from "../theatre.js";
import { episodeOf } from "../transcripts.js";

const PAGE = 25;
const OLDER = "It was played under older rules, so it is shown but cannot be checked.";
const OUTSIDE =
  "It is shown as it was recorded. The arena never runs an outside environment, to check it or to review its moves.";
const HEADINGS = ["Agents", "Task", "Ending", "#Moves", "#Return"];

const [status, body] = [h("div"), h("div.stack")];
const given = Object.fromEntries(query);

/** Where the server has an episode that it does not store. */
function originOf({ record, audit, file, result, lineup, task, seat, agent, seed, options }) {
  const at = (route, values) => ({ path: `${game.path}/${route}`, values });
  if (record) return at("record", { name: record });
  if (audit) return at("audit/episode", { source: audit, file });
  if (result) return at("result/episode", { result, lineup, agent, task, seed });
  return agent && at("episode", { task, seat, agent, seed, options });
}

const origin = given.episode ? null : originOf(given);

async function fetchReplay() {
  if (!origin) return getReplay(given.episode);
  const found = await get(origin.path, origin.values);
  return found.exchanges ? { episode: episodeOf(found.exchanges, game.name) } : found;
}

/** What a remote player may have had besides its own wits. An agent's seed is no help to it. */
function help(isRemote, isSeedChosen) {
  if (!isRemote || isSeedChosen === false) return null;
  return [" ", isSeedChosen ? tag("chosen seed", "warn") : tag("advice and seed not recorded")];
}

async function showEpisode() {
  const replay = await fetchReplay();
  const { episode, verified, problem, computed } = replay;
  if (given.episode && episode.game !== game.name) {
    location.replace(
      `/games/${encodeURIComponent(episode.game)}/replay${location.search}${location.hash}`,
    );
    return;
  }
  const seats = Object.keys(episode.agents);
  let theatre;

  function showFrom(seat) {
    theatre?.close();
    const lane = Object.assign(laneOf(replay, seat, given.episode), {
      isRecorded: !computed,
      origin: game.isServed ? origin : null,
    });
    theatre = new Theatre([lane], { isPlaying: false });
    const choose = (other) => () => {
      setAddress({ ...given, seat: other, review: null });
      showFrom(other);
    };
    const seatButton = (each) =>
      button(`${words(each)}: ${episode.agents[each].spec}`, choose(each), {
        class: "small",
        "aria-pressed": String(each === seat),
        "data-key": each,
      });
    const terms = [
      episode.task,
      episode.seed && `seed ${episode.seed}`,
      ...Object.entries(episode.options).map(
        ([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`,
      ),
    ];
    const facts = h(
      "span.note",
      [source(computed ? "computed" : "recorded"), " "],
      verified ? tag("replays exactly", "good") : tag("not verified", "warn"),
      ` ${terms.filter(Boolean).join(", ")}`,
      help(episode.agents[seat].spec === "remote", episode.chosen_seed),
    );
    fill(
      body,
      h(
        "p.actions.spread",
        facts,
        h("span.actions", seats.length > 1 && (!computed || given.result) && seats.map(seatButton)),
      ),
      !verified && notice(problem ?? (game.isServed ? OLDER : OUTSIDE), "warn"),
      theatre.node,
    );
  }

  const audited = seats.find((seat) => given.file?.includes(`-${seat}-`));
  showFrom(seats.includes(given.seat) ? given.seat : (audited ?? seats[0]));
}

/** A stored episode has a time, and a file a `name`. A damaged file has nothing else. */
function row(summary) {
  const { id, name } = summary;
  const file = name && h("a.name", { href: `?${toQuery({ record: id })}` }, name);
  if (!summary.seats) return [file, "", "", tag("damaged", "warn"), "", ""];
  const seats = Object.entries(summary.seats);
  const [seat, result] = seats.find(([, { agent }]) => agent === "remote") ?? seats[0];
  const players = Object.values(summary.seats);
  return [
    file || h("a", { href: replayAddress({ id, seat }) }, when(summary.finished_at)),
    h(
      "span.name",
      players.map((each, at) => [at > 0 && ", ", agentName(each)]),
    ),
    [
      summary.task,
      help(
        players.some(({ agent }) => agent === "remote"),
        summary.chosen_seed,
      ),
    ],
    tag(endingName(summary.reason), toneOfEnding(result)),
    figure(summary.turns),
    figure(result.return),
  ];
}

/** `place` is the name in the address that turns its pages. */
const listing = (label, where, first, summaries, place, next) =>
  summaries.length > 0 && [
    h(
      "p.note",
      source("recorded"),
      ` ${where}. The return is a remote player's, or else the first seat's.`,
    ),
    table(label, [first, ...HEADINGS], summaries.map(row)),
    (given[place] || next !== null) &&
      h(
        "p.actions",
        given[place] && link("Back to the first", location.pathname),
        next !== null &&
          link(place === "before" ? "Older" : "More files", `?${toQuery({ [place]: next })}`),
      ),
  ];

async function showList() {
  const [stored, files] = await Promise.all([
    game.isServed && !given.skip
      ? get("/api/episodes", { game: game.name, limit: PAGE, before: given.before })
      : { episodes: [] },
    get(`${game.path}/records`, { skip: given.skip }),
  ]);
  const watch = link("Watch an agent", `${game.path}/watch?start`, { class: "primary" });
  fill(
    body,
    listing(
      "Stored episodes",
      "by this server, the newest first",
      "Finished",
      stored.episodes,
      "before",
      stored.next,
    ),
    listing(
      "Episodes in files",
      "in this server's folder of runs",
      "File",
      files.records,
      "skip",
      files.next,
    ),
  );
  if (body.hasChildNodes()) return;
  fill(
    body,
    game.isServed
      ? invitation(
          "Nothing has been played here yet",
          "Every episode that ends on this server is kept, and gets a link.",
          watch,
        )
      : invitation(
          "No episode of it is here yet",
          "A ladder keeps a language model's episodes in its folder. Any other record in the folder of runs shows here too.",
        ),
  );
}

fill(document.getElementById("app"), status, body);
await attempt(status, "Opening the record…", given.episode || origin ? showEpisode : showList);
