/** The adventurer, what they face, and what they carry. */

import { fill, h } from "/static/js/dom.js";
import { figure, sentence } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { button, counters, meter, panel, tag } from "/static/js/parts.js";
import { scene } from "./art.js";
import { chanceList } from "./chances.js";
import { gear, itemCard, nameOfMove } from "./items.js";
import { event, potionsFor, wound } from "./story.js";

export const pace = 600;

const PROMPTS = {
  upgrade: "A new level. Raise a stat.",
  market: "Shop, heal, or go deeper.",
  buy: "Choose what to buy. The market does not let you leave empty-handed.",
  equip: "Choose what to take from the bag.",
  drop: "Choose what to throw away.",
};
const STATS = {
  strength: "harder strikes",
  dexterity: "fleeing",
  vitality: "more health",
  intelligence: "dodging obstacles",
  wisdom: "avoiding ambushes",
  charisma: "lower prices",
};

const gauge = (name, value, most, kind) =>
  h(
    "p.vital",
    { class: kind },
    h("span", name),
    h("strong", figure(value), h("small", ` / ${figure(most)}`)),
    meter(value / most),
  );

function adventurer(view) {
  const { health, max_health: most, xp, level, gold, luck, stats } = view;
  const [floor, ceiling] = [level ** 2, (level + 1) ** 2];
  const growth = h(
    "p.vital.growth",
    h("span", `Level ${level}`),
    h("strong", `${figure(xp)} XP`),
    meter((xp - floor) / (ceiling - floor)),
  );
  const short = Object.entries(stats).map(([name, value]) => [name.slice(0, 3), value]);
  return panel(
    "The adventurer",
    h("strong.gold", `${gold} gold`),
    gauge("Health", health, most, "health"),
    growth,
    h("dl.counters.stats", counters([...short, ["luck", luck]])),
  );
}

function encounter({ view, turn }, before) {
  const { beast, forecast, encounter: met, health, phase } = view;
  const told = (tell) => before && turn.action && !turn.error && tell(turn.move, before, view);
  const hurt = told(wound) && h("p.toned.bad", told(wound));
  if (turn?.gave_up) return [scene("door"), h("h3", `Left the dungeon with ${figure(view.xp)} XP`)];
  if (health <= 0) {
    const killer = beast?.name ?? met?.name;
    return [
      scene("grave"),
      h(
        "div.panel",
        h("h3", `Died with ${figure(view.xp)} XP`),
        killer && h("p", `The end was a meeting with the ${killer}.`),
      ),
    ];
  }
  if (!beast) {
    const happened = told(event);
    const next = view.legal.length ? PROMPTS[phase] : "You are out of moves.";
    const gained =
      before && view.xp > before.xp && h("p.toned.good", `You gained ${view.xp - before.xp} XP.`);
    return [
      scene("door"),
      h("div.panel", h("h3", happened || next), hurt, gained, happened && h("p", next)),
    ];
  }
  const [danger, tone] =
    forecast.risk > 1
      ? ["it should win", "bad"]
      : forecast.risk > 0.6
        ? ["a close fight", "warn"]
        : ["you should win", "good"];
  return [
    scene(beast.defends_as),
    h(
      "div.panel",
      h("h3", beast.names && `“${beast.names}” `, beast.name),
      h(
        "p.note",
        `Tier ${beast.tier}, level ${beast.level}. It strikes with ${beast.attacks_as}, and wears ${beast.defends_as}.`,
      ),
      gauge("Its health", beast.health, beast.full_health, "foe"),
      h(
        "p.note",
        `You deal about ${figure(forecast.dealt, 0)} a strike, and take ${figure(forecast.taken, 0)}. Risk ${figure(forecast.risk, 2)}: `,
        tag(danger, tone),
      ),
      hurt,
    ),
  ];
}

/** With `onmove`, every legal move is a button, and `hear(advice)` shows an adviser's probabilities. */
export function createBoard({ onmove } = {}) {
  const [top, odds] = [h("div.stack"), h("div")];
  let now;

  function moves(view, legal) {
    const potions = potionsFor(view);
    const labels = {
      potions: [`Buy ${potions.name}`, `${potions.cost} gold, for ${potions.healing} health`],
      "auto attack": ["Fight to the end"],
      "auto flee": ["Flee until it works"],
      "auto explore": ["Explore and fight"],
      shop: ["Shop", "you must then buy an item"],
      equip: [
        "Equip from the bag",
        `you must then pick one${view.beast ? ", and take a blow" : ""}`,
      ],
      drop: ["Drop from the bag", "you must then drop one"],
    };
    const offer = (move) => {
      const stat = move.startsWith("raise ") && move.slice("raise ".length);
      const [label, note] = stat
        ? [sentence(stat), STATS[stat]]
        : (labels[move] ?? [sentence(move)]);
      return button([label, note && h("small", note)], () => onmove(move), {
        "data-key": move,
        class: ["explore", "attack"].includes(move) ? "primary" : "",
      });
    };
    const plain = legal.filter((move) => !/\d/.test(move));
    const gate = `barred while the risk is ${game.facts.safe_risk} or less`;
    const barred =
      legal.includes("attack") &&
      !legal.includes("flee") &&
      button(["Flee", h("small", gate)], null, { disabled: true });
    return plain.length > 0 && h("p.actions.deeds", plain.map(offer), barred);
  }

  function shelf(heading, items, verb, legal) {
    const card = (item) => {
      const move = `${verb} ${item.position}`;
      return itemCard(item, { move, onclick: legal.includes(move) && (() => onmove(move)) });
    };
    const isOpen = legal.some((move) => move.startsWith(`${verb} `));
    const shown = isOpen
      ? items.filter((item) => legal.includes(`${verb} ${item.position}`))
      : items;
    return {
      isOpen,
      node: panel(
        isOpen ? `${heading}: choose one` : heading,
        verb === "buy" &&
          h("strong.gold.purse", { "data-answer": isOpen }, `You have ${now.gold} gold`),
        shown.length ? h("ul.items", shown.map(card)) : h("p.note", "It is empty."),
      ),
    };
  }

  function hear(decision, heading = "The adviser's probabilities") {
    fill(
      odds,
      decision &&
        panel(
          heading,
          null,
          chanceList(decision, (move) => nameOfMove(move, now)),
        ),
    );
  }

  function show({ lane, index }) {
    const at = Math.min(index, lane.last);
    now = lane.frames[at].view;
    const legal = onmove && !lane.finish ? now.legal.map((each) => game.facts.actions[each]) : [];
    const shelves = [
      shelf("The bag", now.bag, "bag", legal),
      shelf("The market", now.market, "buy", legal),
    ];
    const nodes = (isOpen) =>
      shelves.filter((each) => each.isOpen === isOpen).map((each) => each.node);
    fill(
      top,
      h(
        "div.split",
        adventurer(now),
        h(
          "section.card.scene",
          {
            "aria-label": "The encounter",
            "aria-live": onmove && "polite",
            "data-answer": !shelves.some(({ isOpen }) => isOpen),
          },
          encounter(lane.frames[at], lane.frames[at - 1]?.view),
        ),
      ),
      moves(now, legal),
      nodes(true),
      odds,
      panel(
        "Gear",
        h("span.note", "T is the tier, and 1 is best. G is greatness, which grows with use."),
        gear(now),
      ),
      nodes(false),
    );
    if (!onmove) hear(lane.frames[at + 1]?.turn, `The next move of ${lane.agent}`);
  }

  return { node: top, show, hear, nameOf: (move) => nameOfMove(move, now) };
}
