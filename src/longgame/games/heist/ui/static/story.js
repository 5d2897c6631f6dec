/** A move in plain words: what it is, and what came of it. All of it is read from the views. */

import { signed, title } from "/static/js/format.js";
import { COLOURS } from "./city/map.js";

const list = new Intl.ListFormat("en");

export const listed = (names) => list.format(names.map(title));

export function inWords(action) {
  return {
    scout_sector: () => `Scout ${title(action.sector)}`,
    negotiate_pact: () => `Make a pact with ${title(action.faction)}`,
    trade_resources: () => `Trade for ${action.resource}`,
    deploy_asset: () => `Deploy the asset at ${title(action.sector)}`,
    run_operation: () => `Run the operation ${action.operation_code}`,
    secure_extraction: () => `Extract from ${title(action.sector)}`,
    noop: () => "Lie low",
  }[action.action_type]();
}

/** Each change in a resource or a reputation, as `[text, colour]`. */
export function changes(before, after) {
  const differences = (part, name) =>
    Object.keys(after[part])
      .filter((key) => after[part][key] !== before[part][key])
      .map((key) => [`${signed(after[part][key] - before[part][key])} ${name(key)}`, COLOURS[key]]);
  const slip = after.mistakes > before.mistakes ? [["Mistake", "#ff958c"]] : [];
  return [...slip, ...differences("resources", String), ...differences("reputation", title)];
}

export function discoveries(before, after, error) {
  const gained = (part) => after[part].filter((each) => !before[part].includes(each));
  const learned = Object.keys(after.needed).filter((faction) => !(faction in before.needed));
  const needed = learned.filter((faction) => after.needed[faction]);
  const slandered = learned.filter(
    (faction) => !after.needed[faction] && after.mission.rumors.includes(faction),
  );
  const cleared = learned.filter(
    (faction) => !after.needed[faction] && !slandered.includes(faction),
  );
  const lost = before.alliances.filter((faction) => !after.alliances.includes(faction));
  return [
    after.mistakes > before.mistakes && `A mistake. ${error ?? "That was the wrong code."}`,
    after.minimums &&
      !before.minimums &&
      `The plan is found: the way out is ${title(after.extraction_sector)}, and the minimums are marked.`,
    slandered.length && `The rumor about ${listed(slandered)} was false.`,
    needed.length && `The job needs ${listed(needed)}.`,
    cleared.length && !needed.length && `The job does not need ${listed(cleared)}.`,
    gained("alliances").length && `${listed(gained("alliances"))} is now an ally.`,
    lost.length && `${listed(lost)} took offence, and is no longer an ally.`,
    gained("keywords").length && `They whisper “${gained("keywords").join(" ")}”.`,
    after.operation_code && !before.operation_code && `The code is ${after.operation_code}.`,
    after.deployed_sector !== before.deployed_sector &&
      `The asset is at ${title(after.deployed_sector)}.`,
    after.operation_executed && !before.operation_executed && "The operation has run.",
    after.known_threat !== before.known_threat && `The threat is now ${after.known_threat}.`,
  ].filter(Boolean);
}

const FAULTS = {
  allies: "an ally was missing",
  resources: "a resource was short",
  operation: "the operation had not run",
  sector: "it was the wrong sector",
  phrase: "the pass phrase was wrong",
};

/** A headline and a sentence. */
export const epilogue = (view, reason) =>
  ({
    extracted: ["Clean exit", "The crew is out, and the city never knew."],
    extraction_failed: [
      "Nobody came",
      `The extraction failed: ${list.format(view.faults.map((fault) => FAULTS[fault]))}.`,
    ],
    caught: ["Caught", "One mistake too many, and the drones closed in."],
    out_of_time: ["Dawn", "The turns ran out with the crew still inside."],
    gave_up: ["Called off", "You gave the job up."],
    forfeited: ["Forfeited", "You were idle for too long, and the crew went home."],
  })[reason];
