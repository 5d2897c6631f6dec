/** A finished episode's review: each move's cost along the timeline, the better move, and the luck. */

import { get } from "./api.js";
import { fill, h, reveal, svg, updateAddress } from "./dom.js";
import { count, figure, signed, words } from "./format.js";
import { game, objectiveOf } from "./game.js";
import { attempt, button, command, counters, notice, panel, source, table, tag } from "./parts.js";

const LISTED = 5;
const LEAST_BARS = 12;
const DOING = "Playing each move's alternatives out, many times. This takes a few seconds…";
const TOO_LONG = "No move is judged. The game is too long for the time that a review gets here.";

const isAsked = () => new URLSearchParams(location.search).has("review");
const isUnreached = ({ rollouts, loss }) => !rollouts && loss.high > 0;
const amount = (value, write = figure) => write(value, Math.abs(value) >= 10 ? 1 : 2);
const range = ({ low, high }) => `${amount(low)} to ${amount(high)}`;

/** The bars stand on the moves' places in the lane, so one that was not judged leaves a gap. */
function timeline(moves, last, choose) {
  const judged = moves.filter(({ rollouts }) => rollouts);
  const top = Math.max(0, ...judged.map(({ loss }) => loss.high));
  const y = (value) => 100 - (100 * value) / (top || 1);
  const width = Math.max(last, LEAST_BARS);
  const upright = (kind, x, from, to) =>
    svg("line", { class: kind, x1: x, x2: x, y1: from, y2: to });
  const mark = (each) => {
    const { number, loss, better } = each;
    const x = number - 0.5;
    if (isUnreached(each)) return upright("unreached", x, 0, 100);
    const tall = Math.max(1.5, 100 - y(loss.mean));
    return [
      svg("rect", {
        class: better && "mistake",
        x: x - 0.4,
        width: 0.8,
        y: 100 - tall,
        height: tall,
      }),
      upright("reach", x, y(loss.low), y(loss.high)),
    ];
  };
  const cursor = svg("rect.cursor", { width: 1, height: 100 });
  const chart = svg(
    "svg",
    {
      viewBox: `0 0 ${width} 100`,
      preserveAspectRatio: "none",
      onclick({ clientX }) {
        const box = chart.getBoundingClientRect();
        choose(Math.max(1, Math.min(last, Math.ceil((width * (clientX - box.x)) / box.width))));
      },
    },
    cursor,
    moves.map(mark),
  );
  const scale = h("p", h("span", amount(top)), h("span", 0));
  const ends = h(
    "p",
    { "--share": last / width },
    h("span", "move 1"),
    last > 1 && h("span", last),
  );
  return { node: h("div.review-chart", { "aria-hidden": "true" }, scale, chart, ends), cursor };
}

const played = ({ move, error, gave_up: gaveUp }) =>
  gaveUp === "forfeited"
    ? "a forfeit, for being idle"
    : [error && [tag("illegal", "bad"), " "], h("code.name", move)];

function verdictOn(each) {
  if (!each) return "It is not judged, since it was not the player's own choice.";
  const { loss, better, rollouts } = each;
  if (isUnreached(each)) return "The budget did not reach it, so its cost is not known.";
  if (!rollouts) return "There was nothing else to play.";
  const cost = ["It cost ", h("strong", amount(loss.mean)), ` (${range(loss)}). `];
  return better
    ? [cost, "Better was ", h("code.toned.good", better)]
    : [cost, "No move was clearly better."];
}

function everyMove(moves, { frames }) {
  const row = (each) => [
    each.number,
    played(frames[each.number].turn),
    each.rollouts
      ? [h("strong", amount(each.loss.mean)), h("small", range(each.loss))]
      : tag(isUnreached(each) ? "not reached" : "forced"),
    each.better && h("code.name", each.better),
  ];
  const draw = () =>
    fill(
      body,
      table("Every move's cost", ["#Move", "Played", "#Cost", "Clearly better"], moves.map(row)),
    );
  const body = h("div");
  return h("details", { ontoggle: draw }, h("summary", "Every move"), body);
}

function summary({ objective, luck, moves }, mistakes, lane) {
  const reached = moves.filter((each) => !isUnreached(each)).length;
  const isKnown = objective != null && luck != null;
  return [
    h(
      "dl.counters",
      counters(
        [
          objective != null && [objectiveOf(lane), amount(objective)],
          isKnown && ["added by luck, roughly", amount(luck, signed)],
          reached < moves.length && ["moves judged", `${reached} of ${moves.length}`],
          ["clear mistakes found", mistakes.length],
        ].filter(Boolean),
      ),
    ),
    !isKnown && h("p.note", "The luck of this episode was not measured."),
  ];
}

const lookHarder = (lane) =>
  lane.id && [
    h("p.note", "To look harder, download the record and run:"),
    command(`longgame review FILE --seat ${lane.seat} --seconds 60`),
  ];

function method({ moves, is_complete: isComplete }, lane) {
  const missed = moves.filter(isUnreached).length;
  return [
    h(
      "details.note",
      h("summary", `Costs are in ${objectiveOf(lane)}, with 95% intervals`),
      h(
        "p",
        "A cost is what the best other move found would have added, with reference playing on and the secrets dealt afresh. So a sound guess that missed costs nothing, nor does a move in a game that is already lost. Luck is what the deal and the dice added to the result.",
      ),
    ),
    !isComplete && [
      h(
        "p.note",
        `The budget ended the search${missed ? `, and ${count(missed, "move")} (dotted) went unjudged` : ""}, so it may have missed a mistake.`,
      ),
      lookHarder(lane),
    ],
  ];
}

/**
 * It is computed only when it is asked for, and the address then says so. With `seek`, it follows a
 * scrubber, by `show(index)`. Otherwise it keeps its own place, and `more(index)` may add to that.
 */
export function createReview(lane, { seek, more } = {}) {
  const [body, status] = [h("div.panel"), h("div")];
  const node = panel("Review", source("computed"), body, status);
  const now = h("p.review-now", { "aria-live": "polite", "data-answer": true });
  let [index, chart, byNumber] = [0];
  node.classList.add("review");

  function show(wanted) {
    index = Math.min(wanted, lane.last);
    if (!chart) return;
    const each = byNumber.get(index);
    chart.cursor.setAttribute("x", index - 1);
    now.classList.toggle("bad", Boolean(each?.better));
    fill(
      now,
      index
        ? [
            h("span", `Move ${index}: `, played(lane.frames[index].turn)),
            h("span", verdictOn(each)),
          ]
        : "Choose a move, or step through them.",
      index > 0 && more?.(index),
    );
  }

  function choose(number) {
    (seek ?? show)(number);
    reveal(now);
  }

  function draw(review) {
    const { moves, unreviewed } = review;
    if (!moves.length) {
      const why =
        unreviewed?.replaceAll("`", "") ?? `The ${words(lane.seat)} made none of its own.`;
      return fill(body, notice(`No move is judged. ${why}`));
    }
    if (moves.some(isUnreached) && !moves.some(({ rollouts }) => rollouts))
      return fill(body, notice(TOO_LONG, "warn"), lookHarder(lane));
    const byCost = moves.toSorted((a, b) => b.loss.mean - a.loss.mean);
    const mistakes = byCost.filter(({ better }) => better);
    const offer = ({ number, loss }) =>
      button(`Move ${number} (${amount(loss.mean)})`, () => choose(number), { class: "small" });
    byNumber = new Map(moves.map((each) => [each.number, each]));
    chart = timeline(moves, lane.last, choose);
    fill(
      body,
      summary(review, mistakes, lane),
      chart.node,
      mistakes.length > 0 &&
        h("p.actions", h("span.note", "The costliest:"), mistakes.slice(0, LISTED).map(offer)),
      now,
      everyMove(moves, lane),
      method(review, lane),
    );
    return show(seek ? index : (mistakes[0] ?? byCost[0]).number);
  }

  function load() {
    const { path, values } = lane.origin ?? { path: `${game.path}/episodes/${lane.id}` };
    fill(body);
    return attempt(status, DOING, async () =>
      draw(await get(`${path}/review`, { ...values, seat: lane.seat })),
    );
  }

  function ask() {
    updateAddress({ review: 1 });
    Object.assign(node, { tabIndex: -1 }).focus({ preventScroll: true });
    load();
  }

  if (isAsked()) load();
  else
    fill(
      body,
      h(
        "p.review-offer",
        h("span.note", "What each move cost, what was better, and how much was luck."),
        button("Review the moves", ask, { class: "small" }),
      ),
    );
  return { node, show };
}
