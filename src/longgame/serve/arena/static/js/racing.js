/** A page on which agents play one seed: one of them to watch, or several to race. */

import { get, post } from "./api.js";
import { fill, h, query, setAddress, updateAddress } from "./dom.js";
import { game } from "./game.js";
import { Broadcast, storedLane } from "./lanes.js";
import { attempt, busy, button, notice } from "./parts.js";
import { createSetup, isModel, mayThink } from "./setup.js";
import { Theatre } from "./theatre.js";

export const invitation = (heading, text, ...actions) =>
  h(
    "section.empty",
    h("img.cover", { src: game.cover, alt: "" }),
    h("h2", heading),
    h("p", text),
    actions,
  );

/** `stageFor(lanes, settings)` gives what shows them: a `node`, `update()` and `close()`. The rest is for the form. */
export async function racingPage({
  heading,
  text,
  stageFor = (lanes, settings) => new Theatre(lanes, settings),
  ...form
}) {
  const [absences, status, stage] = [h("div.stack"), h("div.pinned"), h("div")];
  let broadcast, theatre;
  let isDealing = false;

  function present(shown) {
    theatre?.close();
    // A model's lane has the most to show.
    const first = shown?.findIndex(({ seat, agent }) => mayThink(setup.offeredTo(seat), agent));
    theatre = shown && stageFor(shown, first < 0 ? {} : { first });
    fill(
      stage,
      theatre
        ? theatre.node
        : invitation(heading, text, button(form.action, setup.submit, { class: "primary" })),
    );
  }

  /** Follow a race. Once it is stored, the address names its episodes, and so lasts. */
  async function follow(path, search) {
    broadcast?.close();
    let isShown = false;
    broadcast = new Broadcast(
      path,
      ({ facts, lanes: live, waitingFor }) => {
        if (isShown) return theatre.update();
        isShown = live.length > 0 && live.every((lane) => lane.frames.length);
        const isHidden = !isShown && (!facts.shown || waitingFor.length > 0);
        if (isHidden) fill(stage, hidden(waitingFor));
        if (isShown) {
          present(live);
          (absences.hasChildNodes() ? absences : stage).scrollIntoView({ block: "start" });
        }
        if (isShown || isHidden) fill(status);
      },
      search,
    );
    const episodes = await broadcast.ended;
    // Only the race's own link can show a lane that was lost.
    if (episodes.includes(null)) return;
    const ids = episodes.map((episode) => episode.id);
    updateAddress({
      race: null,
      match: null,
      pass: null,
      seat: broadcast.facts.shown,
      episode: ids,
    });
    if (!isShown) await recall(ids, broadcast.facts.shown);
  }

  async function recall(ids, seat = query.get("seat")) {
    present(await Promise.all(ids.map((id) => storedLane(id, seat))));
  }

  /** A model that cannot be loaded is explained and left out. Nobody takes its lane. */
  async function available({ deal, seat, agents, offered }) {
    const starters = [];
    const problems = new Map();
    for (const agent of agents) {
      try {
        if (isModel(offered, agent)) {
          fill(status, busy(`Loading ${agent}. The first time takes a few seconds…`));
          await post(`${game.path}/models`, { options: deal.options, seat, agent });
        }
        starters.push(agent);
      } catch (error) {
        if (error.status !== 424) throw error;
        problems.set(error.message, [...(problems.get(error.message) ?? []), agent]);
      }
    }
    const left = (absent) =>
      starters.length ? `This race is without ${absent.join(" and ")}.` : "Choose another agent.";
    fill(
      absences,
      [...problems].map(([problem, absent]) =>
        notice([h("strong", left(absent)), " ", problem], "warn"),
      ),
    );
    fill(status);
    return starters;
  }

  /** The new race, or null if no agent can start. */
  async function deal(choice) {
    const agents = await available(choice);
    if (!agents.length) return null;
    const { deal: dealt, seat, opponents } = choice;
    fill(status, busy("Dealing…"));
    return post("/api/races", { ...dealt, seat, agents, opponents });
  }

  async function start(choice) {
    if (isDealing) return;
    isDealing = true;
    await attempt(status, "Dealing…", async () => {
      const race = await deal(choice);
      if (!race) return;
      const isNew = Boolean(theatre);
      broadcast?.close();
      theatre?.close();
      setAddress({ ...choice.again, race: race.id }, { isNew });
      // It lasts as long as the race, and trying it again must not deal another.
      attempt(status, "Dealing…", () => follow(`/api/races/${race.id}`));
    });
    isDealing = false;
  }

  const setup = await createSetup({ ...form, onsubmit: start });

  /** Of one that ended long ago, only the episodes may be left. */
  function join(kind, id, pass) {
    const path = `/api/${kind}/${encodeURIComponent(id)}`;
    return get(path).then(
      () => follow(path, pass ? `?spectator_pass=${encodeURIComponent(pass)}` : ""),
      (error) => (error.episodes ? recall(error.episodes) : Promise.reject(error)),
    );
  }

  fill(document.getElementById("app"), setup.node, absences, status, stage);
  present(null);
  if (query.has("start")) await setup.submit();
  else if (query.has("episode"))
    await attempt(status, "Opening the record…", () => recall(query.getAll("episode")));
  else if (query.has("race"))
    await attempt(status, "Joining…", () => join("races", query.get("race")));
  else if (query.has("match"))
    await attempt(status, "Joining…", () => join("matches", query.get("match"), query.get("pass")));
}

const hidden = (seats) =>
  invitation(
    seats.length ? `It is the turn of the ${seats.join(" and the ")}` : "The match is under way",
    "A player could be watching, so nothing more is shown without the match's spectator pass. The replay opens here when it ends.",
  );
