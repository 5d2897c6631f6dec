/** The table in the tasks with talk. What the other side meant is shown only once it has ended. */

import { fill, h } from "/static/js/dom.js";
import { figure, sentence } from "/static/js/format.js";
import { endingName } from "/static/js/game.js";
import { counters, excerpt, panel, table } from "/static/js/parts.js";
import { createContract } from "../contract.js";
import { talk } from "../talk.js";
import { inWords, lowered, other } from "../terms.js";
import { sideOf } from "./mandates.js";

export const resultOf = ({ deal, gain, ending }) =>
  deal
    ? `Signed, for a gain of ${gain}: ${inWords(deal).join(" · ")}.`
    : `No deal: ${endingName(ending)}.`;

/** The record holds every seat's acts. A view's history is the last of the turns before it. */
function withMeanings({ episode, seat }, index, history) {
  const { turns } = episode;
  const next = turns.filter((turn) => turn.seat === seat)[index];
  const before = turns.slice(0, next ? turns.indexOf(next) : undefined);
  const moves = before.filter((turn) => !turn.gave_up).slice(-history.length);
  return history.map((remark, at) => ({ ...remark, acts: remark.words && moves[at].action.acts }));
}

const mandatePanel = ({ memo, mandate, role }) =>
  panel(
    `The ${role}'s memo`,
    null,
    h("blockquote.memo", memo),
    h(
      "p.note",
      `Having both the ${mandate.pair.map(lowered).join(" and the ")} at the middle of their scales, or better, adds ${mandate.bonus} points. On the ${lowered(mandate.shared)}, both sides want the same. They have one more such clause, which is to be found.`,
    ),
  );

const renewals = ({ past }) =>
  past.map((done, at) =>
    h(
      "details",
      h("summary", `Renewal ${at + 1}. `, h("span.note", resultOf(done))),
      excerpt(done.minutes || "Nobody moved."),
    ),
  );

function truth({ outcome: { details }, episode, seat }) {
  const them = other(seat);
  const { is_shark: isShark, is_bluffer: isBluffer, deadline } = details.tempers[them];
  const row = ({ ending, shares, mandates }, at) => [
    `${at + 1}: ${endingName(ending)}`,
    figure(shares[seat], 3),
    figure(shares[them], 3),
    mandates[them].reservation,
  ];
  return panel(
    `The truth about the ${them}`,
    null,
    // Any other player in that seat has a temper too, but does not go by it.
    episode?.agents[them].spec === "opponent" &&
      h(
        "p",
        `A ${isShark ? "shark" : "partner"}, who ${isBluffer ? "bluffed" : "spoke frankly"}. ${details.renewals.length > 1 ? "In the last talks, its" : "Its"} deadline was turn ${deadline}.`,
      ),
    table(
      "Each contract's shares",
      [
        "Contract",
        `#${sentence(seat)}'s share`,
        `#${sentence(them)}'s share`,
        "#Their reservation",
      ],
      details.renewals.map(row),
    ),
  );
}

function explain({ frames, finish }) {
  const { history, past, renewals: total } = frames.at(-1).view;
  if (total > 1) return `Renewals signed: ${past.filter(({ deal }) => deal).length} of ${total}.`;
  return finish.reason === "walked_away" ? `The ${history.at(-1).role} walked out.` : null;
}

/** A player's page adds `extra(clause)` over each clause, and its `controls` under the contract. */
export function createDialogueBoard({ extra, controls } = {}) {
  const [node, top, limits] = [h("div.stack"), h("div.stack"), h("span.note")];
  const [panels, earlier] = [h("div.split"), h("div")];
  const revealed = new Set();
  let shown, contract, listed;

  function draw() {
    const { lane, index } = shown;
    const { view } = lane.at(index);
    const { clauses, mandate, past, role } = view;
    const isOver = lane.isOverAt(index) && lane.outcome;
    // Once its end has been seen, a lane's secrets stay in the open, so that one can go back and compare.
    if (isOver) revealed.add(lane);
    const theirs =
      revealed.has(lane) && lane.outcome.details.renewals[view.renewal - 1].mandates[other(role)];
    const mandates = [mandate];
    if (theirs)
      mandates.push({
        ...theirs,
        role: other(role),
        points: clauses.map(({ name }) => theirs.points[name]),
      });
    if (!contract) {
      contract = createContract(clauses, extra, { hasPoints: true });
      fill(node, top, panel("The contract", limits, contract.node, controls), panels, earlier);
    }
    contract.show(
      view,
      mandates.map((each) => sideOf(each, clauses)),
    );
    fill(
      limits,
      "Reservation: ",
      mandates.map((each, at) => [
        at > 0 && ", ",
        h("span", { class: each.role }, `${each.role} ${each.reservation} points`),
      ]),
    );
    const progress = [
      ["renewal", `${view.renewal} of ${view.renewals}`],
      ["signed", past.filter(({ deal }) => deal).length],
      ["turn", `${view.turn} of ${view.max_turns}`],
    ];
    fill(
      top,
      isOver && truth(lane),
      view.renewals > 1 && h("dl.counters.card.progress", counters(progress)),
    );
    const history = theirs && lane.episode ? withMeanings(lane, index, view.history) : view.history;
    fill(panels, talk({ ...view, history }), mandatePanel(view));
    // Minutes that are being read stay open from move to move.
    if (listed?.lane !== lane || listed.count !== past.length)
      fill(
        earlier,
        view.renewals > 1 && past.length > 0 && panel("Renewals", null, renewals(view)),
      );
    listed = { lane, count: past.length };
  }

  function show(state) {
    shown = state;
    draw();
    state.lane.loadRecord(draw);
  }

  return { node, show, explain, withheld: () => ["balance"] };
}
