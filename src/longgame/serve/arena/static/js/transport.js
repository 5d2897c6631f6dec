/** The scrubber. Agents move as fast as they can, so the page sets its own pace. */

import { pace } from "./board.js";
import { fill, h, isCalm, svg } from "./dom.js";
import { button, select } from "./parts.js";

const SPEEDS = [0.5, 1, 2, 4, 16];
const ICONS = {
  back: "M3 3h2v14H3zm14 0v14L6 10z",
  forward: "M15 3h2v14h-2zM3 3v14l11-7z",
  play: "M5 2v16l13-8z",
  pause: "M4 3h4v14H4zm8 0h4v14h-4z",
};

const icon = (name) =>
  svg("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export class Transport {
  index = 0;
  speed = 1;
  #last = 0;
  #isWhole = false;
  #wanted;
  #timer = null;
  #keeping = null;

  /** With reduced motion, nothing plays until it is asked to. The address keeps the move. */
  constructor(onchange, { isPlaying = !isCalm } = {}) {
    Object.assign(this, { onchange, isPlaying });
    this.#wanted = Number(location.hash.match(/^#move-(\d+)$/)?.[1] ?? 0);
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
      button(icon("back"), step(-1), { "aria-label": "Previous move" }),
      this.toggle,
      button(icon("forward"), step(1), { "aria-label": "Next move" }),
      this.range,
      this.place,
      speeds,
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
    if (!this.isPlaying) this.stop();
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
    this.#keepPlace();
    this.onchange(this.index);
  }

  /** Browsers refuse to rewrite the address many times a second. */
  #keepPlace() {
    this.#keeping ??= setTimeout(() => {
      this.#keeping = null;
      const address =
        location.pathname + location.search + (this.index ? `#move-${this.index}` : "");
      if (this.node.isConnected) history.replaceState(null, "", address);
    }, 350);
  }

  stop() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }
}
