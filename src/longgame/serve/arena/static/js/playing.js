/** A page on which a person plays. A game may bring its own controls in place of the plain ones. */

import { Adviser } from "./adviser.js";
import { createBoard } from "./board.js";
import { fill, h, reveal } from "./dom.js";
import { words } from "./format.js";
import { game } from "./game.js";
import { ending, ledger, moveLog, trace } from "./panels.js";
import { button, copyButton, excerpt, field, form, link, notice, panel } from "./parts.js";
import { invitation } from "./racing.js";
import { createReview } from "./review.js";
import { createSitting } from "./sitting.js";
import { recordLink, replayAddress } from "./theatre.js";

export const spectatorLink = (seat) =>
  copyButton("Invite spectators", () => `${game.path}/watch?match=${seat.id}`);

export const giveUp = (seat) =>
  button(
    "Give up",
    () => confirm("Give this game up? It is scored and stored as given up.") && seat.forfeit(),
    { class: "small", "data-key": "give-up" },
  );

export const fromRecord = (seat) =>
  !seat.token && h("p.note", "This game is shown from its record. “You” is whoever played it.");

/** For the end of a game. */
export const reviewOf = (lane) =>
  createReview(lane, {
    more: (index) =>
      h("a", { href: `${replayAddress(lane)}&review=1#move-${index}` }, "See it in the replay"),
  }).node;

/** The legal moves as buttons, and a box for any other. */
function createPlainControls(seat) {
  const typed = h("input", {
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    required: true,
    maxlength: 4000,
  });
  const listed = h("div.moves");
  const send = () => {
    if (seat.move(typed.value)) typed.value = "";
  };
  const node = panel(
    "Your move",
    null,
    listed,
    form(
      "form.toolbar",
      send,
      field("Or type any move", typed, "wide"),
      h("button.primary", { type: "submit" }, "Move"),
    ),
  );
  const offer = (move) => button(move, () => seat.move(move), { class: "small", "data-key": move });
  return { node, show: () => fill(listed, seat.seen.moves.map(offer)) };
}

function advicePanel(adviser, seat, nameOf = String) {
  const { state, advice, problem } = adviser;
  const body = {
    off: () =>
      h(
        "p.note",
        "Choose an agent to hear what it would do. It sees only what you see, though a script never misreads.",
      ),
    thinking: () => h("p.busy", "Thinking…"),
    failed: () => notice(problem, "warn"),
    ready: () =>
      h("details", h("summary", h("span.move", nameOf(advice.move))), trace(advice).slice(1)),
  }[state]();
  // The button stays while the adviser thinks, so that a keyboard keeps its place.
  const obey = button("Play this move", () => advice && seat.move(advice.action ?? advice.move), {
    "data-key": "advised",
    "aria-disabled": String(!advice),
  });
  return panel(
    "Adviser",
    null,
    adviser.picker,
    body,
    ["thinking", "ready"].includes(state) && obey,
  );
}

/** It is made once for a seat, so that it stays open from move to move. */
function howToPlay(seat) {
  if (!seat.token) return null;
  const rules = excerpt("");
  seat.about().then(
    ({ instructions }) => fill(rules, instructions),
    // Following the seat meets the same refusal, and shows it.
    () => null,
  );
  return h("details.card.how-to", h("summary", `How to play the ${words(seat.seat)}`), rules);
}

/**
 * `createTable(seat)` is called once the seat has its first view, and gives a `node` and `show()`.
 * It may add `hear(advice)`, `nameOf(move)`, `caution(move)`, `withheld(lane)` and `explain(lane)`,
 * and mark a node with `data-answer`. With `hasDetails`, each view comes with the seat's `details`.
 */
export async function playingPage({
  heading,
  text,
  defaults,
  hasDetails = false,
  createTable = plainTable,
}) {
  const [stage, advice] = [h("div"), h("div")];
  let seat, table;
  const adviser = new Adviser(() => {
    fill(advice, !seat.seen.done && advicePanel(adviser, seat, table.nameOf));
    table.hear?.(adviser.advice);
  });

  async function lay(mine) {
    await adviser.sitBeside(mine);
    mine.hasDetails = hasDetails;
    const [result, review, board, panels, leaving] = [
      h("div.stack", { role: "status" }),
      h("div"),
      h("div"),
      h("div.stack"),
      h("div"),
    ];
    const rules = howToPlay(mine);
    const layout = h(
      "div.theatre",
      h("div.stack", result, review, rules, board),
      h("div.stack", advice, panels, leaving),
    );
    return () => {
      const { lane, seen } = mine;
      const isFirst = !layout.isConnected;
      if (isFirst) {
        [seat, table] = [mine, createTable(mine)];
        mine.caution = table.caution ?? mine.caution;
        fill(board, table.node);
        fill(stage, layout);
      }
      table.show();
      fill(panels, ledger(lane, lane.last, table.withheld?.(lane)), moveLog(lane, lane.last));
      fill(leaving, !seen.done && h("p.actions", spectatorLink(mine), giveUp(mine)));
      adviser.ask();
      fill(review, seen.done && reviewOf(lane));
      if (seen.done) rules?.remove();
      if (seen.done) showEnding(result);
      else reveal(!isFirst && table.node.querySelector("[data-answer]"));
    };
  }

  function showEnding(node) {
    const { lane } = seat;
    const card = ending(
      lane,
      { who: "You", why: table.explain?.(lane) },
      button("Play again", setup.submit, { class: "primary" }),
      link("Watch the replay", replayAddress(lane)),
      copyButton("Copy the link to this result", () => location.href),
      recordLink(lane),
    );
    fill(node, card, fromRecord(seat));
    card.focus({ preventScroll: true });
    reveal(card);
  }

  const clear = () =>
    fill(
      stage,
      invitation(heading, text, button("Take a seat", setup.submit, { class: "primary" })),
    );
  const { setup, node, open } = await createSitting({ action: "New game", defaults, lay, clear });
  clear();
  fill(document.getElementById("app"), setup.node, node, stage);
  await open();
}

export function plainTable(seat) {
  const [board, controls] = [createBoard(), createPlainControls(seat)];
  return {
    node: h("div.stack", controls.node, board.node),
    withheld: board.withheld,
    explain: board.explain,
    show() {
      controls.node.hidden = seat.seen.done;
      controls.show();
      board.show({ lane: seat.lane, index: seat.lane.last, lanes: [seat.lane], speed: 1 });
    },
  };
}
