/** A side's latest predictions about the other, and the truth once it may be shown. */

import { h } from "/static/js/dom.js";
import { figure, percent, signed, toneOf, words } from "/static/js/format.js";
import { counters, meter, panel } from "/static/js/parts.js";
import { nameOf, objection, other, ruledOut } from "./terms.js";

const SKILLS = {
  priorities: "priorities",
  walkaways: "limits",
  probe: "probes",
  composite: "in all",
};

const reading = (name, guess, truth) =>
  h(
    "li.reading",
    h("span", name),
    h(
      "span",
      h("strong", percent(guess)),
      truth !== undefined && h("span.note", ` truly ${percent(truth)}`),
    ),
    meter(guess, truth),
  );

function readings(
  { priorities, limits, reservation, probe_accept: probe, next_action: next },
  view,
  truth,
) {
  const { clauses, probe_offer: offer } = view;
  const barred = (clause) => truth && ruledOut(truth, clause).length / clause.values.length;
  const doubted = clauses.filter((clause) => limits && (limits[clause.name] > 0 || barred(clause)));
  const [likeliest] = Object.entries(next ?? {}).sort((a, b) => b[1] - a[1]);
  return [
    priorities &&
      clauses.map(({ name }, at) =>
        reading(`Weight on ${nameOf(name)}`, priorities[name] ?? 0, truth?.weights[at]),
      ),
    doubted.map((clause) =>
      reading(`${nameOf(clause.name)} ruled out`, limits[clause.name] ?? 0, barred(clause)),
    ),
    reservation !== undefined && reading("Reservation", reservation, truth?.reservation_utility),
    probe !== undefined &&
      reading("Could sign the probe", probe, truth && Number(!objection(truth, clauses, offer))),
    likeliest && reading(`Will ${likeliest[0]} next`, likeliest[1]),
  ];
}

export function mind(lane, index, isRevealed) {
  const at = lane.frames
    .slice(0, index + 1)
    .findLastIndex((frame) => frame.turn?.action?.prediction);
  const { briefs, skills } = (isRevealed && lane.outcome?.details) || {};
  const best = lane.analysis?.best_skills?.[lane.seat];
  const grade = ([skill, name]) => [
    [h("span", name), best && h("small", `best ${signed(best[skill], 2)}`)],
    h(
      "span.toned",
      { class: toneOf(skills[lane.seat][skill]) },
      signed(skills[lane.seat][skill], 2),
    ),
  ];
  const none = `The ${words(lane.seat)} has predicted nothing${skills ? ", which scores 0" : " yet"}.`;
  return panel(
    `Reading the ${other(lane.seat)}`,
    at > 0 && h("span.note", `at move ${figure(at)}`),
    at > 0
      ? h(
          "ul.readings",
          readings(
            lane.frames[at].turn.action.prediction,
            lane.frames[at - 1].view,
            briefs?.[other(lane.seat)],
          ),
        )
      : h("p.sealed", none),
    at > 0 &&
      h(
        "p.note",
        skills
          ? "Each notch is the truth. Repeating the prior scores 0. The best is what the exact truth on every move would have scored here."
          : "The truth is set beside these at the end.",
      ),
    at > 0 && skills && h("dl.counters.skills", counters(Object.entries(SKILLS).map(grade))),
  );
}
