/** The review desk, from any seat: the queue, one ad's file, the verdicts and the links. */

import { fill, h } from "/static/js/dom.js";
import { figure, percent, words } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { counters, panel } from "/static/js/parts.js";
import { actionsOf, casesOf, findingList, profile, queue, TOOLS, verdictHistory } from "./cases.js";
import { documents, withReadings } from "./documents.js";
import { linkGraph } from "./graph.js";

export const pace = 1000;

const FIGURES = {
  investigator: (view) => [
    !view.solo && ["round", `${view.round} of ${view.rounds}`],
    ["actions left", view.budget],
    !view.solo && ["left this round", view.moves_left],
    ["experts free", view.experts],
    ["ads open", view.cases.filter((each) => !each.verdict).length],
  ],
  fraudster: (view) => [
    ["round", `${view.round} of ${view.rounds}`],
    ["proposals left", view.proposals_left],
    ["masks left", view.masks_left],
  ],
  auditor: (view) => [
    ["moves left", view.moves_left],
    ["flags raised", view.flags.length],
  ],
};

export const ownAds = (own) =>
  own.length
    ? h(
        "ul.history",
        { tabindex: 0, "aria-label": "The planted ads" },
        own.map(({ ad_id: id, scheme, masks, harm, plausibility }) =>
          h(
            "li",
            h("strong", `Ad ${id}: ${words(scheme)}. `),
            h(
              "span.note",
              `Harm ${figure(harm, 2)}, ${percent(plausibility)} plausible, masking ${masks.map((tool) => TOOLS[tool]).join(", ") || "nothing"}.`,
            ),
          ),
        ),
      )
    : h("p.note", "No ad has been proposed yet.");

/**
 * A player's page adds `actionsFor(case)` to the chosen ad's file, and keeps its `readings` of
 * documents. Otherwise the board follows the moves.
 */
export function createBoard({ actionsFor, readings } = {}) {
  const node = h("div.stack");
  let shown, chosen;

  function choose(id) {
    chosen = id;
    draw();
  }

  function draw() {
    const { lane, index } = shown;
    const { view, total, sums } = lane.at(index);
    const outcome = lane.isOverAt(index) ? lane.outcome : null;
    const cases = withReadings(casesOf(view), readings, outcome);
    const subject = cases.find(({ listing }) => listing.ad_id === chosen) ?? cases[0];
    const id = subject?.listing.ad_id;
    const figures = [
      ...FIGURES[view.role](view),
      [outcome ? "return" : "reward so far", figure(total, 2)],
    ];
    const links = actionsOf(lane, index)
      .filter((action) => action.linked_ad_id)
      .map((action) => [action.ad_id, action.linked_ad_id]);
    const hasRings = view.groups && cases.some(({ listing }) => listing.reseller);
    fill(
      node,
      h("dl.counters.card.tally", counters(figures.filter(Boolean))),
      !outcome &&
        Boolean(sums.provisional) &&
        h(
          "p.note",
          `Of the reward so far, ${figure(sums.provisional, 2)} only stands in for what the end pays, and is then taken back.`,
        ),
      panel(
        view.role === "auditor" ? "The dossier" : "The queue",
        null,
        queue(cases, { chosen: id, choose, outcome, theirs: view.own?.map((ad) => ad.ad_id) }),
      ),
      subject &&
        h(
          "div.split",
          { class: subject.listing.application && "file" },
          panel(`Ad ${id}`, null, profile(subject, outcome)),
          subject.findings.some(({ text }) => text)
            ? panel(
                "Documents",
                null,
                documents(subject, cases, { readings, onread: draw, isOver: Boolean(outcome) }),
                actionsFor?.(subject),
              )
            : panel("Findings", null, findingList(subject), actionsFor?.(subject)),
        ),
      h(
        "div.split",
        view.role === "investigator" && panel("Verdicts", null, verdictHistory(lane, index)),
        hasRings && panel("Links", null, linkGraph({ ...view, cases }, links, id, outcome)),
        view.own && panel("The Fraudster's own ads", null, ownAds(view.own)),
        view.flags &&
          panel(
            "Flags",
            null,
            h(
              "p",
              view.flags.map(([ad, fault]) => `Ad ${ad}: ${words(fault)}`).join(". ") ||
                "None is raised yet.",
            ),
          ),
      ),
    );
  }

  function show(state) {
    const { turn, view } = state.lane.at(state.index);
    const open = casesOf(view)
      .filter((each) => !each.verdict)
      .map(({ listing }) => listing.ad_id);
    shown = state;
    // A player who has just decided an ad is taken to the next open one.
    if (actionsFor && turn?.action?.verdict && !turn.error)
      chosen = open.find((id) => id > turn.action.ad_id) ?? open[0] ?? chosen;
    else chosen = turn?.action?.ad_id ?? (actionsFor ? open[0] : chosen);
    draw();
  }

  function withheld({ seat, options, frames }) {
    const isRead = seat === "investigator" && frames[0].view.cases[0].listing.application;
    const usual = game.facts.withheld[options.reward][seat];
    return isRead && options.reward === "table" ? [...usual, "citation"] : usual;
  }

  return { node, show, withheld };
}
