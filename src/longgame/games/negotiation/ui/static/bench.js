/** Present the Case: the three judges rule in turn, and the middle score stands. */

import { fill, h, isCalm, sleep, svg } from "/static/js/dom.js";
import { figure, title } from "/static/js/format.js";
import { button, panel } from "/static/js/parts.js";
import { inPlainWords } from "./terms.js";

const PAUSE_MS = 1100;
const TONES = { approve: "good", doubt: "warn", reject: "bad" };
const ROBES = { neutral_arbiter: "", pro_vendor_partner: "vendor", pro_client_partner: "client" };

const portrait = () =>
  svg(
    "svg.portrait",
    { viewBox: "0 0 64 56", "aria-hidden": "true" },
    svg("path.robe", { d: "M6 56q2-22 26-22t26 22z" }),
    svg("path.wig", { d: "M17 34q-6-30 15-30t15 30zM28 36h8l2 13h-5l-1-7-1 7h-5z" }),
    svg("circle.face", { cx: 32, cy: 22, r: 10 }),
  );

/** A judge who failed to rule counts as 0. */
const ruling = (heard, reword = String) =>
  heard
    ? [
        h(
          "p.ruling",
          h("span.total", figure(heard.score, 2)),
          h("strong.stamp", { class: TONES[heard.verdict] }, heard.verdict),
        ),
        h("p.note", reword(heard.reasons)),
      ]
    : h("p.note", "This judge failed to rule, which counts as 0.");

export function createBench({ outcome, options }) {
  const {
    tribunal,
    seated_tribunal: seated,
    trimmed_mean: mean,
    deal,
    deal_was_possible: wasPossible,
  } = outcome.details;
  if (!deal) {
    const hasLeft = ["gave_up", "forfeited"].includes(outcome.reason);
    const why = wasPossible
      ? "A contract that suited both sides did exist."
      : `No contract suited both sides${hasLeft ? "" : ", so walking away was right"}.`;
    return panel(
      "The tribunal",
      null,
      h("p", `There is no deal, and so no case to present. ${why}`),
    );
  }
  const rulings = options.judges === "binding" ? seated : tribunal;
  const judges = Object.keys(ROBES).map((judge) => {
    const said = h("div.panel", { role: "status" }, h("p.note", "Waiting to hear the case."));
    const comment =
      options.judges === "commentary" &&
      h("details", h("summary", "The seated judge's comment"), ruling(seated[judge]));
    const node = h(
      "li.judge",
      { class: ROBES[judge] },
      portrait(),
      h("h3", title(judge).replace("Pro ", "Pro-")),
      said,
    );
    return { heard: rulings[judge], said, comment, node };
  });
  const last = h("div.judgement", { tabindex: -1 });

  async function present() {
    fill(last, h("p.busy", "The judges are reading…")).focus({ preventScroll: true });
    for (const { heard, said, comment } of judges) {
      // A seated judge's words are its own.
      fill(said, ruling(heard, rulings === tribunal ? inPlainWords : String), comment);
      await sleep(isCalm ? 0 : PAUSE_MS);
    }
    const [, middle] = judges.toSorted((a, b) => (a.heard?.score ?? 0) - (b.heard?.score ?? 0));
    for (const judge of judges) judge.node.classList.add(judge === middle ? "stands" : "trimmed");
    fill(
      last,
      h(
        "p",
        { role: "status" },
        "Without the highest and the lowest, the trimmed mean is ",
        h("span.total", figure(mean, 2)),
      ),
    );
  }

  fill(last, button("Present the Case", present, { class: "primary" }));
  return panel(
    "The tribunal",
    null,
    h(
      "ul.bench",
      judges.map((judge) => judge.node),
    ),
    last,
  );
}
