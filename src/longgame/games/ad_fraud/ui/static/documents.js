/** Findings that have to be read. What one means is known only from the outcome. */

import { h } from "/static/js/dom.js";
import { game } from "/static/js/game.js";
import { tag } from "/static/js/parts.js";
import { SUPPORTS, signal, TONES, TOOLS } from "./cases.js";

const { handbook: HANDBOOK } = game.facts;
const KEY = "longgame.readings.v1";

/** A player's own marks on documents. They outlast a reload, unless storage is forbidden. */
export class Readings {
  #levels = {};

  constructor(match) {
    this.match = match;
    try {
      const kept = JSON.parse(localStorage.getItem(KEY));
      if (kept?.match === match) this.#levels = kept.levels;
    } catch {}
  }

  get(key) {
    return this.#levels[key];
  }

  set(key, level) {
    this.#levels[key] = level;
    try {
      localStorage.setItem(KEY, JSON.stringify({ match: this.match, levels: this.#levels }));
    } catch {}
  }
}

/** The outcome names a shared identifier only under the document that was opened second. */
function sharesOf(documents, id, tool) {
  const later = Object.entries(documents)
    .filter(([key, { shares }]) => key.endsWith(`:${tool}`) && shares?.includes(id))
    .map(([key]) => Number.parseInt(key, 10));
  const ids = [...(documents[`${id}:${tool}`]?.shares ?? []), ...later];
  return ids.length ? ids.map((other) => ({ ad_id: other })) : undefined;
}

/** Each document gets a `level`: the true one with an `outcome`, and until then the player's mark. */
export const withReadings = (cases, readings, outcome) =>
  cases.map((each) => ({
    ...each,
    findings: each.findings.map((finding) => {
      if (!finding.text) return finding;
      const key = `${each.listing.ad_id}:${finding.tool}`;
      const truth = outcome?.details.documents[key];
      const shares = truth && sharesOf(outcome.details.documents, each.listing.ad_id, finding.tool);
      const mark = readings?.get(key);
      return {
        ...finding,
        key,
        mark,
        level: outcome ? truth?.level : mark,
        broken: truth?.broken,
        shares,
      };
    }),
  }));

function paper(text) {
  const [heading, ...paragraphs] = text.split("\n");
  return h(
    "div.paper",
    h("h3", heading),
    paragraphs.map((paragraph) => h("p", paragraph)),
  );
}

const handbook = ({ tool, broken = [] }) =>
  h(
    "ul.handbook",
    { "aria-label": `What must hold: ${TOOLS[tool]}` },
    HANDBOOK[tool].map(({ name, level, says }) =>
      h(
        "li",
        tag(level === "mixed" ? "minor" : "serious", TONES[SUPPORTS[level]]),
        h("span", says, broken.includes(name) && h("strong.toned.bad", " (broken)")),
      ),
    ),
  );

const marking = ({ key, tool, mark }, readings, onread) =>
  h(
    "div.marking",
    { role: "radiogroup", "aria-label": `Your reading of the ${TOOLS[tool]} document` },
    h("span.note", "You read it as"),
    Object.keys(SUPPORTS).map((level) =>
      h(
        "label",
        h("input", {
          type: "radio",
          name: key,
          checked: level === mark,
          "data-key": `${key}:${level}`,
          onchange() {
            readings.set(key, level);
            onread();
          },
        }),
        level,
      ),
    ),
  );

const meaning = ({ level, mark, shares }) =>
  level &&
  h(
    "p.meaning",
    "In truth it is ",
    h("strong.toned", { class: TONES[SUPPORTS[level]] }, level),
    mark && `, and you read it as ${mark}`,
    ".",
    shares &&
      ` It shares an identifier with ad ${shares.map(({ ad_id: id }) => id).join(" and ad ")}.`,
  );

/** The same tool's open documents on the reseller's other ads, in which identifiers may recur. */
const neighbours = ({ listing }, tool, cases) =>
  cases
    .filter(
      ({ listing: { ad_id: id, reseller } }) =>
        reseller && reseller === listing.reseller && id !== listing.ad_id,
    )
    .flatMap(({ listing: { ad_id: id }, findings }) =>
      findings
        .filter((finding) => finding.tool === tool)
        .map(({ text }) =>
          h(
            "details",
            h("summary", `Compare with that of ad ${id}, from the same reseller`),
            paper(text),
          ),
        ),
    );

export function documents(subject, cases, { readings, onread, isOver }) {
  const { findings, verdict } = subject;
  const isMarking = readings && !isOver && !verdict;
  return [
    h(
      "p.note",
      "Under each are the handbook's rules: what must hold. One that breaks a serious rule is suspicious, and one that breaks only a minor rule is mixed. Its tone counts for nothing.",
    ),
    findings.map((finding) =>
      h(
        "article.document",
        { "data-answer": isMarking && finding === findings.at(-1) },
        h("header", signal(finding), h("strong", TOOLS[finding.tool])),
        paper(finding.text),
        handbook(finding),
        neighbours(subject, finding.tool, cases),
        isOver ? meaning(finding) : isMarking && marking(finding, readings, onread),
      ),
    ),
  ];
}
