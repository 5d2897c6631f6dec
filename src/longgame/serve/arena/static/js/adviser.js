/** An agent at the player's elbow. It sees what the player sees, and never moves for them. */

import { h, query, updateAddress } from "./dom.js";
import { game } from "./game.js";
import { agentSelect, getChoices } from "./setup.js";

export class Adviser {
  /** One of `off`, `thinking`, `ready` (with `advice`) and `failed` (with `problem`). */
  state = "off";
  name = query.get("adviser") ?? game.adviser;
  advice = null;
  problem = null;
  picker = h("span");
  #asked = 0;

  constructor(onchange) {
    this.onchange = onchange;
  }

  async sitBeside(seat) {
    this.seat = seat;
    const { seats } = await getChoices(seat.options);
    const honest = seats[seat.seat].agents.filter((agent) => !agent.oracle);
    this.picker = agentSelect(honest, this.name, {
      none: "Nobody",
      "aria-label": "Adviser",
      "data-key": "adviser",
      onchange: () => this.choose(this.picker.value),
    });
    this.name = this.picker.value;
    this.state = "off";
  }

  choose(name) {
    this.name = this.picker.value = name;
    updateAddress({ adviser: name });
    this.state = "off";
    return this.ask();
  }

  /** Ask about the present turn. A model that is not available is not asked again by itself. */
  async ask() {
    const asked = ++this.#asked;
    if (this.state === "failed" && this.isMissing) return this.onchange();
    this.#set(this.name && this.seat.canMove ? "thinking" : "off");
    if (this.state === "off") return;
    try {
      const advice = await this.seat.advise(this.name);
      if (asked === this.#asked) this.#set("ready", advice);
    } catch (error) {
      if (error.name !== "Refusal") throw error;
      if (asked !== this.#asked) return;
      this.isMissing = error.status === 424;
      this.problem = error.message;
      // A refusal with 409 means only that the game moved on meanwhile.
      this.#set(error.status === 409 ? "off" : "failed");
    }
  }

  #set(state, advice = null) {
    Object.assign(this, { state, advice });
    this.onchange();
  }
}
