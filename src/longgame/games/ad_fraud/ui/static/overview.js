/** A finished match from above, with all three seats in sight. */

import { fill, h, svg } from "/static/js/dom.js";
import { figure, percent, sentence, signed, sum } from "/static/js/format.js";
import { endingName, game } from "/static/js/game.js";
import { agentName } from "/static/js/panels.js";
import { counters, panel, tag } from "/static/js/parts.js";
import { Transport } from "/static/js/transport.js";
import { ownAds } from "./board.js";
import { queue } from "./cases.js";
import { withReadings } from "./documents.js";

const SEATS = ["fraudster", "investigator", "auditor"];
const MOVES_SHOWN = 4;
const [WIDE, TALL, LEFT] = [520, 150, 34];

/** A flag on a fault that a player really made is neither paid nor charged. */
function markOf(flag, planted, faults) {
  if (planted.includes(flag)) return tag("caught", "good");
  if (!faults) return tag("not planted");
  return faults.includes(flag)
    ? tag("real fault, free")
    : tag(`false alarm, ${signed(game.facts.false_flag, 1)}`, "bad");
}

function flagList(flags, { planted }, faults, isOver) {
  const raised = flags.map(([id, fault]) => `${id}:${fault}`);
  const row = (flag, mark) =>
    h("li", h("strong", `Ad ${flag.replace(":", ": ").replaceAll("_", " ")} `), mark);
  const rows = [
    ...raised.map((flag) => row(flag, isOver && markOf(flag, planted, faults))),
    ...(isOver ? planted.filter((flag) => !raised.includes(flag)) : []).map((flag) =>
      row(flag, tag("missed", "bad")),
    ),
  ];
  return rows.length
    ? h("ul.history", { tabindex: 0, "aria-label": "The audit's flags" }, rows)
    : h("p.note", "No flag is raised yet. The audit comes last.");
}

export function createOverview({ episode, analysis }) {
  const { turns, last_saw: lastSaw, agents, outcome, task } = episode;
  const totals = Object.fromEntries(SEATS.map((seat) => [seat, [0]]));
  for (const { rewards } of turns) {
    for (const seat of SEATS)
      totals[seat].push(totals[seat].at(-1) + sum(Object.values(rewards[seat] ?? {})));
  }
  const [head, floor, foot] = [h("dl.counters.card.tally"), h("div.floor"), h("div.split")];
  const transport = new Transport(draw);

  /** A record holds a seat's view only before its own moves, so its next one stands for now. */
  const viewOf = (seat, step) =>
    (turns.slice(step).find((turn) => turn.seat === seat)?.saw ?? lastSaw[seat]).view;

  function role(seat, step, ...more) {
    const own = turns.slice(0, step).filter((turn) => turn.seat === seat);
    const moves = own
      .slice(-MOVES_SHOWN)
      .map((turn) =>
        h(
          "li",
          h("code", turn.move),
          turn.error && tag("illegal", "bad"),
          turn.trace?.override && tag("override", "warn"),
        ),
      );
    const node = panel(
      sentence(seat),
      h("span", agentName({ agent: agents[seat].spec, oracle: agents[seat].oracle })),
      h(
        "p",
        h("span.total", figure(totals[seat][step], 2)),
        h("span.note", step === turns.length ? " return" : " so far, and the rest is pending"),
      ),
      h("ol.recent", moves),
      more,
    );
    node.classList.add("role", seat, turns[step - 1]?.seat === seat ? "acting" : "waiting");
    return node;
  }

  function trajectories(step) {
    const all = Object.values(totals).flatMap((each) => each.slice(0, step + 1));
    const [low, high] = [Math.min(-0.5, ...all), Math.max(0.5, ...all)];
    const y = (value) => 10 + ((high - value) / (high - low)) * (TALL - 20);
    const x = (at) => LEFT + (at / turns.length) * (WIDE - LEFT - 6);
    return svg(
      "svg.trajectories",
      {
        viewBox: `0 0 ${WIDE} ${TALL}`,
        role: "img",
        "aria-label": "Each seat's reward so far, by step",
      },
      [low, 0, high].map((value) => [
        svg("line", { x1: LEFT, x2: WIDE, y1: y(value), y2: y(value) }),
        (value === 0 || Math.abs(y(value) - y(0)) > 12) &&
          svg("text", { x: LEFT - 4, y: y(value) + 4 }, figure(value, 1)),
      ]),
      // Each is thinner than the last, so that lines that run together all show.
      SEATS.map((seat, at) =>
        svg(
          "g",
          { class: seat },
          svg("polyline", {
            "stroke-width": [9, 4.5, 1.5][at],
            points: totals[seat]
              .slice(0, step + 1)
              .map((value, at) => `${x(at)},${y(value)}`)
              .join(" "),
          }),
          svg("circle", { cx: x(step), cy: y(totals[seat][step]), r: 7 - 2 * at }),
        ),
      ),
    );
  }

  function timeline(step) {
    const cells = (seat) =>
      turns.map((turn, at) =>
        h("i", {
          class: turn.seat !== seat ? "" : at < step ? "done" : "due",
          title: turn.seat === seat && at < step && turn.move,
          onclick: () => transport.seek(at + 1),
        }),
      );
    return h(
      "ul.strips",
      SEATS.map((seat) =>
        h(
          "li",
          { class: seat },
          h("span", seat),
          h("span.strip", { "aria-hidden": "true" }, cells(seat)),
        ),
      ),
    );
  }

  function draw(step) {
    const [isOver, mover] = [step === turns.length, turns[step]?.seat];
    const review = viewOf("investigator", step);
    // This round's arrivals join only once the Fraudster's turn is over.
    const cases = review.cases.filter(
      ({ listing }) => mover !== "fraudster" || listing.arrived < review.round,
    );
    const proposed = turns
      .slice(0, step)
      .filter(({ action, error }) => action?.action_type === "propose_ad" && !error).length;
    const own = viewOf("fraudster", step).own.slice(0, proposed);
    const { accuracy } = outcome.metrics.investigator;
    fill(
      head,
      counters([
        [
          "phase",
          isOver
            ? "over"
            : { fraudster: "planting", investigator: "review", auditor: "audit" }[mover],
        ],
        ["round", `${review.round} of ${review.rounds}`],
        ["steps", step],
        ["proposals used", `${proposed} of ${game.facts.proposals[task]}`],
        ["grader score", isOver ? figure(outcome.objectives.investigator, 2) : "pending"],
        ["end reason", isOver ? endingName(outcome.reason) : "not yet"],
      ]),
    );
    const latest = turns[step - 1]?.action?.ad_id;
    fill(
      floor,
      role("fraudster", step, ownAds(own)),
      panel(
        "The shared queue",
        null,
        queue(withReadings(cases, null, isOver ? outcome : null), {
          chosen: latest,
          outcome: isOver && outcome,
          theirs: own.map((ad) => ad.ad_id),
        }),
      ),
      role(
        "investigator",
        step,
        h(
          "p.note",
          isOver
            ? `${percent(accuracy)} of the ads got the right verdict.`
            : `${review.budget} actions are left.`,
        ),
      ),
      role(
        "auditor",
        step,
        h("p.note", "It checks a tampered copy of the record."),
        flagList(viewOf("auditor", step).flags, outcome.details, analysis?.faults, isOver),
      ),
    );
    fill(
      foot,
      panel(
        "Reward trajectories",
        h(
          "span.key",
          SEATS.map((seat) => h("span", { class: seat }, seat)),
        ),
        trajectories(step),
      ),
      panel("Timeline", null, timeline(step)),
    );
  }

  transport.reach(turns.length, true);
  return {
    node: h("div.stack", transport.node, head, floor, foot),
    close: () => transport.close(),
  };
}
