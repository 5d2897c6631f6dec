/** What can be done at each place, and the dialog that offers it. The server judges every move. */

import { fill, h } from "/static/js/dom.js";
import { title } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { button, form, tag } from "/static/js/parts.js";
import { alliesWon, shortOf } from "./dossier.js";

const { facts } = game;

const GREETINGS = {
  data_spire: "Forty floors of other people's secrets hum above the terminal.",
  citadel_gate: "The guards look straight through you. The cameras do not.",
  docklands: "Rain on containers. Nothing here is on a manifest.",
  undergrid: "The city's power runs under your boots, and some of it leaks.",
  ghostwire: "“We trade in what people would rather we didn't know. Bring some.”",
  iron_vultures: "“Loyalty's for sale, same as everything else on this pier.”",
  civic_shield: "“Officially, we have never met. Who can vouch for you?”",
  black_orchid: "“One favour, darling. A large one. Then we are family.”",
  credits: "“Charged cells for clean credits. No names.”",
  intel: "“Fresh this hour. Most of it is even true.”",
  influence: "“I know someone who knows someone.”",
  energy: "“Full cells, barely stolen.”",
  noodles: "Steam, broth, and nobody asking questions.",
};

const amount = ({ units, resource }) => `${units} ${resource}`;

function atSector({ id }, view) {
  const { mission, extraction_sector: exit } = view;
  const [resident] = Object.entries(facts.terms).find(([, terms]) => terms.home === id);
  const isTarget = id === mission.target;
  const scouting = [
    `Gain ${facts.scout_intel} intel.`,
    isTarget && !view.minimums && "Find the way out and the minimums.",
    !(resident in view.needed) && `Learn whether ${title(resident)} is needed.`,
    id === exit && "Lower the threat.",
  ];
  const deploying = [
    view.deployments.includes(id)
      ? "Its bonus has been paid."
      : `Gain ${amount(facts.deploy_bonuses[id])}.`,
    isTarget && !view.operation_executed && "The operation needs the asset here.",
  ];
  const doubts = [
    id !== exit && "this is not known to be the way out",
    alliesWon(view) < mission.allies_needed && "an ally is missing",
    !view.operation_executed && "the operation has not run",
    shortOf(view).length > 0 && `you are short of ${shortOf(view).join(" and ")}`,
  ].filter(Boolean);
  const spoils = Object.entries(facts.spoils).map(([resource, units]) =>
    amount({ resource, units }),
  );
  return [
    { name: "Scout", move: `scout ${id}`, price: facts.scout_price, effect: scouting },
    {
      name: "Deploy the asset",
      move: `deploy ${id}`,
      price: facts.deploy_price,
      effect: deploying,
    },
    isTarget &&
      !view.operation_executed && {
        name: "Run the operation",
        move: "run",
        effect: [`Gain ${spoils.join(" and ")}, and lower the threat. A wrong code is a mistake.`],
        barred:
          (view.deployed_sector !== id && "Deploy the asset here first.") ||
          (!view.alliances.length && "It needs an ally."),
        asks: ["Operation code", view.operation_code],
      },
    {
      name: "Extract",
      move: `extract ${id}`,
      effect: ["This ends the job, won or lost."],
      warning: doubts.length > 0 && `Careful: ${doubts.join("; ")}.`,
      asks: ["Pass phrase", view.keywords.join(" ")],
    },
  ].filter(Boolean);
}

const DEALS = {
  sector: atSector,
  faction({ id }, view) {
    const { price, reputation, distrusted_by: rival } = facts.terms[id];
    const effect = [
      `Gain ${reputation} reputation. ${facts.ally_reputation} makes an ally.`,
      `Lose up to ${facts.distrust} with ${title(rival)}.`,
    ];
    const warning =
      (view.alliances.includes(id) && "They are an ally already.") ||
      (view.needed[id] === false && "The job does not need them.");
    return [{ name: "Make a pact", move: `pact ${id}`, price, effect, warning }];
  },
  trader: ({ id }) => [
    {
      name: `Buy ${id}`,
      move: `trade ${id}`,
      price: facts.trade_fees[id],
      effect: [`Gain ${facts.trade_amount} ${id}.`],
    },
  ],
  bar: () => [
    { name: "Lie low", move: "noop", effect: ["A turn passes, and nothing else happens."] },
  ],
};

export function createDealDialog(onmove) {
  const node = h("dialog.deal", {
    "aria-labelledby": "deal-title",
    onkeydown,
    onclick: ({ target }) => target === node && node.close(),
  });
  const offers = () => [...node.querySelectorAll(".offer")];

  function onkeydown(event) {
    if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
    const all = offers();
    const step = { ArrowUp: -1, KeyW: -1, ArrowDown: 1, KeyS: 1 }[event.code];
    const chosen =
      event.code === "KeyE" ? all.find((offer) => offer === event.target) : all[event.key - 1];
    if (!(step || chosen)) return;
    event.preventDefault();
    // A key that is still held from walking up to the place must not choose anything.
    if (event.repeat) return;
    if (step) all.at((all.indexOf(event.target) + step) % all.length)?.focus();
    else chosen.click();
  }

  function play(move) {
    node.close();
    onmove(move);
  }

  function frame(place, line, ...body) {
    node.style.setProperty("--accent", place.glow);
    const leave = button(["Leave ", h("kbd", "Esc")], () => node.close(), { class: "small" });
    fill(
      node,
      h(
        "div.panel",
        h("header", h("h2", { id: "deal-title" }, place.name), leave),
        h("p.note", line),
        body,
      ),
    );
  }

  function ask(place, { name, move, asks: [label, known], warning }) {
    const input = h("input", {
      value: known,
      required: true,
      maxlength: 200,
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
    });
    const submit = h("button.primary", { type: "submit" }, name);
    frame(
      place,
      known
        ? "This is what your allies gave you."
        : "No ally has given you this yet, so it would be a guess.",
      warning && h("p.toned.warn", warning),
      form(
        "form.toolbar",
        () => play(`${move} ${input.value}`),
        h("label.field.wide", label, input),
        submit,
      ),
    );
    input.focus();
  }

  function open(place, view, advised) {
    const rows = DEALS[place.kind](place, view).map((deal, at) => {
      const { name, move, price, effect, warning } = deal;
      const held = price && view.resources[price.resource];
      const barred =
        deal.barred || (price && held < price.units && `You have only ${held} ${price.resource}.`);
      const isAdvised = `${advised} `.startsWith(`${move} `);
      return button(
        [
          h("kbd", at + 1),
          h("strong", name, " ", isAdvised && tag("Operator's pick", "good")),
          h("span.price", price ? amount(price) : "free"),
          h(
            "span.note",
            effect.filter(Boolean).join(" "),
            " ",
            (barred || warning) &&
              h("span.toned", { class: barred ? "bad" : "warn" }, barred || warning),
          ),
        ],
        () => barred || (deal.asks ? ask(place, deal) : play(move)),
        { class: `offer ${isAdvised ? "advised" : ""}`, "aria-disabled": barred ? "true" : null },
      );
    });
    frame(
      place,
      GREETINGS[place.id],
      rows,
      h("p.note", "Each deal takes a turn. Walking is free."),
    );
    node.showModal();
    (node.querySelector(".advised") ?? rows[0]).focus();
  }

  return { node, open };
}
