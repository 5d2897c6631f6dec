/** A person's seat at a match. The browser keeps its token, so a reload takes the game up again. */

import { get, post } from "./api.js";
import { game } from "./game.js";
import { Broadcast, storedLane } from "./lanes.js";

const KEY = `longgame.seat.v1.${game.name}`;
const WAIT_SECONDS = 25;
const MOVED_ON = "The game has moved on in another tab. This is how it stands.";
/** Refusals of one move, after which the game goes on. */
const NOT_PLAYED = [409, 413, 422, 429];

/** A tab keeps to its own game. A new tab takes up the latest. Storage may be forbidden. */
function eachStore(use) {
  try {
    return [sessionStorage, localStorage].map(use);
  } catch {
    return [];
  }
}

const ENDED = { moves: [], your_move: false, done: true };

export class Seat {
  /** The server's last reply about the seat: its `moves`, `turn`, `your_move` and `done`. */
  seen = null;
  lane = null;
  /** If it `hasDetails`, the game's `details` of the view come with each reply. */
  hasDetails = false;
  details = null;
  isMoving = false;
  /** A table's `caution(move)` says why a move is ruinous, if it is. The player is then asked. */
  caution = () => null;
  #broadcast;
  #listener;
  #isAsking = false;
  #isClosed = false;

  /** `again` is the query that chose it. */
  static async take({ deal, seat, opponents, again }) {
    const { id, tokens, options } = await post("/api/matches", {
      ...deal,
      show: seat,
      seats: { ...opponents, [seat]: "remote" },
    });
    const ticket = { id, seat, token: tokens[seat], options, again };
    eachStore((store) => store.setItem(KEY, JSON.stringify(ticket)));
    return new Seat(ticket);
  }

  /** Those that this browser holds, with this tab's own first. */
  static kept() {
    const tickets = eachStore((store) => store.getItem(KEY)).filter(Boolean);
    return [...new Set(tickets)].map((ticket) => new Seat(JSON.parse(ticket)));
  }

  /** The seat of a finished game, which anyone may see. It has no token. */
  static async stored(id, seat) {
    const lane = await storedLane(id, seat);
    return new Seat({ id, seat: lane.seat, options: lane.options, lane, seen: ENDED });
  }

  constructor(ticket) {
    Object.assign(this, ticket);
    this.path = `/api/matches/${this.id}`;
    this.headers = { "Seat-Token": this.token };
  }

  /**
   * It calls the listener's `show()` whenever there is something new, `wait()` when a move has been
   * sent, and `say(text)` for what the player did not do. It settles when the game ends.
   */
  async follow(listener) {
    this.#listener = listener;
    if (this.token) await this.#playOut();
    if (this.#isClosed) return;
    this.#isClosed = true;
    Object.assign(this, { seen: { ...this.seen, ...ENDED }, isMoving: false });
    listener.show();
  }

  async #playOut() {
    try {
      const failed = new Promise((_, reject) => {
        this.fail = reject;
      });
      this.seen = await this.#look();
      this.#broadcast = new Broadcast(this.path, ({ lanes }) => {
        [this.lane] = lanes;
        this.#tell();
      });
      this.#ask(() => this.seen);
      await Promise.race([this.#broadcast.ended, failed]);
    } catch (error) {
      if (error.isFinal) this.#forget();
      // A match that ended long ago is gone, but its episode has the same id.
      if (!error.episodes) throw error;
      this.lane = await storedLane(this.id, this.seat);
    } finally {
      this.#broadcast?.close();
    }
    this.#forget();
  }

  get canMove() {
    return Boolean(this.seen?.your_move) && !this.isMoving && !this.#isClosed;
  }

  /**
   * Whether the move was sent. The request names its turn, so it is played only on the view that
   * the player saw, and sending it again after a lost connection does not move twice.
   */
  move(move) {
    if (!this.canMove) return false;
    const warning = this.caution(move);
    if (warning && !confirm(warning)) return false;
    this.#listener.wait();
    this.#ask(() =>
      this.#send("moves", { turn: this.seen.turn, move }).catch((error) => {
        if (!NOT_PLAYED.includes(error.status)) throw error;
        const why =
          error.status === 409 ? "The game had moved on without this tab." : error.message;
        this.#listener.say(`Your move was not played. ${why}`);
        return this.#look();
      }),
    );
    return true;
  }

  advise(agent) {
    return this.#send("advice", { agent });
  }

  /** Its `instructions`, its `seconds_left` to move in, and the `idle_seconds` of each move. */
  about() {
    return get(`${game.path}/matches/${this.id}/seat`, {}, this.headers);
  }

  /** Whether leaving it would give up a game in which a move has been made. */
  async isUnderWay() {
    const seen = this.#isClosed ? ENDED : (this.seen ?? (await this.#look().catch(() => ENDED)));
    return !seen.done && seen.turn > 0;
  }

  /** Give the game up. It is settled at once. */
  forfeit() {
    return this.#send("forfeit", {}).catch(() => null);
  }

  /** Stop following it, for another game. */
  close() {
    this.#isClosed = true;
    this.#broadcast?.close();
  }

  #send(route, body) {
    return post(`${this.path}/${route}`, body, { headers: this.headers, isRepeatable: true });
  }

  #look(more = {}) {
    return get(`${this.path}/view`, more, this.headers);
  }

  /** Make a request that gives a view, and wait until the seat can move again. */
  async #ask(request) {
    this.isMoving = this.#isAsking = true;
    try {
      let seen = await request();
      while (!seen.your_move && !seen.done && !this.#isClosed)
        seen = await this.#look({ wait: WAIT_SECONDS });
      if (this.hasDetails && !seen.done)
        this.details = await get(`${game.path}/matches/${this.id}/details`, {}, this.headers);
      if (!this.#isClosed) this.seen = seen;
      this.#isAsking = false;
      this.#tell();
    } catch (error) {
      this.fail(error);
    }
  }

  /** The events and the replies come separately. Show nothing until they agree. */
  #tell() {
    const { lane, seen } = this;
    if (this.#isClosed || this.#isAsking || !seen.your_move || !lane) return;
    if (lane.last > seen.turn && !lane.frames.at(-1).turn.gave_up) {
      this.#listener.say(MOVED_ON);
      this.#ask(() => this.#look());
    } else if (lane.last === seen.turn && this.isMoving) {
      this.isMoving = false;
      this.#listener.show();
    }
  }

  #forget() {
    eachStore((store) => store.getItem(KEY)?.includes(this.id) && store.removeItem(KEY));
  }
}
