/** What every page on which a person plays does: deal, take a game up again, and keep its address. */

import { get } from "./api.js";
import { fill, h, query, setAddress, sleep, toQuery } from "./dom.js";
import { count } from "./format.js";
import { game } from "./game.js";
import { attempt, button, link, notice } from "./parts.js";
import { Seat } from "./seat.js";
import { createSetup } from "./setup.js";

const WARNING_SECONDS = 120;
const CHECK_SECONDS = 5;

/**
 * `lay(seat)` gets the page ready for a seat, and gives the function that draws it. `clear()` takes
 * away the controls of a game that cannot go on. It gives the form's `setup`, the `node` in which
 * the player is answered, and `open()`, which shows whatever the address names.
 */
export async function createSitting({ action, defaults, lay, clear, startsByAddress = true }) {
  const app = document.getElementById("app");
  const [status, news, clock, other] = [h("div"), h("div"), h("div"), h("div")];
  const named = query.get("match");
  const isBare = [...query.keys()].every((name) => name === "adviser");
  const kept = Seat.kept();
  let seat = kept.find(({ id }) => isBare || id === named);
  /** An unfinished game that this browser holds, and the address does not name. */
  let aside = null;
  let isDealing = false;
  const lost = new WeakSet();

  const valuesOf = ({ again, id }) => ({
    ...again,
    adviser: new URLSearchParams(location.search).get("adviser"),
    match: id,
  });

  async function warnOfIdleness(mine) {
    const isOn = () => seat === mine && !mine.seen?.done && !lost.has(mine);
    while (isOn()) {
      const about = await mine.about().catch(() => null);
      if (!about || !isOn()) return;
      const left = about.seconds_left ?? about.idle_seconds;
      const spare = left - Math.min(WARNING_SECONDS, about.idle_seconds / 2);
      const time = count(Math.max(1, Math.round(left)), "second");
      const fate = mine.seen?.turn ? "forfeited" : "dropped";
      fill(clock, spare <= 0 && notice(`Move within ${time}, or the game is ${fate}.`, "warn"));
      await sleep(1000 * (spare > 0 ? spare : CHECK_SECONDS));
    }
  }

  function listenTo(mine, draw, ondraw) {
    return {
      show() {
        const { error } = mine.lane.frames.at(-1).turn ?? {};
        app.classList.remove("moving");
        fill(status, error && !mine.seen.done && notice(`That move was illegal. ${error}`, "bad"));
        fill(clock);
        ondraw?.();
        draw();
      },
      wait() {
        app.classList.add("moving");
        fill(news);
      },
      say: (text) => fill(news, notice(text, "warn")),
    };
  }

  function sit(mine, doing, ondraw) {
    seat = mine;
    fill(news);
    return attempt(status, doing, async () => {
      lost.delete(mine);
      try {
        const draw = await lay(mine);
        if (mine.token) warnOfIdleness(mine);
        await mine.follow(listenTo(mine, draw, ondraw));
      } catch (error) {
        lost.add(mine);
        if (seat !== mine) return;
        app.classList.remove("moving");
        fill(clock);
        clear();
        throw error;
      }
    });
  }

  async function deal(choice) {
    const left = [seat, aside].filter((each) => each?.token);
    const isGivingUp = (await Promise.all(left.map((each) => each.isUnderWay()))).includes(true);
    if (isGivingUp && !confirm("Give up the game in progress, and start another?")) return;
    const taken = await Seat.take(choice);
    for (const each of left) {
      each.close();
      if (!each.seen?.done) await each.forfeit();
    }
    aside = null;
    fill(other);
    setAddress(valuesOf(taken), { isNew: Boolean(seat?.seen?.done) });
    // Sitting lasts as long as the game, and trying it again must not deal another.
    await new Promise((resolve) => sit(taken, "Dealing…", resolve).then(resolve));
  }

  const setup = await createSetup({
    action,
    defaults: { ...defaults, ...seat?.again },
    async onsubmit(choice) {
      if (isDealing) return;
      isDealing = true;
      await attempt(status, "Dealing…", () => deal(choice));
      isDealing = false;
    },
  });

  /** Someone else's game is watched while it lasts. A finished one is shown as it ended. */
  async function visit() {
    const stored = await Seat.stored(named, query.get("seat")).catch(async (error) => {
      if (error.status !== 404) throw error;
      await get(`/api/matches/${encodeURIComponent(named)}`).catch((refusal) =>
        Promise.reject(refusal.episodes ? error : refusal),
      );
      location.replace(`${game.path}/watch?${toQuery({ match: named })}`);
    });
    if (stored) await sit(stored, "Opening the record…");
  }

  async function open() {
    if (seat) {
      if (isBare) setAddress(valuesOf(seat));
      return sit(seat, "Taking your game up again…");
    }
    if (await kept[0]?.isUnderWay()) {
      [aside] = kept;
      const back = link("Go back to it", `?${toQuery(valuesOf(aside))}`, { class: "small" });
      const start = button("Give it up, and start this one", setup.submit, { class: "small" });
      fill(other, notice("You have an unfinished game.", "warn", back, !named && start));
    }
    if (named) return attempt(status, "Opening the record…", visit);
    if (query.has("start") && startsByAddress && !aside) return setup.submit();
  }

  return { setup, node: h("div.stack.pinned", other, status, news, clock), open };
}
