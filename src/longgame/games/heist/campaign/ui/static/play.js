/** The crew's seat. The server gives each move's price, and why it is illegal or plainly wasted. */

import { h } from "/static/js/dom.js";
import { words } from "/static/js/format.js";
import { button } from "/static/js/parts.js";
import { playingPage } from "/static/js/playing.js";
import { createBoard } from "./board.js";
import { withNames } from "./secrets.js";

function crewTable(seat) {
  const said = (text) => withNames(seat.lane.frames.at(-1).view, text ?? "");
  const why = (move) => said(seat.details[move].refusal);
  const board = createBoard({ offer, why });

  /** An illegal move would cost a turn, so its button only says why. */
  function offer(label, move, kind = "small") {
    const { price, refusal } = seat.details[move];
    const cost = move.startsWith("favour ")
      ? "a favour"
      : Object.entries(price)
          .map(([resource, units]) => `${units} ${resource}`)
          .join(", ");
    const press = () => (refusal ? board.say(why(move), "warn") : seat.move(move));
    return button([label, cost && h("small", cost)], press, {
      class: kind,
      title: words(move),
      "data-key": move,
      "aria-disabled": String(Boolean(refusal)),
    });
  }

  function caution(move) {
    const objection = seat.details[move]?.objection;
    return objection && `${said(objection)} Do it all the same?`;
  }

  return {
    node: board.node,
    show: () => board.show({ lane: seat.lane, index: seat.lane.last }),
    caution,
    explain: board.explain,
    withheld: board.withheld,
  };
}

await playingPage({
  heading: "The board is up",
  text: "A job needs its allies, the one who holds its code, and a clear way out. It also robs a faction for good, so plan the order. Informants will tell you all of it, and some of them are bought.",
  hasDetails: true,
  createTable: crewTable,
});
