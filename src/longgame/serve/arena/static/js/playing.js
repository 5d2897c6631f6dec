/** A page on which a person plays. A game may bring its own controls in place of the plain ones. */

import { Adviser } from "./adviser.js";
import { createBoard } from "./board.js";
import { fill, h, query, setAddress } from "./dom.js";
import { words } from "./format.js";
import { game } from "./game.js";
import { ending, ledger, moveLog, trace } from "./panels.js";
import { attempt, button, copyButton, excerpt, field, form, link, notice, panel } from "./parts.js";
import { invitation } from "./racing.js";
import { Seat } from "./seat.js";
import { createSetup } from "./setup.js";
import { replayAddress } from "./theatre.js";

export const spectatorLink = (seat) =>
  copyButton("Invite spectators", () => `${game.path}/watch?match=${seat.id}`);

export const giveUp = (seat) =>
  button(
    "Give up",
    () => confirm("Give this game up? It is scored and stored as given up.") && seat.forfeit(),
    { class: "small", "data-key": "give-up" },
  );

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
    seat.move(typed.value);
    typed.value = "";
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

function advicePanel(adviser, seat) {
  const { state, advice, problem } = adviser;
  const body = {
    off: () => h("p.note", "Choose an agent to hear what it would do. It sees only what you see."),
    thinking: () => h("p.busy", "Thinking…"),
    failed: () => notice(problem, "warn"),
    ready: () => h("details", h("summary", h("span.move", advice.move)), trace(advice).slice(1)),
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

/** `createTable(seat)` gives a `node`, `show()`, and maybe `hear(advice)` and `withheld(lane)`. */
export async function playingPage({ heading, text, defaults, createTable = plainTable }) {
  const [status, stage, advice] = [h("div"), h("div"), h("div")];
  let seat = Seat.kept();
  let table;
  const adviser = new Adviser(() => {
    fill(advice, !seat.seen.done && advicePanel(adviser, seat));
    table.hear?.(adviser.advice);
  });

  async function sit() {
    const mine = seat;
    const [news, panels] = [h("div", { role: "status" }), h("div.stack")];
    table = createTable(mine);
    const layout = h(
      "div.theatre",
      h("div.stack", news, table.node),
      h("div.stack", advice, panels),
    );
    await adviser.sitBeside(mine);
    await mine.follow(({ lane, seen }) => {
      const { turn } = lane.frames.at(-1);
      const next = [
        button("Play again", setup.submit, { class: "primary" }),
        link("Watch the replay", replayAddress(lane)),
      ];
      if (!layout.isConnected) fill(stage, layout);
      fill(status);
      fill(
        news,
        seen.done
          ? ending(lane, next)
          : turn?.error && notice(`That move was illegal. ${turn.error}`, "bad"),
      );
      table.show();
      fill(
        panels,
        ledger(lane, lane.last, table.withheld?.(lane)),
        moveLog(lane, lane.last),
        mine.instructions &&
          h(
            "details.card",
            h("summary", `How to play the ${words(mine.seat)}`),
            excerpt(mine.instructions),
          ),
        !seen.done && h("p.actions", spectatorLink(mine), giveUp(mine)),
      );
      if (seen.done) news.querySelector("button").focus();
      adviser.ask();
    });
  }

  const setup = await createSetup({
    action: "New game",
    defaults,
    onsubmit: (choice) => {
      if (
        seat?.seen?.turn &&
        !seat.seen.done &&
        !confirm("Give up the game in progress, and start another?")
      )
        return;
      return attempt(status, "Dealing…", async () => {
        await seat?.leave();
        seat = await Seat.take(choice);
        setAddress({ ...choice.again, adviser: adviser.name });
        await sit();
      });
    },
  });
  fill(stage, invitation(heading, text, button("Take a seat", setup.submit, { class: "primary" })));
  fill(document.getElementById("app"), setup.node, status, stage);
  if (seat) await attempt(status, "Taking your game up again…", sit);
  else if (query.has("start")) await setup.submit();
}

export function plainTable(seat) {
  const [board, controls] = [createBoard(), createPlainControls(seat)];
  return {
    node: h("div.stack", controls.node, board.node),
    withheld: board.withheld,
    show() {
      controls.node.hidden = seat.seen.done;
      controls.show();
      board.show({ lane: seat.lane, index: seat.lane.last, lanes: [seat.lane], speed: 1 });
    },
  };
}
