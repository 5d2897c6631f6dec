/** Neon Meridian's plan, in tiles from the middle of the Night Market. It is scenery, not rules. */

import { title } from "/static/js/format.js";
import { game } from "/static/js/game.js";

export const EDGE = 14;
export const ROAD = 1.5;
export const QUAY = 10.4;
export const PLAZA = 4.7;

export const DISTRICTS = {
  data_spire: { x: -1, y: -1, glow: "#4de1ff", floor: "#172a55" },
  citadel_gate: { x: 1, y: -1, glow: "#ffd166", floor: "#504a62" },
  docklands: { x: 1, y: 1, glow: "#ff9a4d", floor: "#46302f" },
  undergrid: { x: -1, y: 1, glow: "#7dff9b", floor: "#15302e" },
};

export const COLOURS = {
  ghostwire: "#4de1ff",
  iron_vultures: "#ff9a4d",
  civic_shield: "#ffd166",
  black_orchid: "#d9a0ff",
  credits: "#ffd166",
  intel: "#4de1ff",
  influence: "#ff8fcf",
  energy: "#7dff9b",
};

const STALLS = {
  credits: [3.4, 0, "Credit fence"],
  intel: [0, -3.4, "Intel broker"],
  influence: [-3.4, 0, "Influence fixer"],
  energy: [0, 3.4, "Energy dealer"],
};
const CONTACTS = {
  data_spire: [-3.8, -8],
  citadel_gate: [3.6, -8.4],
  docklands: [3.8, 8],
  undergrid: [-8.4, 3.6],
};

/** Where Vex can deal. An id is the name of a sector, a faction or a resource. */
export const PLACES = Object.fromEntries(
  [
    ...Object.entries(DISTRICTS).map(([id, { x, y, glow }]) => [
      id,
      "sector",
      7.2 * x,
      7.2 * y,
      title(id),
      glow,
    ]),
    ...Object.entries(game.facts.terms).map(([id, { home }]) => [
      id,
      "faction",
      ...CONTACTS[home],
      title(id),
      COLOURS[id],
    ]),
    ...Object.entries(STALLS).map(([id, [x, y, name]]) => [id, "trader", x, y, name, COLOURS[id]]),
    ["noodles", "bar", 0, -8.6, "Noodle bar", "#ff7a6b"],
  ].map(([id, kind, x, y, name, glow]) => [id, { id, kind, x, y, name, glow }]),
);

export function placeOf(action, view) {
  const elsewhere = { noop: "noodles", run_operation: view.mission.target }[action?.action_type];
  return PLACES[action?.sector ?? action?.faction ?? action?.resource ?? elsewhere];
}

const along = (from, to, step, make) =>
  Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, at) => make(from + at * step, at));

/** Every footprint is square, so that sorting by `x + y` draws them in the right order. */
export const PROPS = [
  ["spire", -11.4, -11.4, 4, 9.5],
  ["tower", -11.8, -7.4, 2.8, 5],
  ["tower", -11.8, -3.8, 2.8, 3.4],
  ["tower", -7.4, -11.8, 2.8, 6],
  ["tower", -3.8, -11.8, 2.8, 4.2],
  ...along(-5.6, -3.2, 1.2, (y) => ["rack", -9.1, y, 0.9, 1.3]),

  ["keep", 11.8, -11.8, 3.4, 5],
  ["turret", 2.9, -11.4, 1.9, 3.4],
  ["wall", 4.65, -11.4, 1.6, 2],
  ["gate", 6.95, -11.4, 3, 3.6],
  ["wall", 9.25, -11.4, 1.6, 2],
  ...along(-9.3, -4.5, 1.6, (y) => ["wall", 12.2, y, 1.6, 1.3]),
  ["turret", 12.2, -2.8, 1.8, 2.2],
  ...along(-5.4, -2.8, 1.3, (y) => ["tree", 9.8, y, 0.8, 1.9]),

  ["crane", 9.3, 2.9, 1.6, 5.2],
  ["containers", 9.3, 5, 1.5, 1],
  ["containers", 6, 9.4, 1.4, 1],
  ["containers", 2.5, 9.4, 1.4, 2],
  ["barge", 12.3, 7.2, 2.4, 2.4],
  ["barge", 6.4, 12.3, 2.4, 2.4],
  ["buoy", 12.4, 12.2, 0.5, 1.2],

  ["reactor", -11.6, 11.6, 3.6, 4.4],
  ["shanty", -11.8, 7.5, 2.8, 3.2, "ORCHID"],
  ["shanty", -11.8, 3.7, 2.8, 4, "VOLT"],
  ["shanty", -3.4, 12.2, 2.2, 1.7, "OPEN"],
  ["tank", -8, 12.2, 1.9, 1.5],
  ["tank", -5.9, 12.2, 1.6, 1.1],

  ["van", -9.5, -0.6, 1.3, 0.9],
  ["van", 0.6, 10.5, 1.3, 0.9],
  ["van", 11.5, -0.5, 1.3, 0.9],
  ...[-1, 1].flatMap((side) =>
    [10.2, -10.2].flatMap((far) => [
      ["lamp", far, 1.8 * side, 0.25, 2.1],
      ["lamp", 1.8 * side, far, 0.25, 2.1],
    ]),
  ),
]
  .map(([kind, x, y, size, height, sign]) => ({ kind, x, y, size, height, sign }))
  .concat(
    Object.values(PLACES).map((place) => {
      const [size, height] = {
        sector: [0.8, 1.6],
        faction: [0.6, 2],
        trader: [1.2, 1.7],
        bar: [1.4, 1.7],
      }[place.kind];
      return { ...place, size, height };
    }),
  );

const GIRTH = 0.28;

export function isFree(x, y) {
  const isAtSea = x > ROAD && y > ROAD && Math.max(x, y) > QUAY - GIRTH;
  if (isAtSea || Math.max(Math.abs(x), Math.abs(y)) > EDGE - 0.5) return false;
  return PROPS.every(
    (prop) => Math.max(Math.abs(x - prop.x), Math.abs(y - prop.y)) > prop.size / 2 + GIRTH,
  );
}
