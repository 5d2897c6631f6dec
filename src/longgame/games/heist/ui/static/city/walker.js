/** Somebody on foot: steered by keys, or finding the way to a place. */

import { EDGE, isFree, PLACES } from "./map.js";

const SPEED = 6.4;
const GRIP = 16;
const REACH = 2.1;
const CELL = 0.5;
const STRIDE = 0.12;

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

function isClear(from, to) {
  const steps = Math.ceil(distance(from, to) / STRIDE);
  for (let step = 1; step <= steps; step++) {
    const share = step / steps;
    if (!isFree(from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share)) return false;
  }
  return true;
}

/** The corners of a short way to the free spot that is nearest to `goal`. */
function findWay(from, goal) {
  if (isClear(from, goal)) return [goal];
  const snap = (value) => Math.round(value / CELL) * CELL;
  const queue = [{ x: snap(from.x), y: snap(from.y) }];
  const seen = new Set();
  let best = queue[0];
  for (const cell of queue) {
    if (distance(cell, goal) < distance(best, goal)) best = cell;
    if (distance(best, goal) < CELL * 0.75) break;
    for (const [dx, dy] of [
      [CELL, 0],
      [-CELL, 0],
      [0, CELL],
      [0, -CELL],
    ]) {
      const next = { x: cell.x + dx, y: cell.y + dy, before: cell };
      const key = next.x * 8 * EDGE + next.y;
      if (!seen.has(key) && isFree(next.x, next.y)) queue.push(next);
      seen.add(key);
    }
  }
  const cells = [];
  for (let cell = best; cell; cell = cell.before) cells.unshift(cell);
  const way = [];
  for (let at = 0; at < cells.length; at++) {
    at = Math.max(
      at,
      cells.findLastIndex((cell) => isClear(way.at(-1) ?? from, cell)),
    );
    way.push(cells[at]);
  }
  return way;
}

export class Walker {
  x = 0;
  y = 0;
  /** On the screen: 1 is to the right. */
  facing = 1;
  stride = 0;
  isMoving = false;
  #velocity = { x: 0, y: 0 };
  #heading = { x: 0, y: 0 };
  #way = [];
  #speed = SPEED;
  #onarrival = null;

  /** Walkers with different `slot`s stand side by side at a place. */
  constructor({ coat = "#f1ecff", colour = "#ff3fb4", slot = 0 } = {}) {
    Object.assign(this, { coat, colour, slot });
    Object.assign(this, this.spotAt(null));
  }

  spotAt(place) {
    const aside = [0, 0.62, -0.62, 1.24][this.slot % 4];
    const ahead = place ? 1.15 : 0;
    return { x: (place?.x ?? 0) + ahead + aside, y: (place?.y ?? 0) + ahead - aside };
  }

  /** The place that is close enough to deal with, if any is. */
  get place() {
    const nearest = Object.values(PLACES).reduce((a, b) =>
      distance(this, a) < distance(this, b) ? a : b,
    );
    return distance(this, nearest) < REACH ? nearest : null;
  }

  get isSteered() {
    return Boolean(this.#heading.x || this.#heading.y);
  }

  /** Head in a direction on the screen, or stop with two zeros. */
  steer(right, down) {
    const [x, y] = [right + down, down - right];
    const length = Math.hypot(x, y) || 1;
    this.#heading = { x: x / length, y: y / length };
    if (right || down) this.#way = [];
  }

  /** Take at most `seconds` over it. With 0, be there at once. */
  walkTo(goal, seconds = Infinity, onarrival = null) {
    const way = findWay(this, goal);
    const length = way.reduce(
      (total, corner, at) => total + distance(way[at - 1] ?? this, corner),
      0,
    );
    this.#way = seconds ? way : way.slice(-1);
    this.#speed = seconds ? Math.max(SPEED, length / seconds) : Infinity;
    this.#onarrival = onarrival;
  }

  advance(seconds) {
    const before = { x: this.x, y: this.y };
    if (this.#way.length) this.#follow(this.#speed * Math.max(seconds, 1e-3));
    else this.#drift(seconds);
    const [moved, across] = [distance(before, this), this.x - this.y - (before.x - before.y)];
    this.isMoving = moved > 1e-3 || this.#way.length > 0;
    this.stride += Math.min(moved, 0.3) * 2.6;
    if (Math.abs(across) > 1e-3) this.facing = Math.sign(across);
  }

  #follow(reach) {
    let left = reach;
    while (this.#way.length && left > 0) {
      const [next] = this.#way;
      const gap = distance(this, next);
      const share = gap <= left ? 1 : left / gap;
      this.x += (next.x - this.x) * share;
      this.y += (next.y - this.y) * share;
      left -= gap;
      if (share === 1) this.#way.shift();
    }
    if (!this.#way.length) this.#onarrival?.();
  }

  #drift(seconds) {
    const ease = 1 - Math.exp(-GRIP * seconds);
    const velocity = this.#velocity;
    for (const axis of ["x", "y"])
      velocity[axis] += (this.#heading[axis] * SPEED - velocity[axis]) * ease;
    const steps = Math.ceil((Math.hypot(velocity.x, velocity.y) * seconds) / STRIDE);
    for (let step = 0; step < steps; step++) {
      const [dx, dy] = [(velocity.x * seconds) / steps, (velocity.y * seconds) / steps];
      // Each axis moves by itself, so that Vex slides along a wall.
      if (isFree(this.x + dx, this.y)) this.x += dx;
      if (isFree(this.x, this.y + dy)) this.y += dy;
    }
  }
}
