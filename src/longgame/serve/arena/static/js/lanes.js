/** An episode as one seat lived it, whether it arrives live or comes from a record. */

import { get, Refusal, setConnected } from "./api.js";
import { sum } from "./format.js";
import { game } from "./game.js";
import { toast } from "./parts.js";

export const getReplay = (id) => get(`/api/episodes/${encodeURIComponent(id)}/replay`);

/**
 * Frame `n` is the seat's `view` and `text` after `n` moves, with the `turn` that led to it, the
 * `components` that it earned, their `sums` so far, and the `total` of those.
 */
export class Lane {
  frames = [];
  /** The end's `reason` and the seat's `objective`. */
  finish = null;
  /** Why it could not go on. Such a lane has no `finish`. */
  lost = null;
  /** These come last, since they hold the secrets. Only a record has the whole `episode`. */
  outcome = null;
  id = null;
  episode = null;
  /** Whether it comes from a file, and so has no `id` on this server. */
  isRecorded = false;
  /** The `path` and the query's `values` that gave it, if it has no `id`. */
  origin = null;
  #turn = null;
  #loading = null;

  constructor({ agent, oracle, advisers }, seat, options) {
    Object.assign(this, { agent, oracle, advisers, seat, options });
  }

  move(turn) {
    this.#turn = turn;
  }

  see({ view, text, components }) {
    const turn = this.#turn ?? this.frames.pop()?.turn;
    const sums = { ...this.frames.at(-1)?.sums };
    for (const [name, amount] of Object.entries(components))
      sums[name] = (sums[name] ?? 0) + amount;
    this.frames.push({ view, text, components, turn, sums, total: sum(Object.values(sums)) });
    this.#turn = null;
  }

  end(outcome, id) {
    const finish = { reason: outcome.reason, objective: outcome.objectives[this.seat] };
    Object.assign(this, { outcome, id, finish });
  }

  /** Once a live episode is stored, fetch its `episode` and `analysis`, and then call `onload`. */
  loadRecord(onload) {
    if (this.episode || !this.id) return;
    this.#loading ??= getReplay(this.id).then(({ episode, analysis }) =>
      Object.assign(this, { episode, analysis }),
    );
    this.#loading.then(onload, (error) => {
      this.#loading = null;
      toast(error.message, 8);
    });
  }

  get last() {
    return this.frames.length - 1;
  }

  at(index) {
    return this.frames[Math.min(index, this.last)];
  }

  isOverAt(index) {
    return this.finish !== null && index >= this.last;
  }

  isLostAt(index) {
    return this.lost !== null && index >= this.last;
  }
}

/** One seat's side of a reply from a replay route. */
export function laneOf({ episode, analysis }, seat, id = null) {
  const player = episode.agents[seat];
  const lane = Object.assign(new Lane({ ...player, agent: player.spec }, seat, episode.options), {
    episode,
    analysis,
  });
  let earned = {};
  for (const turn of episode.turns) {
    if (turn.seat === seat) {
      // What came before a seat's first move counts with that move.
      lane.see({ ...turn.saw, components: lane.frames.length ? earned : {} });
      if (lane.last > 0) earned = {};
      lane.move(turn);
    }
    for (const [name, amount] of Object.entries(turn.rewards[seat] ?? {})) {
      earned[name] = (earned[name] ?? 0) + amount;
    }
  }
  lane.see({ ...episode.last_saw[seat], components: earned });
  if (episode.outcome) lane.end(episode.outcome, id);
  else lane.finish = { reason: "unfinished", objective: null };
  return lane;
}

export const storedLane = async (id, seat) => {
  const replay = await getReplay(id);
  if (replay.episode.game !== game.name)
    throw new Refusal(404, `That is an episode of ${replay.episode.game}, not of this game.`);
  return laneOf(replay, seat in replay.episode.agents ? seat : game.firstSeat, id);
};

/** A live match or race. `onchange` is called as its `lanes` grow, and `ended` settles at its end. */
export class Broadcast {
  lanes = [];
  facts = null;
  waitingFor = [];
  #stream;
  #isClosed = false;

  constructor(path, onchange, search = "") {
    this.ended = new Promise((resolve, reject) => {
      const handlers = {
        start: (facts) => {
          const players = facts.lanes ?? (facts.shown ? [facts.seats[facts.shown]] : []);
          this.lanes = players.map((player) => new Lane(player, facts.shown, facts.options));
          this.facts = facts;
        },
        to_move: ({ seats }) => {
          this.waitingFor = seats;
        },
        view: (event) => this.lanes[event.lane].see(event),
        move: (event) => this.lanes[event.lane].move(event),
        finish: (event) => {
          this.lanes[event.lane].finish = event;
        },
        lane_lost: ({ lane, detail }) => {
          this.lanes[lane].lost = detail;
        },
        end: ({ episodes, outcomes }) => {
          for (const [at, lane] of this.lanes.entries()) {
            if (lane.lost) continue;
            lane.advisers = episodes[at].seats[lane.seat].advisers;
            lane.end(outcomes[at], episodes[at].id);
          }
          this.close();
          resolve(episodes);
        },
        lost: ({ detail }) => {
          this.close();
          reject(new Refusal(410, detail));
        },
      };
      let heard = 0;
      const connect = () => {
        if (this.#isClosed) return;
        let hasOpened = false;
        this.#stream = new EventSource(`${path}/events${search}`);
        for (const [kind, handle] of Object.entries(handlers)) {
          this.#stream.addEventListener(kind, (event) => {
            if (Number(event.lastEventId) <= heard) return;
            heard = Number(event.lastEventId);
            handle(JSON.parse(event.data));
            onchange(this);
          });
        }
        this.#stream.onopen = () => {
          hasOpened = true;
          setConnected(this, true);
        };
        this.#stream.onerror = () => {
          // The browser reconnects by itself, unless it was refused. It does not say why it was.
          const isRefused = this.#stream.readyState === EventSource.CLOSED;
          setConnected(this, isRefused);
          const full = new Refusal(
            503,
            "The server would not let this page watch. It may be full, or the link's pass wrong.",
          );
          // A stream that was open may have met a restart, so it starts again from the first event.
          if (isRefused) get(path).then(hasOpened ? connect : () => reject(full), reject);
        };
      };
      connect();
    });
  }

  close() {
    this.#isClosed = true;
    this.#stream.close();
    setConnected(this, true);
  }
}
