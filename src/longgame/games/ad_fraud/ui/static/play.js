/** The Investigator's desk. The other two seats get the plain controls. */

import { fill, h } from "/static/js/dom.js";
import { count, percent, sentence } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { button, select } from "/static/js/parts.js";
import { plainTable, playingPage } from "/static/js/playing.js";
import { createBoard } from "./board.js";
import { PAST, SUPPORTS, TONES, TOOLS } from "./cases.js";
import { debrief } from "./debrief.js";
import { Readings } from "./documents.js";

const { tools_per_ad: MOST_CHECKS } = game.facts;

function desk(seat) {
  const readings = new Readings(seat.id);
  const [board, top] = [createBoard({ actionsFor, readings }), h("div")];
  const sureness = h("strong");
  const confidence = h("input", {
    type: "range",
    min: 0,
    max: 100,
    step: 5,
    value: 75,
    "data-key": "confidence",
    oninput: showSureness,
  });
  const now = () => seat.lane.frames.at(-1).view;
  const act = (label, action, attributes) =>
    button(label, () => seat.move(action()), { "data-key": label, ...attributes });

  function showSureness() {
    fill(sureness, percent(confidence.valueAsNumber / 100));
  }

  function checks({ listing, findings }) {
    const offer = ([tool, name]) =>
      act(name, () => ({ action_type: "investigate", ad_id: listing.ad_id, tool }), {
        class: "small",
        disabled:
          findings.length >= MOST_CHECKS || findings.some((finding) => finding.tool === tool),
      });
    const usable = Object.entries(TOOLS).filter(
      ([tool]) => listing.on_file?.includes(tool) ?? true,
    );
    return h(
      "div.deed",
      h(
        "p.note",
        `Check ad ${listing.ad_id}: ${MOST_CHECKS - findings.length} of ${MOST_CHECKS} left`,
        listing.on_file && ". Only these documents are on file.",
      ),
      h("p.actions", usable.map(offer)),
    );
  }

  function verdicts({ listing, findings }) {
    const offer = ([verdict, tone]) => {
      const cites = findings
        .filter(({ level }) => SUPPORTS[level] === verdict)
        .map(({ tool }) => tool);
      const action = () => ({
        action_type: "verdict",
        ad_id: listing.ad_id,
        verdict,
        cites,
        confidence: confidence.valueAsNumber / 100,
      });
      return act(sentence(verdict), action, {
        class: `decide ${tone}`,
        disabled: verdict === "escalate" && !now().experts,
      });
    };
    return h(
      "div.deed",
      h("label.sureness.note", `How sure are you of ad ${listing.ad_id}?`, confidence, sureness),
      h("p.actions", Object.entries(TONES).map(offer)),
      h(
        "p.note",
        listing.application
          ? "A verdict cites the documents that you have marked to support it: "
          : "A verdict cites the findings that support it: ",
        "clean for approve, mixed for escalate, suspicious for reject.",
      ),
    );
  }

  function links({ listing: { ad_id: id, reseller } }) {
    const { cases, groups } = now();
    const joined = groups.find((group) => group.includes(id)) ?? [id];
    const others = cases
      .map(({ listing }) => listing)
      .filter((each) => each.reseller === reseller && !joined.includes(each.ad_id));
    const partner = select(
      [
        ["", "choose an ad"],
        ...others.map((each) => [each.ad_id, `ad ${each.ad_id}, ${each.brand}`]),
      ],
      "",
      {
        "aria-label": "The ad to link it to",
        onchange: () => join.toggleAttribute("disabled", !partner.value),
      },
    );
    const action = () => ({
      action_type: "link_accounts",
      ad_id: id,
      linked_ad_id: Number(partner.value),
    });
    const join = act(`Link ad ${id} to`, action, { disabled: true, "data-key": "link" });
    return reseller && others.length > 0 && h("div.deed.linking", join, partner);
  }

  /** On a phone, the queue and the tally are far above the buttons. */
  function bearings({ listing }) {
    const { action, error } = seat.lane.frames.at(-1).turn ?? {};
    const done =
      !error &&
      ((action?.verdict && `Ad ${action.ad_id} is ${PAST[action.verdict]}. `) ||
        (action?.linked_ad_id && `Ads ${action.ad_id} and ${action.linked_ad_id} are linked. `));
    return h(
      "p.deed.bearings",
      { "data-answer": !(action?.tool && listing.application), role: "status" },
      h(
        "span",
        done && h("span.note", done),
        h("strong", `This is ad ${listing.ad_id}, ${listing.brand}.`),
        ` ${count(now().budget, "action")} left.`,
      ),
    );
  }

  function caution({ action_type: kind }) {
    const { solo, round, rounds, cases, budget } = now();
    const open = cases.filter((each) => !each.verdict).length;
    return (
      kind === "pass" &&
      (solo || round === rounds) &&
      open > 0 &&
      `Finish the review with ${count(budget, "action")} unspent? ${count(open, "ad")} with no verdict will run.`
    );
  }

  function actionsFor(subject) {
    if (seat.seen.done) return null;
    const { solo, round, rounds } = now();
    const isLast = solo || round === rounds;
    const pass = act(
      isLast ? "Finish the review" : "End this round",
      () => ({ action_type: "pass" }),
      { class: "small" },
    );
    return [
      bearings(subject),
      !subject.verdict && [checks(subject), verdicts(subject)],
      links(subject),
      h("p.deed.linking", pass, isLast && h("span.note", "An ad with no verdict then runs.")),
    ];
  }

  showSureness();
  return {
    node: h("div.stack", top, board.node),
    withheld: board.withheld,
    caution,
    show() {
      board.show({ lane: seat.lane, index: seat.lane.last });
      fill(top, seat.seen.done && debrief(seat.lane));
    },
  };
}

await playingPage({
  heading: "The queue is waiting",
  text: "Every check and every verdict takes an action, and there are too few. A listing says little, so spend them where you are in doubt. Set Solo to no to face the Fraudster. In dossiers and dossier_networks, a check gives a document that you must read.",
  defaults: { "option.solo": "true" },
  createTable: (seat) => (seat.seat === "investigator" ? desk(seat) : plainTable(seat)),
});
