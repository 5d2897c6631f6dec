/** The campaign on show: the city, one job's file, the factions and the informants. */

import { fill, h, reveal } from "/static/js/dom.js";
import { skyline } from "./city.js";
import { bankedIn, gauges, newsOf } from "./crew.js";
import { factions, supplies } from "./factions.js";
import { informants } from "./informants.js";
import { jobFile, sources } from "./jobs.js";
import { named } from "./secrets.js";

export const pace = 1800;

const explain = ({ outcome, frames }) =>
  outcome &&
  `The crew banked ${bankedIn(frames.at(-1).view)}. With every secret known and time enough, the most was ${outcome.details.attainable_worth}.`;

/** The job that a player last dealt with, or else the first. */
function jobInHand(lane, index) {
  const { view } = lane.at(index);
  const last = lane.frames
    .slice(0, index + 1)
    .findLast(({ turn }) => !turn?.error && turn?.action?.job);
  return view.carrying ?? last?.turn.action.job ?? view.city.jobs[0].name;
}

/** A player's page gives `offer(label, move, kind)`, which makes a button, and `why(move)` it is illegal. */
export function createBoard(hand = {}) {
  const [held, news] = [h("dl.counters"), h("p", { role: "status" })];
  const [node, body] = [h("div.stack.campaign"), h("div.stack")];
  const [unfolded, revealed] = [new Set(), new Set()];
  let shown, chosen;
  fill(node, body, h("div.card.crew", news, held));

  function choose(name) {
    chosen = name;
    draw();
    reveal(body.querySelector(".split"));
  }

  function draw() {
    const { lane, index } = shown;
    const { view } = lane.at(index);
    const isOver = lane.isOverAt(index);
    // Once its end has been seen, a lane's secrets stay in the open, so that one can go back and compare.
    if (isOver && lane.outcome) revealed.add(lane);
    const scene = { view, ...(revealed.has(lane) && lane.outcome.details), ...(!isOver && hand) };
    node.classList.toggle("over", isOver && "offer" in hand);
    const job = named(view.city.jobs, chosen);
    fill(
      body,
      skyline(scene, chosen, choose),
      h("div.split", jobFile(scene, job), sources(scene, job)),
      scene.offer && supplies(scene),
      factions(scene, job),
      informants(scene, unfolded),
    );
  }

  function show(state) {
    const { lane, index } = state;
    const { view, turn } = lane.at(index);
    shown = state;
    // A player stays with the job that they chose, unless the move was about another.
    if (!hand.offer || !chosen || view.carrying || turn?.action?.job)
      chosen = jobInHand(lane, index);
    fill(held, gauges(view));
    say(newsOf(view, lane.frames[Math.min(index, lane.last) - 1]?.view, turn));
    draw();
  }

  function say(text, tone = "") {
    fill(news, text).className = `toned ${tone}`;
  }

  return { node, show, say, explain, withheld: () => ["settlement"] };
}
