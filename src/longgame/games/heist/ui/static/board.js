/** The heist on show: each lane walks to wherever its move is made. */

import { fill, h, isCalm } from "/static/js/dom.js";
import { City } from "./city/city.js";
import { placeOf } from "./city/map.js";
import { Walker } from "./city/walker.js";
import { gauges, plan, reputation } from "./dossier.js";
import { changes } from "./story.js";

export const pace = 1900;

const WALK_SECONDS = 1.1;
const LANE_COLOURS = ["#7cc7ff", "#ffd166", "#ff8fcf", "#6fe3a5"];

export function createBoard({ isShowcase = false } = {}) {
  const city = new City((width) => Math.max(0.55, Math.min(0.75, width / 1350)), [660, 390]);
  const [top, bottom] = [h("div"), h("div.dossier")];
  const node = h("div.heist-board", top, city.canvas, !isShowcase && bottom);
  let shown = null;

  function show({ lane: chosen, index, lanes, speed }) {
    if (!city.walkers.length) {
      city.walkers = lanes.map((_, at) =>
        lanes.length > 1
          ? new Walker({ coat: LANE_COLOURS[at % 4], colour: "#ffffff", slot: at })
          : new Walker(),
      );
    }
    const isNext = shown === index - 1 && !isCalm;
    for (const [at, lane] of lanes.entries()) {
      const walker = city.walkers[at];
      const places = lane.frames
        .slice(0, index + 1)
        .map(({ turn, view }) => placeOf(turn?.action, view));
      const isNews = isNext && lane === chosen && index <= lane.last && speed <= 2;
      const tell = () =>
        isNews && city.float(walker, changes(lane.at(index - 1).view, lane.at(index).view));
      if (shown !== index)
        walker.walkTo(
          walker.spotAt(places.findLast(Boolean)),
          isNext ? WALK_SECONDS / speed : 0,
          tell,
        );
    }
    const { view } = chosen.at(index);
    Object.assign(city, { view, hero: city.walkers[lanes.indexOf(chosen)] });
    city.wake();
    fill(top, gauges(view));
    fill(bottom, plan(view), reputation(view));
    shown = index;
  }

  return { node, show, close: () => city.close() };
}
