/** Gear, the bag and the market. */

import { h } from "/static/js/dom.js";
import { game } from "/static/js/game.js";
import { slotIcon } from "./art.js";

/** `move` is the one that picks it. With `onclick`, it is a button. */
export function itemCard(item, { onclick, move } = {}) {
  const { name, slot, type, tier, greatness, suffix, price } = item;
  const parts = [
    slotIcon(slot),
    h("strong", name, suffix && greatness >= game.facts.suffix_greatness && ` ${suffix}`),
    h(
      "span.note",
      `T${tier} ${type} · `,
      price === null ? `G${greatness}` : h("span.gold", `${price} gold`),
      move && h("code", move),
    ),
    h("span.unseen", slot),
  ];
  const settings = { class: `tier-${tier}` };
  return h(
    "li",
    onclick
      ? h("button.item", { ...settings, type: "button", "data-key": move, onclick }, parts)
      : h("div.item", settings, parts),
  );
}

export function gear({ worn }) {
  const empty = (slot) =>
    h("li", h("div.item.empty-slot", slotIcon(slot), h("span.note", `No ${slot} item`)));
  return h(
    "ul.items",
    game.facts.slots.map((slot) => {
      const item = worn.find((each) => each.slot === slot);
      return item ? itemCard(item) : empty(slot);
    }),
  );
}

/** What a move means here, for those that name a position. */
export function nameOfMove(move, view) {
  const [verb, position] = move.split(" ");
  const item = { bag: view.bag, buy: view.market }[verb]?.find(
    (each) => each.position === Number(position),
  );
  return item ? `${move}: ${item.name}` : move;
}
