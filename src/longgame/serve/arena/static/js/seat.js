/** A person's seat at a match. The browser keeps its token, so a reload takes the game up again. */

import { get, post } from "./api.js";
import { game } from "./game.js";
import { Broadcast, storedLane } from "./lanes.js";

const KEY = `longgame.seat.v1.${game.name}`;
const WAIT_SECONDS = 25;

/** A tab keeps to its own game. A new tab takes up the latest. Storage may be forbidden. */
function eachStore(use) {
  try {
    return [sessionStorage, localStorage].map(use);
  } catch {
    return [];
  }
}

export class Seat {
  /** The server's last reply about the seat: its `moves`, `turn`, `your_move` and `done`. */
  seen = null;
  lane = null;
  isMoving = false;
  #broadcast;
  #isClosed = false;

  static async take({ deal, seat, opponents }) {
    const match = await post("/api/matches", {
      ...deal,
      show: seat,
      seats: { ...opponents, [seat]: "remote" },
    });
    const ticket = { id: match.id, seat, token: match.tokens[seat], options: match.options };
    eachStore((store) => store.setItem(KEY, JSON.stringify(ticket)));
    return new Seat(ticket);
  }

  static kept() {
    const ticket = eachStore((store) => store.getItem(KEY)).find(Boolean);
    return ticket && new Seat(JSON.parse(ticket));
  }

  constructor(ticket) {
    Object.assign(this, ticket);
    this.path = `/api/matches/${this.id}`;
    this.headers = { "Seat-Token": this.token };
  }

  /** Call `onchange` whenever the seat has something new to show. It settles when the game ends. */
  async follow(onchange) {
    Object.assign(this, { onchange, isMoving: false });
    try {
      this.seen = await this.#look({ recap: true });
      this.instructions = this.seen.prompt;
      const failed = new Promise((_, reject) => {
        this.fail = reject;
      });
      this.#broadcast = new Broadcast(this.path, ({ lanes }) => {
        [this.lane] = lanes;
        this.#tell();
      });
      this.#await().catch(this.fail);
      await Promise.race([this.#broadcast.ended, failed]);
    } catch (error) {
      if (error.isFinal) this.#forget();
      // A match that ended long ago is gone, but its episode has the same id.
      if (error.status !== 410 || this.seen) throw error;
      this.lane = await storedLane(this.id, this.seat).catch(() => Promise.reject(error));
    } finally {
      this.#broadcast?.close();
    }
    this.#forget();
    this.seen = { ...this.seen, moves: [], your_move: false, done: true };
    this.isMoving = false;
    if (!this.#isClosed) onchange(this);
  }

  get canMove() {
    return Boolean(this.seen?.your_move) && !this.isMoving;
  }

  /** The request names its turn, so sending it again after a lost connection does not move twice. */
  async move(move) {
    if (!this.canMove) return;
    this.isMoving = true;
    try {
      this.seen = await this.#send("moves", { turn: this.seen.turn, move });
    } catch (error) {
      // Another tab may have moved first.
      if (error.status !== 409) return this.fail(error);
      this.seen = await this.#look();
    }
    await this.#await().catch(this.fail);
  }

  advise(agent) {
    return this.#send("advice", { agent });
  }

  /** Give the game up. It is settled at once. */
  forfeit() {
    return this.#send("forfeit", {}).catch(() => null);
  }

  /** Leave for another game. */
  async leave() {
    this.#isClosed = true;
    this.#broadcast?.close();
    if (!this.seen?.done) await this.forfeit();
  }

  #send(route, body) {
    return post(`${this.path}/${route}`, body, { headers: this.headers, isRepeatable: true });
  }

  #look(more = {}) {
    return get(`${this.path}/view`, more, this.headers);
  }

  async #await() {
    while (!this.seen.your_move && !this.seen.done && !this.#isClosed) {
      this.seen = await this.#look({ wait: WAIT_SECONDS });
    }
    this.#tell();
  }

  /** The events and the replies come separately. Show nothing until they agree. */
  #tell() {
    if (this.#isClosed || !this.seen.your_move || this.lane?.last !== this.seen.turn) return;
    if (this.told === this.seen) return;
    this.told = this.seen;
    this.isMoving = false;
    this.onchange(this);
  }

  #forget() {
    eachStore((store) => store.getItem(KEY)?.includes(this.id) && store.removeItem(KEY));
  }
}
