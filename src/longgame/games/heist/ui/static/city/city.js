/** The city on a canvas: the camera, the frame loop, and what the crew's view adds to the scenery. */

import { h, isCalm } from "/static/js/dom.js";
import { game } from "/static/js/game.js";
import { arrow, beam, drone, label, person, rain, ripple } from "./figures.js";
import { bakeGround } from "./ground.js";
import { Brush, project, TILE, unproject } from "./iso.js";
import { PLACES, PROPS } from "./map.js";
import { bakeProp } from "./props.js";

const IDLE_FRAME_MS = 40;
const LONGEST_STEP = 0.1;
const FLOAT_SECONDS = 1.9;
const [WHITE, GREEN, RED] = ["#ffffff", "#6fe3a5", "#ff5a5a"];

await document.fonts.load('700 12px "Bricolage Grotesque"').catch(() => null);

export class City {
  walkers = [];
  /** The camera keeps this walker in sight. */
  hero = null;
  view = null;
  /** The place to which the Operator points. */
  waypoint = null;
  onstep = null;
  #camera = { x: 0, y: -60 };
  #floats = [];
  #isInSight = false;
  #frame = null;
  #drawnAt = 0;
  #isStale = true;

  /** `zoomFor(width, height)` is its scale, and `reach` how far across and down the picture may go. */
  constructor(zoomFor, reach) {
    this.reach = reach;
    this.canvas = h("canvas.city", {
      role: "img",
      "aria-label": "Neon Meridian from above: four districts around the Night Market",
    });
    this.brush = new Brush(this.canvas.getContext("2d"));
    this.observers = [
      new ResizeObserver(() => this.#resize(zoomFor)),
      new IntersectionObserver((entries) => {
        this.#isInSight = entries.at(-1).isIntersecting;
        this.wake();
      }),
    ];
    for (const observer of this.observers) observer.observe(this.canvas);
  }

  close() {
    for (const observer of this.observers) observer.disconnect();
    cancelAnimationFrame(this.#frame);
  }

  /** Call it after any change. With reduced motion, nothing is drawn otherwise. */
  wake() {
    this.#isStale = true;
    if (this.#frame !== null) return;
    this.steppedAt = performance.now();
    this.#frame = requestAnimationFrame(() => this.#tick());
  }

  /** Let some `[text, colour]` lines rise from a walker. */
  float({ x, y }, lines) {
    if (!isCalm) this.#floats.push({ x, y, lines, bornAt: performance.now() / 1000 });
  }

  /** The spot of ground under a pointer, and the place that stands there, if any does. */
  pick({ offsetX, offsetY }) {
    const isUnder = (place) => {
      const [x, y] = this.#onScreen(place, 0.9);
      return Math.abs(x - offsetX) < 46 * this.zoom && Math.abs(y - offsetY) < 62 * this.zoom;
    };
    const across = (offsetX - this.width / 2) / this.zoom + this.#camera.x;
    const down = (offsetY - this.height / 2) / this.zoom + this.#camera.y;
    return { spot: unproject(across, down), place: Object.values(PLACES).find(isUnder) };
  }

  #resize(zoomFor) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width) return;
    const [density, zoom] = [
      Math.min(2, devicePixelRatio),
      Math.round(20 * zoomFor(width, height)) / 20,
    ];
    if (zoom * density !== this.scale) {
      this.scale = zoom * density;
      this.ground = bakeGround(this.scale);
      this.props = PROPS.map((prop) => ({ ...prop, stamp: bakeProp(prop, this.scale) }));
    }
    Object.assign(this, { width, height, density, zoom });
    Object.assign(this.canvas, { width: width * density, height: height * density });
    this.#pan(1);
    this.#draw(0);
    this.wake();
  }

  #tick() {
    const now = performance.now();
    const seconds = Math.min(LONGEST_STEP, (now - this.steppedAt) / 1000);
    this.steppedAt = now;
    for (const walker of this.walkers) walker.advance(seconds);
    this.onstep?.();
    const isPanning = this.width && this.#pan(isCalm ? 1 : 1 - Math.exp(-5 * seconds));
    const isBusy =
      isPanning ||
      this.#floats.length > 0 ||
      this.walkers.some((each) => each.isMoving || each.isSteered);
    if (
      this.width &&
      this.#isInSight &&
      (isBusy || this.#isStale || now - this.#drawnAt > IDLE_FRAME_MS)
    ) {
      this.#draw(isCalm ? 0 : now / 1000);
      this.#drawnAt = now;
      this.#isStale = false;
    }
    this.#floats = this.#floats.filter(({ bornAt }) => now / 1000 - bornAt < FLOAT_SECONDS);
    const goesOn = isBusy || (this.#isInSight && !isCalm);
    this.#frame = goesOn ? requestAnimationFrame(() => this.#tick()) : null;
  }

  /** Ease towards the hero, but no further than keeps the city in the picture. */
  #pan(share) {
    const [x, y] = this.hero ? project(this.hero.x, this.hero.y, 1) : [0, -60];
    const within = (value, middle, room) =>
      middle + Math.max(-Math.max(0, room), Math.min(value - middle, Math.max(0, room)));
    const dx = within(x, 0, this.reach[0] - this.width / 2 / this.zoom) - this.#camera.x;
    const dy = within(y, -40, this.reach[1] - this.height / 2 / this.zoom) - this.#camera.y;
    this.#camera.x += dx * share;
    this.#camera.y += dy * share;
    return Math.hypot(dx, dy) > 0.5;
  }

  #onScreen({ x, y }, z = 0) {
    const [across, down] = project(x, y, z);
    return [
      (across - this.#camera.x) * this.zoom + this.width / 2,
      (down - this.#camera.y) * this.zoom + this.height / 2,
    ];
  }

  #draw(time) {
    const { brush, density, scale } = this;
    const { context } = brush;
    context.resetTransform();
    context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    context.setTransform(
      scale,
      0,
      0,
      scale,
      ...this.#onScreen({ x: 0, y: 0 }).map((at) => Math.round(at * density)),
    );
    this.ground(context, 0, 0);
    if (this.waypoint) ripple(brush, this.waypoint, WHITE, time);
    for (const { x, y, coat } of this.walkers) brush.disc(x, y, 0, 0.45, coat, 2);
    const things = [...this.#scenery(), ...this.#cast(time)].sort((a, b) => a.depth - b.depth);
    for (const thing of things) thing.draw();
    context.setTransform(density, 0, 0, density, 0, 0);
    if (time) rain(brush, this.width, this.height, time);
    this.#signs(time);
  }

  #scenery() {
    const { context } = this.brush;
    const [heroX, heroY] = this.hero ? project(this.hero.x, this.hero.y, 0.6) : [];
    return this.props.map((prop) => {
      const [x, y] = project(prop.x, prop.y);
      const depth = prop.x + prop.y;
      const isInFront = this.hero && prop.size > 1 && depth > this.hero.x + this.hero.y;
      const hides =
        isInFront &&
        Math.abs(heroX - x) < prop.size * TILE &&
        y - heroY < (prop.height + prop.size / 3) * TILE;
      const draw = () => {
        context.globalAlpha = hides ? 0.45 : 1;
        prop.stamp(context, x, y);
        context.globalAlpha = 1;
      };
      return { depth, draw };
    });
  }

  #cast(time) {
    const { brush, view } = this;
    const at = (who, paint) => ({
      depth: who.x + who.y + 0.01,
      draw: () => paint(brush, who, time),
    });
    const contacts = Object.values(PLACES).filter((place) => place.kind === "faction");
    const facing = ({ x, y }) => (this.hero && this.hero.x - this.hero.y < x - y ? -1 : 1);
    const cast = [
      ...contacts.map((place) =>
        at({ ...place, colour: place.glow, coat: "#6f63b0", facing: facing(place) }, person),
      ),
      ...this.walkers.map((walker) => at(walker, person)),
    ];
    if (!view) return cast;
    const [asset, exit] = [PLACES[view.deployed_sector], PLACES[view.extraction_sector]];
    if (asset)
      cast.push(
        at(
          {
            x: asset.x + 1,
            y: asset.y - 1,
            z: 1.3,
            colour: view.operation_executed ? GREEN : "#ff3fb4",
          },
          drone,
        ),
      );
    if (exit) cast.push(at(exit, () => beam(brush, exit, GREEN, time)));
    // The police fly one drone for each level of threat above the lowest.
    const patrols = game.facts.threats.indexOf(view.known_threat);
    for (let patrol = 0; patrol < patrols; patrol++) {
      const angle = 0.16 * time * (patrol % 2 ? -1 : 1) + 2.1 * patrol + 0.3;
      const [x, y] = [Math.cos(angle), Math.sin(angle)].map((part) => part * (6.4 + 1.2 * patrol));
      cast.push(at({ x, y, z: 3.4, colour: RED, isSearching: true }, drone));
    }
    return cast;
  }

  #signs(time) {
    const { brush, view, hero, waypoint } = this;
    const size = this.zoom < 0.7 ? 11 : 12.5;
    const [heroX, heroY] = hero ? this.#onScreen(hero, 0.7) : [];
    for (const place of Object.values(PLACES)) {
      const isMajor = place.kind === "sector";
      if (!isMajor && this.zoom < 0.6 && place !== hero?.place) continue;
      const [x, y] = this.#onScreen(place, isMajor ? 2.3 : 2.5);
      const isOverHero = Math.abs(x - heroX) < 60 && Math.abs(y - heroY) < 30 * this.zoom;
      brush.context.globalAlpha = isOverHero ? 0.3 : 1;
      label(brush, [x, y], place.name, place.glow, {
        size: isMajor ? size + 2 : size,
        isSolid: place === hero?.place,
      });
      const notes = view ? notesOn(place, view) : [];
      if (notes.length)
        label(brush, [x, y - 1.75 * size], notes.join(" · "), WHITE, {
          size: size - 1.5,
          isSolid: true,
        });
    }
    brush.context.globalAlpha = 1;
    if (waypoint && hero && hero.place !== waypoint) {
      const [from, to] = [this.#onScreen(hero), this.#onScreen(waypoint)];
      const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
      arrow(brush, [from[0] + 48 * Math.cos(angle), from[1] + 32 * Math.sin(angle)], angle, WHITE);
    }
    for (const { lines, bornAt, ...spot } of this.#floats) {
      const age = Math.max(0, time - bornAt) / FLOAT_SECONDS;
      const [x, y] = this.#onScreen(spot, 0.8);
      brush.context.globalAlpha = Math.max(0, Math.min(1, 4 * (1 - age)));
      for (const [row, [text, colour]] of lines.entries()) {
        label(brush, [x + 78, y - 26 * Math.sqrt(age) + 22 * row], text, colour, { size: 13 });
      }
      brush.context.globalAlpha = 1;
    }
  }
}

function notesOn({ id }, view) {
  const notes = {
    target: id === view.mission.target && !view.operation_executed,
    "way out": id === view.extraction_sector,
    ally: view.alliances.includes(id),
    needed: view.needed[id] && !view.alliances.includes(id),
    rumored: view.mission.rumors.includes(id) && !(id in view.needed),
  };
  return Object.keys(notes).filter((note) => notes[note]);
}
