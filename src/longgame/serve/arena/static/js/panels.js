/** What stands beside every board: the reasoning, the rewards, the moves and the ending. */

import { h, svg } from "./dom.js";
import { figure, sentence, signed, sum, toneOf, words } from "./format.js";
import { endingName, game, hueOf, inOrder, objectiveOf, toneOfEnding } from "./game.js";
import { counters, excerpt, panel, source, tag } from "./parts.js";
import { data } from "./plain.js";

const advised = (advisers) =>
  advisers?.length > 0 && [" ", tag(`advised by ${advisers.join(", ")}`, "warn")];

export const agentName = ({ agent, oracle, advisers }) => [
  h("code", agent === "remote" ? "a remote player" : agent),
  oracle && [" ", tag("oracle", "warn")],
  advised(advisers),
];

/** How a move was reached. `seen` is the text that an agent with no prompt had before it. */
export function trace({ move, action, error, trace, gave_up: gaveUp }, seen) {
  const { prompt, raw, latency_ms: latency, override } = trace ?? {};
  const tokens =
    trace?.prompt_tokens && ` · ${trace.prompt_tokens} tokens in, ${trace.completion_tokens} out`;
  const entries = [
    override && [
      "Override",
      h("p.toned.warn", "It proposed ", h("code", override.proposed), `. ${override.reason}`),
      h("p.note", "So the guardrails had reference move instead."),
    ],
    error && ["Illegal", h("p.toned.bad", error)],
    prompt
      ? ["Prompt: what this turn added", excerpt(prompt)]
      : seen && ["What was new to it", excerpt(seen)],
    raw != null && ["Raw output", excerpt(raw || "(nothing)")],
    gaveUp === "forfeited" && ["Forfeit", "The seat was idle for too long."],
    !gaveUp && [
      "Parsed action",
      action
        ? excerpt(JSON.stringify(action, null, 1).replace(/\n */g, " "))
        : "No move could be read.",
    ],
    latency != null && ["Latency", `${figure(latency, latency < 10 ? 1 : 0)} ms`, tokens],
  ];
  return [
    h("p.move", move),
    h(
      "dl.trace",
      entries.filter(Boolean).map(([name, ...value]) => [h("dt.note", name), h("dd", value)]),
    ),
    !prompt &&
      raw == null &&
      h("p.note", "No model was asked, so there is no prompt or raw output."),
  ];
}

export function reasoning(lane, index) {
  const at = Math.min(index, lane.last);
  const { turn } = lane.frames[at];
  const body = turn ? trace(turn, lane.frames[at - 1].text) : h("p.note", "Nobody has moved yet.");
  return panel(turn ? `Reasoning, move ${at}` : "Reasoning", h("span", agentName(lane)), body);
}

/** A component's running sum, as steps. `span` moves fit across it. */
function steps(values, span, low, high) {
  const y = (value) => ((high - value) / (high - low || 1)).toFixed(4);
  const path = values.map((value, at) => (value === values[at - 1] ? "" : `H${at}V${y(value)}`));
  return svg(
    "svg",
    { viewBox: `0 0 ${span + 1} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("line", { x2: span + 1, y1: y(0), y2: y(0) }),
    svg("path", { d: `M0 ${y(0)}${path.join("")}H${values.length}V${y(0)}` }),
  );
}

/** `withheld` are the components that are paid only at the end. */
export function ledger(lane, index, withheld = []) {
  const frames = lane.frames.slice(0, index + 1);
  const now = frames.at(-1);
  const rows = inOrder(Object.keys(now.sums)).map((name) => {
    const values = frames.map((frame) => frame.sums[name] ?? 0);
    const change = now.components[name];
    return h(
      "li.ledger-row",
      { class: hueOf(name), title: game.components[name] },
      h("span", name),
      steps(values, Math.max(lane.last, 10), Math.min(0, ...values), Math.max(0, ...values)),
      h("span.number.toned.fresh", { class: toneOf(change) }, change ? signed(change) : ""),
      h("strong.number", figure(now.sums[name])),
    );
  });
  if (!lane.isOverAt(index)) {
    rows.push(
      ...withheld.map((name) =>
        h("li.ledger-row.withheld", h("span", name), tag("pending until the end", "warn")),
      ),
    );
  }
  const body = rows.length
    ? h("ul.panel", rows)
    : h("p.note", "Nothing is paid yet. Each component is drawn as it arrives.");
  return panel(
    lane.isOverAt(index) ? "Return" : "Reward so far",
    h("span.total", figure(now.total)),
    body,
  );
}

/** The moves so far. The scrubber does for a keyboard what a click on one does. */
export function moveLog(lane, index, seek) {
  const rows = lane.frames.slice(1, index + 1).map(({ turn, components }, at) => {
    const earned = sum(Object.values(components));
    return h(
      "li",
      { "aria-current": String(at + 1 === index), onclick: () => seek?.(at + 1) },
      h("span", at + 1),
      h(
        "span.said",
        { title: turn.move },
        turn.error && tag("illegal", "bad"),
        turn.trace?.override && tag("override", "warn"),
        turn.gave_up === "forfeited" && tag("idle", "warn"),
        " ",
        turn.move,
      ),
      h("span.toned", { class: toneOf(earned) }, toneOf(earned) && signed(earned)),
    );
  });
  const log = h("ol.log", { tabindex: 0, "aria-label": "Moves" }, rows);
  queueMicrotask(() => log.scrollTo(0, log.scrollHeight));
  return rows.length > 0 && panel("Moves", null, log);
}

export const overridesIn = (frames) => frames.filter((frame) => frame.turn?.trace?.override).length;

const LEAVING = { gave_up: "gave up", forfeited: "forfeited, by being idle for too long" };

/** Who left, if anyone did. */
function leaving(lane, who) {
  const own = LEAVING[lane.frames.at(-1).turn?.gave_up];
  const any = LEAVING[lane.finish.reason];
  return own ? `${who} ${own}.` : any && `Another seat ${any}.`;
}

/** `why` is a board's account of a result that its figures alone would not explain. */
export function ending(lane, { who = `The ${words(lane.seat)}`, why }, ...actions) {
  const cause = [leaving(lane, who), why].filter(Boolean).join(" ");
  const { reason, objective } = lane.finish;
  const overrides = overridesIn(lane.frames);
  const details = lane.outcome?.details ?? {};
  const figures = [
    game.isWonOrLost && objective != null
      ? ["result", objective ? "won" : "lost"]
      : objective != null && [objectiveOf(lane), figure(objective)],
    ["return", figure(lane.frames.at(-1).total)],
    overrides ? ["moves overridden", `${overrides} of ${lane.last}`] : ["moves", lane.last],
  ];
  return h(
    "section.card.ending",
    { class: toneOfEnding(lane.finish), tabindex: -1 },
    h(
      "h2",
      sentence(endingName(reason)),
      " ",
      source(lane.id || lane.isRecorded ? "recorded" : "computed"),
      advised(lane.advisers),
    ),
    cause && h("p", cause),
    h("dl.counters", counters(figures.filter(Boolean))),
    Object.keys(details).length > 0 &&
      h("details", h("summary", `What the ${words(lane.seat)} could not see`), data(details)),
    h("p.actions", actions),
  );
}
