/** Lanes on show: a board with its scrubber, and the panels of whichever lane is chosen. */

import { createBoard } from "./board.js";
import { fill, h, toQuery } from "./dom.js";
import { game } from "./game.js";
import { ending, ledger, moveLog, reasoning } from "./panels.js";
import { copyButton, link, notice } from "./parts.js";
import { createReview } from "./review.js";
import { createStandings } from "./standings.js";
import { Transport } from "./transport.js";

export const replayAddress = ({ id, seat }) =>
  `${game.path}/replay?${toQuery({ episode: id, seat })}`;

export const recordLink = ({ id }) =>
  link("Download the record", `/api/episodes/${id}/record`, { class: "small" });

export class Theatre {
  #drawn = "";
  #board = createBoard();
  #side = h("div.stack");
  #ending = h("div", { role: "status" });
  #review = h("div");
  #reviews = new Map();
  #standings;

  /** `aside(lane, index)` takes the place of the reasoning panel. It opens on the lane `first`. */
  constructor(lanes, { aside = reasoning, isPlaying, first = lanes.length - 1 } = {}) {
    Object.assign(this, { lanes, aside });
    this.transport = new Transport(() => this.#draw(), { isPlaying });
    if (lanes.length > 1) {
      this.#standings = createStandings(lanes, (at) => this.transport.follow(at));
      if (!lanes[this.transport.lane]) this.transport.lane = first;
    } else this.transport.lane = null;
    const stage = h("div.stack", this.transport.node, this.#review, this.#board.node);
    this.node = h(
      "div.stack",
      this.#standings?.node,
      h("div.theatre", stage, h("div.stack", this.#ending, this.#side)),
    );
    this.update();
  }

  /** Call it when the lanes have grown. No lane is shown ahead of one that is still playing. */
  update() {
    const running = this.lanes.filter((lane) => !lane.finish && !lane.lost);
    const lasts = (running.length ? running : this.lanes).map((lane) => lane.last);
    this.transport.reach(running.length ? Math.min(...lasts) : Math.max(...lasts), !running.length);
  }

  close() {
    this.transport.close();
    this.#board.close?.();
  }

  /** Only an episode that has a record has a review. */
  #showReview(lane, index) {
    if (!this.#reviews.has(lane) && (lane.id || lane.origin))
      this.#reviews.set(lane, createReview(lane, { seek: (at) => this.transport.seek(at) }));
    const review = this.#reviews.get(lane);
    if (this.#review.firstChild !== review?.node) fill(this.#review, review?.node);
    review?.show(index);
  }

  #draw() {
    const { lanes, transport } = this;
    const { index, speed } = transport;
    const chosen = transport.lane ?? 0;
    const lane = lanes[chosen];
    const isOver = lane.isOverAt(index);
    const ends = lanes.map((each) => each.isOverAt(index) || each.isLostAt(index));
    const state = [index, chosen, lane.id, ends];
    if (this.#drawn === String(state)) return;
    this.#drawn = String(state);
    this.#standings?.show(index, chosen);
    this.#board.show({ lane, index, lanes, speed });
    this.#showReview(lane, index);
    fill(
      this.#side,
      this.aside(lane, index),
      ledger(lane, index, this.#board.withheld?.(lane)),
      moveLog(lane, index, (at) => transport.seek(at)),
    );
    const record = lane.id && [
      copyButton("Copy the link to its replay", () => replayAddress(lane)),
      recordLink(lane),
    ];
    const why = isOver && this.#board.explain?.(lane);
    fill(
      this.#ending,
      isOver ? ending(lane, { why }, record) : lane.lost && notice(lane.lost, "warn"),
    );
  }
}
