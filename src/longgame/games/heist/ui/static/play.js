/** The heist on foot. Every deal is a move in a real match, and walking costs nothing. */

import { Adviser } from "/static/js/adviser.js";
import { fill, h, isCalm, reveal } from "/static/js/dom.js";
import { ledger, moveLog, trace } from "/static/js/panels.js";
import { button, field, link, panel } from "/static/js/parts.js";
import { fromRecord, giveUp, reviewOf, spectatorLink } from "/static/js/playing.js";
import { createSitting } from "/static/js/sitting.js";
import { recordLink, replayAddress } from "/static/js/theatre.js";
import { City } from "./city/city.js";
import { PLACES, placeOf } from "./city/map.js";
import { Walker } from "./city/walker.js";
import { closing, legend, opening } from "./curtains.js";
import { createDealDialog } from "./deals.js";
import { gauges, plan, reputation } from "./dossier.js";
import { listenForKeys } from "./keys.js";
import { operatorSays } from "./operator.js";
import { changes, discoveries } from "./story.js";

const city = new City(
  (width, height) => Math.max(0.7, Math.min(width / 1150, height / 700, 1.15)),
  [860, 520],
);
const vex = new Walker();
const adviser = new Adviser(showAdvice);
const dialog = createDealDialog((move) => seat.move(move));
let seat = null;
let near = null;

const [top, job, factions] = [h("div.hud-top"), h("div.hud-job"), h("div.hud-factions")];
const [curtain, below, reasoning] = [h("div.curtain"), h("div.below"), h("div")];
const [news, operator] = [h("p.news", { role: "status" }), h("div.operator", { role: "status" })];
const prompt = button(null, deal, { class: "primary prompt", hidden: true });
const streets = h(
  "div.streets",
  {
    tabindex: 0,
    role: "application",
    "aria-label":
      "The city. Walk with W, A, S, D or the arrows. E deals, and F follows the Operator.",
  },
  city.canvas,
  news,
  prompt,
);
const stage = h("div.heist-stage", top, streets, operator, job, factions, curtain, dialog.node);

const isPlaying = () => curtain.hidden && Boolean(city.view);

const releaseKeys = listenForKeys(stage, {
  isActive: isPlaying,
  steer(right, down) {
    vex.steer(right, down);
    city.wake();
  },
  commands: { KeyE: deal, KeyF: follow },
});

function deal() {
  if (!vex.place || !seat.canMove) return;
  releaseKeys();
  streets.focus({ preventScroll: true });
  dialog.open(vex.place, city.view, adviser.advice?.move);
}

function walkTo(spot, onarrival) {
  vex.walkTo(spot, isCalm ? 0 : 2.2, onarrival);
  city.wake();
}

function visit(place) {
  streets.focus({ preventScroll: true });
  // On a narrow screen the Operator's advice stands under the streets.
  for (const part of [operator, streets]) reveal(part);
  if (vex.place === place) deal();
  else walkTo(vex.spotAt(place), deal);
}

function follow() {
  if (city.waypoint) visit(city.waypoint);
}

city.canvas.addEventListener("click", (event) => {
  const { spot, place } = city.pick(event);
  if (!isPlaying()) return;
  if (place) visit(place);
  else walkTo(spot);
});

city.onstep = () => {
  streets.dataset.at = [vex.x, vex.y].map((value) => value.toFixed(2));
  if (vex.place === near) return;
  near = vex.place;
  prompt.hidden = !near;
  fill(prompt, near && [h("kbd", "E"), near.name]);
};

function showAdvice() {
  const { advice } = adviser;
  city.waypoint = advice && placeOf(advice.action, city.view);
  city.wake();
  fill(operator, operatorSays(adviser, follow));
  const body = advice
    ? trace(advice)
    : h("p.note", "When the Operator speaks, what led to it is shown here.");
  fill(
    reasoning,
    panel("The Operator's reasoning", null, field("Who advises", adviser.picker, "wide"), body),
  );
}

function showTurn() {
  const { lane, seen } = seat;
  const [{ view, turn }, before] = [lane.frames.at(-1), lane.frames.at(-2)?.view];
  if (!city.view) {
    Object.assign(vex, vex.spotAt(placeOf(turn?.action, view)));
    curtain.hidden = true;
    stage.classList.add("playing");
    streets.focus({ preventScroll: true });
  } else if (before) city.float(vex, changes(before, view));
  const isFirst = !city.view;
  city.view = view;
  stage.dataset.threat = view.known_threat;
  const told = before
    ? discoveries(before, view, turn.error)
    : ["You are in the Night Market. Start by scouting the target."];
  fill(
    news,
    h(
      "span",
      told.join(" ") ||
        changes(before, view)
          .map(([text]) => text)
          .join(", ") ||
        (turn.gave_up ? "The job is off." : "A turn passes."),
    ),
  );
  fill(top, gauges(view));
  fill(job, plan(view));
  fill(factions, reputation(view), legend());
  const places = Object.values(PLACES).map((place) =>
    button(place.name, () => visit(place), { class: "small", "data-key": place.id }),
  );
  const going =
    !seen.done &&
    panel("Go to", null, h("p.actions", places), h("p.actions", spectatorLink(seat), giveUp(seat)));
  fill(
    below,
    going,
    seen.done ? reviewOf(lane) : reasoning,
    h("div.stack", ledger(lane, lane.last), moveLog(lane, lane.last)),
  );
  adviser.ask();
  // A deal that is open was offered for a turn that has passed.
  dialog.node.close();
  if (isFirst) reveal(stage);
  if (!seen.done) return;
  drawCurtain(
    closing(
      lane,
      button("Another job", () => drawCurtain(opening(setup.node)), { class: "primary" }),
      link("Watch the replay", replayAddress(lane)),
      recordLink(lane),
    ),
    fromRecord(seat),
  );
}

function drawCurtain(card, note) {
  stage.classList.remove("playing");
  if (note) card.append(note);
  fill(curtain, card).hidden = false;
  if (city.view) {
    card.querySelector(".primary").focus({ preventScroll: true });
    card.scrollIntoView({ block: "nearest" });
  }
}

const { setup, node, open } = await createSitting({
  action: "Start the job",
  // Its opening teaches the keys.
  startsByAddress: false,
  async lay(mine) {
    await adviser.sitBeside(mine);
    seat = mine;
    city.view = null;
    return showTurn;
  },
  clear() {
    dialog.node.close();
    fill(below);
    drawCurtain(opening(setup.node));
  },
});

Object.assign(city, { walkers: [vex], hero: vex });
drawCurtain(opening(setup.node));
fill(document.getElementById("app"), node, stage, below);
await open();
