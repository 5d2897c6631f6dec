/** The scrubber. Agents move as fast as they can, so the page sets its own pace. */

import { pace } from "./board.js";
import { fill, h, isCalm, svg } from "./dom.js";
import { button, copyButton, select } from "./parts.js";

const SPEEDS = [0.5, 1, 2, 4, 16];
const PLACE = /^#move-(\d+)(?:-lane-([1-9]))?$/;
const KEEPING_MS = 350;
const ICONS = {
  back: "M3 3h2v14H3zm14 0v14L6 10z",
  forward: "M15 3h2v14h-2zM3 3v14l11-7z",
  play: "M5 2v16l13-8z",
  pause: "M4 3h4v14H4zm8 0h4v14h-4z",
};

const icon = (name) =>
  svg("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

// An address that differs only in its move does not load the page again by itself.
addEventListener("hashchange", () => PLACE.test(location.hash) && location.reload());

export class Transport {
  index = 0;
  speed = 1;
  #last = 0;
  #isWhole = false;
  #wanted;
  #timer = null;
  #keeping = null;

  /** The lane that is followed, if there are several. */
  lane = null;

  /**
   * With reduced motion, nothing plays until it is asked to. The address keeps the move and the
   * lane, and one that names a move opens paused there.
   */
  constructor(onchange, { isPlaying = !isCalm, isInAddress = true } = {}) {
    const [, move, lane] = (isInAddress && location.hash.match(PLACE)) || [];
    Object.assign(this, { onchange, isInAddress, isPlaying: isPlaying && !move });
    this.#wanted = Number(move ?? 0);
    if (lane) this.lane = lane - 1;
    const step = (by) => () => this.seek(this.index + by);
    this.toggle = button(null, () => this.setPlaying(!this.isPlaying), { class: "primary" });
    this.range = h("input", {
      type: "range",
      "aria-label": "Move",
      oninput: () => this.seek(this.range.valueAsNumber),
    });
    this.place = h("output", { "aria-live": "off" });
    const speeds = select(
      SPEEDS.map((speed) => [speed, `${speed}×`]),
      1,
      {
        "aria-label": "Speed",
        onchange: () => {
          this.speed = Number(speeds.value);
        },
      },
    );
    this.node = h(
      "div.card.transport",
      { "data-repeats": true },
      button(icon("back"), step(-1), { "aria-label": "Previous move" }),
      this.toggle,
      button(icon("forward"), step(1), { "aria-label": "Next move" }),
      this.range,
      this.place,
      speeds,
      copyButton("Copy the link to this move", () => this.hash),
    );
  }

  /** Say how far the frames go, and whether more will come. */
  reach(last, isWhole) {
    this.#last = last;
    this.#isWhole = isWhole;
    this.#go(this.#wanted);
  }

  seek(index) {
    this.isPlaying = false;
    this.#go(Math.max(0, Math.min(index, this.#last)));
  }

  setPlaying(isPlaying) {
    this.isPlaying = isPlaying;
    this.#go(isPlaying && this.#isAtTheEnd ? 0 : this.index);
  }

  get #isAtTheEnd() {
    return this.#isWhole && this.index === this.#last;
  }

  #go(wanted) {
    this.#wanted = wanted;
    this.index = Math.min(wanted, this.#last);
    if (this.#isAtTheEnd) this.isPlaying = false;
    if (!this.isPlaying) this.#stop();
    else if (wanted === this.index) {
      this.#timer ??= setTimeout(() => {
        this.#timer = null;
        this.#go(this.index + 1);
      }, pace / this.speed);
    }
    const label = this.isPlaying ? "Pause" : "Play";
    if (this.toggle.ariaLabel !== label)
      fill(this.toggle, icon(label.toLowerCase())).ariaLabel = label;
    Object.assign(this.range, { max: this.#last, value: this.index });
    const isWaiting = !this.#isWhole && wanted > this.#last;
    this.place.classList.toggle("busy", isWaiting);
    this.place.textContent = isWaiting
      ? "thinking"
      : `move ${this.index} of ${this.#last}${this.#isWhole ? "" : "+"}`;
    this.keepPlace();
    this.onchange(this.index);
  }

  /** A move that has not arrived yet keeps its place in the address. */
  get hash() {
    const move = this.#isWhole || this.isPlaying ? this.index : this.#wanted;
    return `#move-${move}${this.lane === null ? "" : `-lane-${this.lane + 1}`}`;
  }

  /** At once, and then no more than a few times a second, past which browsers refuse. */
  keepPlace() {
    const hash = this.index || this.#wanted || location.hash ? this.hash : "";
    if (!this.isInAddress || this.#keeping || hash === location.hash) return;
    history.replaceState(null, "", location.pathname + location.search + hash);
    this.#keeping = setTimeout(() => {
      this.#keeping = null;
      this.keepPlace();
    }, KEEPING_MS);
  }

  follow(lane) {
    this.lane = lane;
    if (this.isInAddress) history.replaceState(null, "", this.hash);
    this.onchange(this.index);
  }

  close() {
    this.isInAddress = false;
    this.#stop();
  }

  #stop() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }
}
