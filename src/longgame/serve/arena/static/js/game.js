/** The game whose page this is. */

import { words } from "./format.js";

export const game = JSON.parse(document.getElementById("game").textContent);

const components = Object.keys(game.components);

export function hueOf(component) {
  if (!components.includes(component)) components.push(component);
  return `hue-${components.indexOf(component) % 8}`;
}

export const inOrder = (names) =>
  [...new Set([...components, ...names])].filter((n) => names.includes(n));

export const endingName = (reason) => game.endings[reason] ?? words(reason);

export const toneOfEnding = ({ objective }) =>
  game.isWonOrLost && objective != null ? (objective ? "good" : "bad") : "";

/** A game names its first seat's objective. Another seat's may measure something else. */
export const objectiveOf = ({ seat }) => (seat === game.firstSeat ? game.objective : "objective");
