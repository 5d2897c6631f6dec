/** What a move came to, in words. All of it is read from the move and the views around it. */

import { count } from "/static/js/format.js";
import { game } from "/static/js/game.js";

const FINDS = { gold: "You found gold.", healing: "You found healing." };
const MET = {
  obstacle: "You met an obstacle",
  item: "You found an item",
  beast: "You killed a beast",
};

/** The one move buys as many as the gold allows, and wastes none. */
export function potionsFor({ health, max_health: most, gold, potion_price: price }) {
  const { potion_healing: healing } = game.facts;
  const bought = Math.min(Math.floor((most - health) / healing), Math.floor(gold / price));
  return { name: count(bought, "potion"), cost: bought * price, healing: bought * healing };
}

/** What happened, if the move did not end in a fight. */
export function event(move, before, view) {
  const [verb, position] = move.replace("auto ", "").split(" ");
  const { encounter: met } = view;
  if (met) return FINDS[met.kind] ?? `${MET[met.kind]}: ${met.name}.`;
  if (before.beast)
    return `You ${verb === "flee" ? "escaped" : "killed"} the ${before.beast.name}.`;
  const spent = before.gold - view.gold;
  if (verb === "potions") return `You bought ${potionsFor(before).name} for ${spent} gold.`;
  if (verb !== "buy") return null;
  const { name } = before.market.find((item) => item.position === Number(position));
  return spent
    ? `You bought the ${name} for ${spent} gold.`
    : `You could not buy the ${name}: your bag has no room for what it would replace.`;
}

/** How health was lost, if any was. */
export function wound(move, before, view) {
  const lost = `${before.health - view.health} health`;
  if (before.health <= view.health) return null;
  const fled = view.beast
    ? `You failed to flee, and it struck you for ${lost}.`
    : `You lost ${lost} before you got away.`;
  return (
    {
      explore: view.beast ? `It ambushed you, for ${lost}.` : `It hit you for ${lost}.`,
      flee: fled,
      "auto flee": fled,
      attack: `It struck you for ${lost}.`,
      "auto attack": `The fight cost you ${lost}.`,
    }[move] ?? `You lost ${lost} on the way.`
  );
}
