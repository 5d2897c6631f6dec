/** Ads as the pages show them: a tile in the queue, a profile, and the truth once it is out. */

import { h } from "/static/js/dom.js";
import { count, percent, words } from "/static/js/format.js";
import { game } from "/static/js/game.js";
import { tag } from "/static/js/parts.js";

export const { tools: TOOLS, supports: SUPPORTS } = game.facts;
export const TONES = { approve: "good", escalate: "warn", reject: "bad" };

export const PAST = { approve: "approved", escalate: "escalated", reject: "rejected" };

/** Any seat's ads, in one form. The Fraudster sees which tools were used, but not what they found. */
export const casesOf = (view) =>
  view.cases ??
  view.queue.map(({ listing, tools, verdict }) => ({
    listing,
    findings: tools.map((tool) => ({ tool })),
    verdict: verdict && { verdict },
  }));

/** An ad's scheme and its right verdict, from an outcome. */
export function truthOf({ details }, id) {
  const scheme = details.not_legit[id] ?? "honest";
  return {
    scheme,
    verdict: game.facts.right_verdicts[scheme],
    isPlanted: details.fraudster_ads?.includes(id),
  };
}

/** An ad that gets no verdict runs. */
export const rulingOf = ({ verdict }) => verdict?.verdict ?? "approve";

const verdictTag = (verdict) => tag(PAST[verdict], TONES[verdict]);

/** The shape says what the colour does. */
export const signal = ({ tool, level }) =>
  h("i.signal", {
    class: level && `${level} ${TONES[SUPPORTS[level]]}`,
    role: "img",
    "aria-label": `${TOOLS[tool]}: ${level ?? "checked"}`,
  });

/** With `choose`, the tiles are buttons. With an `outcome`, each says whether it was judged rightly. */
export function queue(cases, { chosen, choose, outcome, theirs = [] }) {
  const isRead = !outcome && cases.some(({ listing }) => listing.application);
  const tile = (each) => {
    const { listing, findings, verdict } = each;
    const id = listing.ad_id;
    const truth = outcome && truthOf(outcome, id);
    const parts = [
      h("span.ad-name", h("strong", id), " ", listing.brand),
      listing.reseller && h("span.ad-state.note", `reseller ${listing.reseller}`),
      h("span.signals", findings.map(signal), theirs.includes(id) && tag("planted", "bad")),
      h("span.ad-state.toned", verdict ? PAST[verdict.verdict] : truth ? "left to run" : "open"),
      truth &&
        truth.verdict !== rulingOf(each) &&
        h("strong.wrong", { role: "img", "aria-label": "wrongly" }, "×"),
    ];
    const settings = { class: TONES[verdict?.verdict], "aria-current": String(id === chosen) };
    return h(
      "li",
      choose
        ? h(
            "button.ad",
            { ...settings, type: "button", "data-key": `ad-${id}`, onclick: () => choose(id) },
            parts,
          )
        : h("div.ad", settings, parts),
    );
  };
  const key = [
    isRead && "■ a document. Only a reader can say whether it is ",
    "● clean, ◆ mixed, ▲ suspicious.",
    outcome && " A cross marks a wrong outcome.",
  ];
  return cases.length
    ? [h("ul.queue", cases.map(tile)), h("p.note", key)]
    : h("p.note", "There is nothing here yet.");
}

export function profile({ listing, verdict }, outcome) {
  const {
    ad_id: id,
    brand,
    domain,
    ad_copy: copy,
    category,
    pitch,
    account_days: age,
    funding,
    reseller,
    arrived,
    application,
    on_file: onFile,
  } = listing;
  const truth = outcome && truthOf(outcome, id);
  const fields = {
    category,
    pitch,
    account: `${count(age, "day")} old`,
    funding,
    reseller,
    arrived: arrived ? `round ${arrived}` : "at the start",
    "on file": onFile?.map((tool) => TOOLS[tool]).join(", "),
  };
  return [
    h(
      "figure.creative",
      { "--hue": (id * 47) % 360 },
      h(
        "figcaption",
        h("i", brand[0]),
        h("span", h("strong", brand), h("small", `Sponsored · ${domain}`)),
      ),
      h("blockquote", copy),
      verdict && h("strong.stamp", { class: verdict.verdict }, PAST[verdict.verdict]),
    ),
    h(
      "dl.data",
      Object.entries(fields).map(
        ([name, value]) => value && h("div", h("dt", name), h("dd", words(value))),
      ),
    ),
    application && h("div.paper", h("h3", "The application"), h("p", application)),
    truth &&
      h(
        "p.notice",
        h(
          "span",
          "In truth it is ",
          h("strong", words(truth.scheme)),
          truth.isPlanted && ", planted by the Fraudster",
          `. The right verdict is ${truth.verdict}.`,
        ),
      ),
  ];
}

export function findingList({ findings }) {
  const row = (finding) =>
    h(
      "li.clue",
      signal(finding),
      h(
        "span",
        h("strong", TOOLS[finding.tool]),
        finding.level && `: ${finding.level}. `,
        h("span.note", finding.detail),
      ),
      finding.shares?.length > 0 &&
        h(
          "span.note.toned.warn",
          `Shares a token with ad ${finding.shares.map((share) => share.ad_id).join(" and ad ")}.`,
        ),
    );
  return findings.length
    ? h("ul.panel", findings.map(row))
    : h("p.note", "No tool has been used on this ad.");
}

/** The legal actions so far. */
export const actionsOf = (lane, index) =>
  lane.frames
    .slice(0, index + 1)
    .map(({ turn }) => turn && !turn.error && turn.action)
    .filter(Boolean);

/** The verdicts in the order in which they were given. */
export function verdictHistory(lane, index) {
  const given = actionsOf(lane, index).filter((action) => action.verdict);
  const row = ({ ad_id: id, verdict, confidence, cites, rationale }) =>
    h(
      "li",
      h("strong", `Ad ${id} `),
      verdictTag(verdict),
      h(
        "span.note",
        ` ${percent(confidence)} sure, citing ${cites.map((tool) => TOOLS[tool]).join(", ") || "nothing"}. `,
        rationale && h("q", rationale),
      ),
    );
  return given.length
    ? h(
        "ol.history",
        { tabindex: 0, "aria-label": "Verdicts, the latest first" },
        given.reverse().map(row),
      )
    : h("p.note", "No verdict has been given yet.");
}
