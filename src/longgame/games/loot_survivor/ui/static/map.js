/** Every number that a network is given, and every action that it can take, in a live game. */

import { get } from "/static/js/api.js";
import { fill, h } from "/static/js/dom.js";
import { figure, percent } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { button, panel, source, toast } from "/static/js/parts.js";
import { playingPage } from "/static/js/playing.js";
import { chancesOf } from "./chances.js";

const { actions: ACTIONS } = game.facts;

function createMap(seat) {
  const [regions, reading, actions] = [h("div.regions"), h("output.reading"), h("div.action-map")];
  const index = h("input", {
    type: "range",
    value: 1,
    "aria-label": "The observation to read",
    oninput: read,
  });
  let [cells, numbers, before] = [[], [], []];
  let chances = null;
  let asked = 0;

  function read() {
    const at = index.valueAsNumber;
    for (const [place, cell] of cells.entries()) cell.classList.toggle("read", place === at);
    fill(
      reading,
      h("code", `obs[${at}]`),
      ` ${numbers[at].name} = `,
      h("strong", figure(numbers[at].value)),
    );
  }

  function region([name, members]) {
    const cell = ({ at, value }) => {
      const point = () => {
        index.value = at;
        read();
      };
      const light = value ? 0.3 + 0.7 * Math.min(1, value) : 0;
      cells[at] = h("i", {
        "--light": light,
        class: before.length && before[at].value !== value ? "changed" : "",
        onpointerenter: point,
      });
      return cells[at];
    };
    const isItems = members.length > 20;
    return h(
      "div",
      h("h3.note", `${name}: ${members[0].at} to ${members.at(-1).at}`),
      h("div.cells", { class: isItems ? "by-item" : "", "aria-hidden": "true" }, members.map(cell)),
    );
  }

  function showActions() {
    const offer = (move, at) => {
      const chance = chances?.[move];
      const label = [h("small", at), move, chance >= 0.005 && h("strong", percent(chance))];
      return button(label, () => seat.move(move), {
        "data-key": move,
        disabled: !seat.seen.moves.includes(move),
        "--share": chance ?? 0,
      });
    };
    fill(actions, ACTIONS.map(offer));
  }

  async function show() {
    const mine = ++asked;
    showActions();
    const asking = seat.seen.done
      ? get(`${game.path}/episodes/${seat.id}/details`, { seat: seat.seat })
      : get(`${game.path}/matches/${seat.id}/details`, {}, seat.headers);
    const seen = await asking.catch((error) => toast(error.message, 8));
    if (!seen || mine !== asked) return;
    [before, numbers] = [
      numbers,
      seen.observation.map(([part, name, value], at) => ({ part, name, value, at })),
    ];
    index.max = numbers.length - 1;
    fill(regions, [...Map.groupBy(numbers, ({ part }) => part)].map(region));
    fill(node.querySelector("h2"), `The ${numbers.length} observations`);
    read();
  }

  const node = h(
    "div.stack",
    panel(
      "The observations",
      source("computed"),
      regions,
      h(
        "p.note",
        "A lit cell is not 0, and a framed one has just changed. Each item is a column of nine. Point at a cell, or use the slider.",
      ),
      index,
      reading,
    ),
    panel(
      `The ${ACTIONS.length} actions`,
      h("span.note", "The mask allows those that are lit. Press one to play it."),
      actions,
    ),
  );
  return {
    node,
    show,
    hear(advice) {
      chances = chancesOf(advice);
      showActions();
    },
  };
}

await playingPage({
  heading: "A game as a network meets it",
  text: "No names and no pictures: only a row of numbers, and a mask of what is legal. Play, or follow the champion, and watch them change. It is the same game as under Play.",
  createTable: createMap,
});
